//! `print`.

use crate::native::type_name;
use crate::types::text::codec;
use crate::{State, attribute, bail, protocol, unbox};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result, builtins};

/// `sys.stdout`, if the program has replaced it.
fn redirection(cx: &mut Cx) -> Option<Value> {
    let (stream, own) = (crate::system::get(cx, "stdout")?, crate::system::get(cx, "__stdout__"));
    (own.is_none_or(|own| !own.is(&stream)) || cx.state::<State>().has_unusual_output.get()).then_some(stream)
}

fn write(cx: &mut Cx, file: Option<&Value>, text: &Str) -> Result<()> {
    match file {
        Some(file) => attribute::call_method(cx, file, "write", &[text.into()]).map(drop),
        None if text.is_utf8() => crate::types::os_error::print(cx, text),
        None => codec::encode(cx, text, None, Some("surrogateescape".into()))
            .and_then(|bytes| crate::types::os_error::print(cx, &bytes)),
    }
}

fn text_or(cx: &mut Cx, given: Option<&Value>, name: &str, default: u8) -> Result<Str> {
    let Some(given) = given.filter(|given| !given.is_null()) else { return Ok(Str::byte(default)) };
    match unbox(given).as_str() {
        Some(text) => Ok(text.clone()),
        None => bail!(cx, TYPE_ERROR, "{name} must be None or a string, not {}", type_name(cx, given)),
    }
}

#[builtins]
impl Printing {
    fn print(
        cx: &mut Cx,
        #[named] sep: Option<&Value>,
        #[named] end: Option<&Value>,
        #[named] file: Option<Value>,
        #[named] flush: Option<bool>,
        values: &[Value],
    ) -> Result<()> {
        let file = file.filter(|file| !file.is_null()).or_else(|| redirection(cx));
        if file.as_ref().is_some_and(Value::is_null) {
            return Ok(());
        }
        let (separator, end) = (text_or(cx, sep, "sep", b' ')?, text_or(cx, end, "end", b'\n')?);
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                write(cx, file.as_ref(), &separator)?;
            }
            protocol::text(cx, value).and_then(|text| write(cx, file.as_ref(), &text))?;
        }
        write(cx, file.as_ref(), &end)?;
        match (flush, file) {
            (Some(true), Some(file)) => attribute::call_method(cx, &file, "flush", &[]).map(drop),
            (Some(true), None) => cx.output.flush().map_err(|error| crate::types::os_error::raise(cx, &error, None)),
            _ => Ok(()),
        }
    }
}
