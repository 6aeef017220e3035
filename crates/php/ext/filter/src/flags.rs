//! The numbers of the filters and of their flags.

macro_rules! numbers {
    ($($name:ident = $value:expr),* $(,)?) => {
        $(pub const $name: i64 = $value;)*

        fn number(name: &str) -> Option<i64> {
            [$((stringify!($name), $name)),*].into_iter().find(|(own, _)| *own == name).map(|(_, value)| value)
        }
    };
}

numbers! {
    REQUIRE_ARRAY = 1 << 24, REQUIRE_SCALAR = 1 << 25, FORCE_ARRAY = 1 << 26, NULL_ON_FAILURE = 1 << 27, THROW_ON_FAILURE = 1 << 28,
    VALIDATE_INT = 257, VALIDATE_BOOL = 258, VALIDATE_BOOLEAN = 258, VALIDATE_FLOAT = 259, VALIDATE_REGEXP = 272, VALIDATE_URL = 273,
    VALIDATE_EMAIL = 274, VALIDATE_IP = 275, VALIDATE_MAC = 276, VALIDATE_DOMAIN = 277, DEFAULT = 516, UNSAFE_RAW = 516,
     SANITIZE_ENCODED = 514, SANITIZE_SPECIAL_CHARS = 515, SANITIZE_EMAIL = 517,
    SANITIZE_URL = 518, SANITIZE_NUMBER_INT = 519, SANITIZE_NUMBER_FLOAT = 520, SANITIZE_FULL_SPECIAL_CHARS = 522,
    SANITIZE_ADD_SLASHES = 523, CALLBACK = 1024, FLAG_NONE = 0, FLAG_ALLOW_OCTAL = 1, FLAG_ALLOW_HEX = 2, FLAG_STRIP_LOW = 4,
    FLAG_STRIP_HIGH = 8, FLAG_ENCODE_LOW = 16, FLAG_ENCODE_HIGH = 32, FLAG_ENCODE_AMP = 64, FLAG_NO_ENCODE_QUOTES = 128,
    FLAG_EMPTY_STRING_NULL = 256, FLAG_STRIP_BACKTICK = 512, FLAG_ALLOW_FRACTION = 1 << 12, FLAG_ALLOW_THOUSAND = 1 << 13,
    FLAG_ALLOW_SCIENTIFIC = 1 << 14, FLAG_PATH_REQUIRED = 1 << 18, FLAG_QUERY_REQUIRED = 1 << 19, FLAG_IPV4 = 1 << 20,
    FLAG_IPV6 = 1 << 21, FLAG_NO_RES_RANGE = 1 << 22, FLAG_NO_PRIV_RANGE = 1 << 23, FLAG_GLOBAL_RANGE = 1 << 29,
    FLAG_HOSTNAME = 1 << 20, FLAG_EMAIL_UNICODE = 1 << 20,
}

pub const SANITIZE_STRING: i64 = 513;

pub const NAMES: [(&str, i64); 21] = [
    ("int", VALIDATE_INT),
    ("boolean", VALIDATE_BOOL),
    ("float", VALIDATE_FLOAT),
    ("validate_regexp", VALIDATE_REGEXP),
    ("validate_domain", VALIDATE_DOMAIN),
    ("validate_url", VALIDATE_URL),
    ("validate_email", VALIDATE_EMAIL),
    ("validate_ip", VALIDATE_IP),
    ("validate_mac", VALIDATE_MAC),
    ("string", SANITIZE_STRING),
    ("stripped", SANITIZE_STRING),
    ("encoded", SANITIZE_ENCODED),
    ("special_chars", SANITIZE_SPECIAL_CHARS),
    ("full_special_chars", SANITIZE_FULL_SPECIAL_CHARS),
    ("unsafe_raw", UNSAFE_RAW),
    ("email", SANITIZE_EMAIL),
    ("url", SANITIZE_URL),
    ("number_int", SANITIZE_NUMBER_INT),
    ("number_float", SANITIZE_NUMBER_FLOAT),
    ("add_slashes", SANITIZE_ADD_SLASHES),
    ("callback", CALLBACK),
];

/// By the number of each `INPUT_*` constant.
pub const INPUTS: [&str; 6] = ["POST", "GET", "COOKIE", "", "ENV", "SERVER"];

pub fn constant(_: &mut creole_vm::Cx, name: &str) -> Option<creole_heap::Value> {
    let input = || {
        INPUTS.iter().position(|own| !own.is_empty() && name.strip_prefix("INPUT_") == Some(own)).map(|at| at as i64)
    };
    name.strip_prefix("FILTER_").map_or_else(input, number).map(Into::into)
}
