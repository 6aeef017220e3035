//! Stacking streams: `open`, and the three that a program starts with.

use crate::buffered::{self, Buffer};
use crate::file::{FILE, File, Mode};
use crate::text::{WRAPPER, Wrapper};
use crate::{BUFFER_SIZE, finally, says};
use creole_heap::{Dict, Object, Str, Value};
use creole_python_runtime::{TypeDef, attribute, bail, errors, protocol};
use creole_vm::{Cx, Result, builtins};

pub fn add_standard_streams(cx: &mut Cx, names: &Dict) -> Result<()> {
    for (descriptor, name) in (0..).zip(["stdin", "stdout", "stderr"]) {
        let reads = descriptor == 0;
        let file = FILE.make(cx, File::new(descriptor, Mode { reads, writes: !reads, flags: 0 }));
        file.is_shared_output.set(descriptor == 1);
        file.object().set_attribute(cx, &"name".into(), format!("<{name}>").into());
        let (class, size) = if reads { (&buffered::READER, BUFFER_SIZE) } else { (&buffered::WRITER, 0) };
        let buffer = class.make(cx, Buffer::new((&file).into(), size));
        let stream = WRAPPER.make(
            cx,
            Wrapper::standard(
                (&buffer).into(),
                if descriptor == 2 { "backslashreplace" } else { "surrogateescape" },
                reads,
            ),
        );
        stream.object().set_attribute(cx, &"mode".into(), if reads { "r" } else { "w" }.into());
        // Other finalizers may still print.
        [file.object(), buffer.object(), stream.object()]
            .into_iter()
            .for_each(|layer: &Object| _ = layer.set_finalized(false));
        names.set(cx, name, &stream);
        names.set(cx, format!("__{name}__"), stream);
    }
    Ok(())
}

fn make(cx: &mut Cx, class: &'static TypeDef, arguments: &[Value]) -> Result<Value> {
    let class = class.value(cx);
    protocol::call(cx, &class, arguments)
}

#[builtins]
impl Open {
    fn open(
        cx: &mut Cx,
        file: &Value,
        #[default("r".into())] mode: Str,
        #[default(-1)] buffering: i64,
        encoding: Option<Str>,
        errors: Option<Str>,
        newline: Option<Str>,
        #[default(true)] closefd: bool,
        opener: Option<Value>,
    ) -> Result<Value> {
        let file = protocol::call_special(cx, file, "__fspath__", &[])?.unwrap_or_else(|| file.clone());
        let (has, is_binary) = (|letter: u8| mode.contains(&letter), mode.contains(&b'b'));
        let given = [("an encoding", &encoding), ("an errors", &errors), ("a newline", &newline)]
            .into_iter()
            .find(|(_, it)| it.is_some() && is_binary);
        if b"axrwb+t".iter().filter(|&&letter| has(letter)).count() != mode.len() {
            bail!(cx, VALUE_ERROR, "invalid mode: '{mode}'");
        } else if is_binary && has(b't') {
            bail!(cx, VALUE_ERROR, "can't have text and binary mode at once");
        } else if b"axrw".iter().filter(|&&letter| has(letter)).count() > 1 {
            bail!(cx, VALUE_ERROR, "must have exactly one of create/read/write/append mode");
        } else if let Some((name, _)) = given {
            bail!(cx, VALUE_ERROR, "binary mode doesn't take {name} argument");
        } else if buffering == 0 && !is_binary {
            bail!(cx, VALUE_ERROR, "can't have unbuffered text I/O");
        } else if buffering == 1 && is_binary {
            errors::warn(
                cx,
                &errors::RUNTIME_WARNING,
                "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used",
            )?;
        }
        let raw = make(cx, &FILE, &[file, mode.lossy().replace('t', "").into(), closefd.into(), opener.into()])?;
        let stack = |cx: &mut Cx| {
            let class = if has(b'+') {
                &buffered::RANDOM
            } else if has(b'r') {
                &buffered::READER
            } else {
                &buffered::WRITER
            };
            let buffer = if buffering == 0 {
                raw.clone()
            } else {
                make(cx, class, &[raw.clone(), if buffering > 1 { buffering.into() } else { BUFFER_SIZE.into() }])?
            };
            if is_binary {
                return Ok(buffer);
            }
            let by_line = buffering == 1 || (buffering < 0 && says(cx, &raw, "isatty")?);
            let stream = make(cx, &WRAPPER, &[buffer, encoding.into(), errors.into(), newline.into(), by_line.into()])?;
            attribute::set(cx, &stream, &"mode".into(), (&mode).into()).map(|()| stream)
        };
        stack(cx).or_else(|raised| {
            finally(cx, Err::<(), _>(raised), |cx| attribute::call_method(cx, &raw, "close", &[])).map(Value::from)
        })
    }
}

#[builtins]
impl Functions {
    fn open_code(cx: &mut Cx, path: Str) -> Result<Value> {
        Open::open(cx, &path.into(), "rb".into(), -1, None, None, None, true, None)
    }

    fn text_encoding(encoding: Value, _stacklevel: Option<i64>) -> Value {
        if encoding.is_null() { "utf-8".into() } else { encoding }
    }
}
