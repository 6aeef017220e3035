//! `_io`, and the standard streams of `sys`.

mod base;
mod buffered;
mod file;
mod memory;
mod newline;
mod open;
mod text;

use creole_heap::Value;
use creole_python_runtime::{ModuleDef, TypeDef, builtins, errors, protocol};
use creole_vm::{Cx, FromArg, Result};

pub static MODULES: &[&ModuleDef] = &[&IO, &BUILTINS, &SYS];

const BUFFER_SIZE: usize = 128 << 10;

static IO: ModuleDef = ModuleDef {
    functions: &[open::Functions::BUILTINS],
    types: &[
        &UNSUPPORTED,
        &errors::BLOCKING_IO_ERROR,
        &base::STREAM,
        &base::RAW,
        &base::BUFFERED,
        &base::TEXT,
        &file::FILE,
        &buffered::READER,
        &buffered::WRITER,
        &buffered::RANDOM,
        &base::PAIR,
        &text::WRAPPER,
        &memory::BYTES,
        &memory::STRING,
        &newline::DECODER,
    ],
    finish: Some(|cx, names| {
        let open = builtins::get(cx, "open");
        names.set(cx, "open", open);
        names.set(cx, "DEFAULT_BUFFER_SIZE", BUFFER_SIZE);
        Ok(())
    }),
    ..ModuleDef::new("_io")
};

static BUILTINS: ModuleDef = ModuleDef { functions: &[open::Open::BUILTINS], ..ModuleDef::new("builtins") };
static SYS: ModuleDef = ModuleDef { finish: Some(open::add_standard_streams), ..ModuleDef::new("sys") };

static UNSUPPORTED: TypeDef =
    TypeDef { module: "io", bases: &[&errors::OS_ERROR, &errors::VALUE_ERROR], ..TypeDef::new("UnsupportedOperation") };

fn unsupported<T>(cx: &mut Cx, message: &str) -> Result<T> {
    Err(creole_python_runtime::raise(cx, &UNSUPPORTED, message))
}

/// A parameter that limits a read. A negative number or `None` sets no limit.
#[derive(Clone, Copy)]
struct Limit(usize);

const NO_LIMIT: Limit = Limit(usize::MAX);

impl FromArg<'_> for Limit {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        Ok(if value.is_null() { NO_LIMIT } else { usize::try_from(protocol::index(cx, value)?).map_or(NO_LIMIT, Self) })
    }
}

/// Whether a stream's method of no arguments gives a true value.
fn says(cx: &mut Cx, stream: &Value, method: &'static str) -> Result<bool> {
    creole_python_runtime::attribute::call_method(cx, stream, method, &[])
        .and_then(|answer| protocol::truth(cx, &answer))
}

fn is_closed(cx: &mut Cx, stream: &Value) -> Result<bool> {
    creole_python_runtime::attribute::named(cx, stream, "closed").and_then(|answer| protocol::truth(cx, &answer))
}

/// Does one thing and then another, even if the first fails.
fn finally<T>(cx: &mut Cx, first: Result<T>, second: impl FnOnce(&mut Cx) -> Result<Value>) -> Result<()> {
    let failure = first.err().map(|raised| cx.catch(raised)).transpose()?;
    let outcome = second(cx).map(drop);
    match (failure, outcome) {
        (Some(failure), Ok(())) => Err(cx.raise(failure)),
        (Some(failure), Err(raised)) => {
            cx.raised(&raised).clone().payload::<creole_vm::Thrown>().inspect(|thrown| thrown.context.set(cx, failure));
            Err(raised)
        }
        (None, outcome) => outcome,
    }
}

/// A table of methods, and one of attributes, that another stream answers for.
macro_rules! forwarding {
    ($methods:ident $getters:ident, $this:ty, $inner:expr; $($method:ident)*; $($attribute:ident)*) => {
        #[creole_vm::builtins]
        impl $methods {$(
            fn $method(cx: &mut Cx, this: $this, arguments: &[Value]) -> Result<Value> {
                let inner = ($inner)(cx, &this, stringify!($method))?;
                attribute::call_method(cx, &inner, stringify!($method), arguments)
            }
        )*}

        #[creole_vm::builtins]
        impl $getters {$(
            fn $attribute(cx: &mut Cx, this: $this) -> Result<Value> {
                let inner = ($inner)(cx, &this, stringify!($attribute))?;
                attribute::named(cx, &inner, stringify!($attribute))
            }
        )*}
    };
}
use forwarding;
