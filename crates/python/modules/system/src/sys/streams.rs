//! `sys.stdout` and `sys.stderr`.

use creole_heap::{Dict, Native, Str, Trace, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::text::codec;
use creole_python_runtime::{TypeDef, bail, iteration, unbox};
use creole_vm::{Cx, Result, builtins};
use std::io::{IsTerminal, Write};

#[derive(Trace)]
struct Stream {
    is_for_errors: bool,
}

static STREAM: TypeDef = TypeDef {
    module: "_io",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Stream>("TextIOWrapper")
};

type This = Native<Stream>;

pub fn add(cx: &mut Cx, names: &Dict) {
    for (name, is_for_errors) in [("stdout", false), ("stderr", true)] {
        let stream = STREAM.make(cx, Stream { is_for_errors });
        names.set(cx, name, &stream);
        names.set(cx, format!("__{name}__"), stream);
    }
}

fn or_os_error(cx: &mut Cx, outcome: std::io::Result<()>) -> Result<()> {
    outcome.or_else(|error| bail!(cx, OS_ERROR, "{error}"))
}

#[builtins]
impl Methods {
    fn write(cx: &mut Cx, this: This, text: &Value) -> Result<usize> {
        let Some(text) = unbox(text).as_str() else {
            bail!(cx, TYPE_ERROR, "write() argument must be str, not {}", type_name(cx, text))
        };
        let handler = (!text.is_utf8()).then(|| Str::from(Getters::errors(this.clone())));
        let bytes = codec::encode(cx, text, None, handler)?;
        if this.is_for_errors {
            or_os_error(cx, std::io::stderr().write_all(&bytes))?;
        } else {
            cx.print(bytes)?;
        }
        Ok(text.char_count())
    }

    fn writelines(cx: &mut Cx, this: This, lines: &Value) -> Result<()> {
        iteration::for_each(cx, lines, |cx, line| Self::write(cx, this.clone(), &line).map(drop))
    }

    fn flush(cx: &mut Cx, this: This) -> Result<()> {
        let outcome = if this.is_for_errors { std::io::stderr().flush() } else { cx.output.flush() };
        or_os_error(cx, outcome)
    }

    fn fileno(this: This) -> i64 {
        if this.is_for_errors { 2 } else { 1 }
    }

    fn isatty(cx: &mut Cx, this: This) -> bool {
        if this.is_for_errors { std::io::stderr().is_terminal() } else { cx.output.by_line }
    }

    fn writable(_this: This) -> bool {
        true
    }

    fn readable(_this: This) -> bool {
        false
    }

    fn __repr__(this: This) -> String {
        format!("<_io.TextIOWrapper name='{}' mode='w' encoding='utf-8'>", Getters::name(this))
    }
}

#[builtins]
impl Getters {
    fn name(this: This) -> &'static str {
        if this.is_for_errors { "<stderr>" } else { "<stdout>" }
    }

    fn encoding(_this: This) -> &'static str {
        "utf-8"
    }

    fn errors(this: This) -> &'static str {
        if this.is_for_errors { "backslashreplace" } else { "surrogateescape" }
    }

    fn closed(_this: This) -> bool {
        false
    }
}
