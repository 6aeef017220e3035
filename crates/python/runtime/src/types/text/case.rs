//! Letter case, in text and in bytes.

use super::Strand;
use creole_heap::{Str, Value};
use creole_vm::{Cx, builtins};

/// Converts the stretches between surrogates.
fn convert(cx: &mut Cx, this: &Strand, ascii: impl Fn(&mut [u8]), unicode: impl Fn(&str) -> String) -> Value {
    let mut result = Str::with_capacity(this.len());
    match this.wide() {
        None => {
            result.push(&**this);
            ascii(result.make_mut());
        }
        Some(text) => text.utf8_chunks().for_each(|chunk| {
            result.push(unicode(chunk.valid()));
            result.push(chunk.invalid());
        }),
    }
    this.with(cx, result)
}

#[builtins]
impl Case {
    fn upper(cx: &mut Cx, this: Strand) -> Value {
        convert(cx, &this, <[u8]>::make_ascii_uppercase, str::to_uppercase)
    }

    fn lower(cx: &mut Cx, this: Strand) -> Value {
        convert(cx, &this, <[u8]>::make_ascii_lowercase, str::to_lowercase)
    }
}
