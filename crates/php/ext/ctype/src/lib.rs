//! PHP's `ctype` extension.

use creole_heap::Value;
use creole_php_runtime::{Library, convert};
use creole_php_support::deprecated;
use creole_vm::{Cx, Result, builtins};

pub static LIBRARY: Library = Library { name: "ctype", functions: &[Functions::BUILTINS], ..Library::EMPTY };

#[inline]
fn all(cx: &mut Cx, value: &Value, is_member: impl Fn(&u8) -> bool) -> Result<bool> {
    if let Some(text) = convert::string_of(value) {
        return Ok(!text.is_empty() && text.iter().all(is_member));
    }
    deprecated(
        cx,
        format!("Argument of type {} will be interpreted as string in the future", convert::type_name(value)),
    )?;
    Ok(value.as_int().is_some_and(|number| match number {
        -128..=255 => is_member(&(number as u8)),
        _ => number.to_string().as_bytes().iter().all(is_member),
    }))
}

macro_rules! classes {
    ($($name:ident $is_member:expr;)*) => {
        #[builtins]
        impl Functions {
            $(fn $name(cx: &mut Cx, text: &Value) -> Result<bool> { all(cx, text, $is_member) })*
        }
    };
}

classes! {
    ctype_alnum u8::is_ascii_alphanumeric;
    ctype_alpha u8::is_ascii_alphabetic;
    ctype_cntrl u8::is_ascii_control;
    ctype_digit u8::is_ascii_digit;
    ctype_graph u8::is_ascii_graphic;
    ctype_lower u8::is_ascii_lowercase;
    ctype_print |byte| (b' '..=b'~').contains(byte);
    ctype_punct u8::is_ascii_punctuation;
    ctype_space |&byte| creole_php_support::text::is_space(byte);
    ctype_upper u8::is_ascii_uppercase;
    ctype_xdigit u8::is_ascii_hexdigit;
}
