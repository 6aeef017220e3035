//! PHP's `random` extension, and the standard functions that shuffle and pick.

mod engines;
mod functions;
mod randomizer;
mod source;

use creole_php_runtime::Library;
use creole_php_support::methods;

pub static LIBRARY: Library = Library {
    name: "random",
    functions: &[functions::Functions::BUILTINS],
    deprecated_constants: &[("MT_RAND_PHP", || 1.into(), "8.3, as it uses a biased non-standard variant of Mt19937")],
    constant,
    classes: &[include_str!("classes.php")],
    native_classes: &[
        methods("Random\\Randomizer", randomizer::Methods::BUILTINS, &[]),
        methods("Random\\Engine\\Mt19937", engines::TwisterMethods::BUILTINS, &[]),
        methods("Random\\Engine\\PcgOneseq128XslRr64", engines::PcgMethods::BUILTINS, &[]),
        methods("Random\\Engine\\Xoshiro256StarStar", engines::XoshiroMethods::BUILTINS, &[]),
        methods("Random\\Engine\\Secure", engines::SecureMethods::BUILTINS, &[]),
    ],
};

creole_php_support::constants! { MT_RAND_MT19937 = 0 }
