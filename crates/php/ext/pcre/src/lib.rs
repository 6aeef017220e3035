//! PHP's `pcre` extension.

mod matching;
mod pattern;
mod replacing;

use creole_php_runtime::Library;

pub static LIBRARY: Library = Library {
    name: "pcre",
    functions: &[matching::Functions::BUILTINS, replacing::Functions::BUILTINS],
    constant,
    ..Library::EMPTY
};

creole_php_support::constants! {
    PREG_PATTERN_ORDER = 1, PREG_SET_ORDER = 2, PREG_OFFSET_CAPTURE = 256, PREG_UNMATCHED_AS_NULL = 512,
    PREG_SPLIT_NO_EMPTY = 1, PREG_SPLIT_DELIM_CAPTURE = 2, PREG_SPLIT_OFFSET_CAPTURE = 4, PREG_GREP_INVERT = 1,
    PREG_NO_ERROR = 0, PREG_INTERNAL_ERROR = 1, PREG_BACKTRACK_LIMIT_ERROR = 2, PREG_RECURSION_LIMIT_ERROR = 3,
    PREG_BAD_UTF8_ERROR = 4, PREG_BAD_UTF8_OFFSET_ERROR = 5, PREG_JIT_STACKLIMIT_ERROR = 6,
    PCRE_VERSION = format!("{}.{}", creole_pcre2::VERSION.0, creole_pcre2::VERSION.1),
    PCRE_VERSION_MAJOR = creole_pcre2::VERSION.0, PCRE_VERSION_MINOR = creole_pcre2::VERSION.1, PCRE_JIT_SUPPORT = true,
}
