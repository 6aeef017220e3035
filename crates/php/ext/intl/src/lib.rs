//! The parts of PHP's `intl` extension that need no locale data: `Normalizer` and the grapheme functions.

mod graphemes;
mod normalizer;

use creole_php_runtime::Library;

pub static LIBRARY: Library = Library {
    name: "intl",
    functions: &[graphemes::Functions::BUILTINS, graphemes::Searches::BUILTINS, normalizer::Functions::BUILTINS],
    constant,
    classes: &[include_str!("classes.php")],
    native_classes: &[creole_php_support::methods("Normalizer", &[], normalizer::Statics::BUILTINS)],
    ..Library::EMPTY
};

creole_php_support::constants! { GRAPHEME_EXTR_COUNT = 0, GRAPHEME_EXTR_MAXBYTES = 1, GRAPHEME_EXTR_MAXCHARS = 2 }
