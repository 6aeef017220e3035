//! PHP's `mbstring` extension.

mod case;
mod conversion;
mod cutting;
mod detection;
mod entities;
mod kana;
mod mail;
mod regex;
mod searching;
mod settings;
mod text;

use creole_php_runtime::Library;

pub use settings::check_setting;

pub static LIBRARY: Library = Library {
    name: "mbstring",
    functions: &[
        case::Functions::BUILTINS,
        conversion::Functions::BUILTINS,
        cutting::Functions::BUILTINS,
        detection::Functions::BUILTINS,
        entities::Functions::BUILTINS,
        kana::Functions::BUILTINS,
        mail::Functions::BUILTINS,
        regex::Functions::BUILTINS,
        regex::Searches::BUILTINS,
        searching::Functions::BUILTINS,
        settings::Functions::BUILTINS,
    ],
    constant,
    ..Library::EMPTY
};

creole_php_support::constants! {
    MB_CASE_UPPER = 0, MB_CASE_LOWER = 1, MB_CASE_TITLE = 2, MB_CASE_FOLD = 3, MB_CASE_UPPER_SIMPLE = 4,
    MB_CASE_LOWER_SIMPLE = 5, MB_CASE_TITLE_SIMPLE = 6, MB_CASE_FOLD_SIMPLE = 7,
}
