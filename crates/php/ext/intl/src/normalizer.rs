//! Unicode's normal forms.

use caseless::Caseless;
use creole_heap::{Str, Value};
use creole_php_support::{OrFalse, value_error};
use creole_vm::{Cx, Result, builtins};
use unicode_normalization::UnicodeNormalization;

fn normalize(cx: &mut Cx, string: &Str, form: i64) -> Result<Option<String>> {
    let change: fn(&str) -> String = match form {
        4 => |text| text.nfd().collect(),
        8 => |text| text.nfkd().collect(),
        16 => |text| text.nfc().collect(),
        32 => |text| text.nfkc().collect(),
        48 => |text| {
            text.nfkd().default_case_fold().filter(|it| !matches!(it, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}'..='\u{206F}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}')).nfkc().collect()
        },
        _ => return Err(value_error(cx, 1, "must be a a valid normalization form")),
    };
    Ok(string.to_str().map(change))
}

#[builtins]
impl Functions {
    fn normalizer_normalize(cx: &mut Cx, string: Str, #[default(16)] form: i64) -> Result<Value> {
        normalize(cx, &string, form).map(OrFalse::or_false)
    }

    fn normalizer_is_normalized(cx: &mut Cx, string: Str, #[default(16)] form: i64) -> Result<bool> {
        Ok(normalize(cx, &string, form)?.is_some_and(|normal| string == *normal))
    }
}

#[builtins]
impl Statics {
    fn normalize(cx: &mut Cx, _class: &Value, string: Str, #[default(16)] form: i64) -> Result<Value> {
        Functions::normalizer_normalize(cx, string, form)
    }

    fn isNormalized(cx: &mut Cx, _class: &Value, string: Str, #[default(16)] form: i64) -> Result<bool> {
        Functions::normalizer_is_normalized(cx, string, form)
    }
}
