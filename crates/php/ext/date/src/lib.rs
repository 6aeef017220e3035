//! PHP's `date` extension.

mod civil;
mod dates;
mod format;
mod functions;
mod grammar;
mod intervals;
mod objects;
mod parsed;
mod phrases;
mod places;
mod sun;
mod template;
mod zone;
mod zones;

use creole_php_runtime::Library;
use creole_php_support::methods;

pub use zone::check_setting;

const SUN_ADVICE: &str = "8.4, as date_sunrise() and date_sunset() were deprecated in 8.1";

pub static LIBRARY: Library = Library {
    name: "date",
    functions: &[functions::Functions::BUILTINS, sun::Functions::BUILTINS],
    constant,
    deprecated_constants: &[
        (
            "DATE_RFC7231",
            || r"D, d M Y H:i:s \G\M\T".into(),
            "8.5, as this format ignores the associated timezone and always uses GMT",
        ),
        ("SUNFUNCS_RET_TIMESTAMP", || 0.into(), SUN_ADVICE),
        ("SUNFUNCS_RET_STRING", || 1.into(), SUN_ADVICE),
        ("SUNFUNCS_RET_DOUBLE", || 2.into(), SUN_ADVICE),
    ],
    classes: &[include_str!("classes.php"), include_str!("period.php")],
    native_classes: &[
        methods("DateTime", dates::Methods::BUILTINS, dates::Statics::BUILTINS),
        methods("DateTimeImmutable", dates::Methods::BUILTINS, dates::Statics::BUILTINS),
        methods("DateTimeZone", zones::Methods::BUILTINS, zones::Statics::BUILTINS),
        methods("DateInterval", intervals::Methods::BUILTINS, intervals::Statics::BUILTINS),
    ],
};

creole_php_support::constants! {
    DATE_ATOM = r"Y-m-d\TH:i:sP", DATE_COOKIE = "l, d-M-Y H:i:s T", DATE_ISO8601 = r"Y-m-d\TH:i:sO",
    DATE_ISO8601_EXPANDED = r"X-m-d\TH:i:sP", DATE_RFC822 = "D, d M y H:i:s O", DATE_RFC850 = "l, d-M-y H:i:s T",
    DATE_RFC1036 = "D, d M y H:i:s O", DATE_RFC1123 = "D, d M Y H:i:s O",
    DATE_RFC2822 = "D, d M Y H:i:s O", DATE_RFC3339 = r"Y-m-d\TH:i:sP", DATE_RFC3339_EXTENDED = r"Y-m-d\TH:i:s.vP",
    DATE_RSS = "D, d M Y H:i:s O", DATE_W3C = r"Y-m-d\TH:i:sP",
}
