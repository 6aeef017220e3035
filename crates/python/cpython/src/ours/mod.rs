//! Creole's side: the module `_cpython`, which makes requests, and the answers to CPython's calls.

mod convert;
mod exports;
mod methods;
mod proxies;
mod traces;

pub use exports::end_environment;
pub use methods::find as find_method;

use crate::message::{Message, Reply, Request, Token};
use crate::route::{self, Routes};
use convert::{Values, Writer};
use creole_heap::{Dict, Native, Object, Str, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors, import, protocol};
use creole_vm::{Cx, Keywords, Result, Thrown, builtins};
use std::cell::{Cell, OnceCell};

pub static MODULE: ModuleDef =
    ModuleDef { functions: &[Functions::BUILTINS], types: &[&FORWARDERS], ..ModuleDef::new("_cpython") };

/// Only holds the methods that every proxy's class is given.
static FORWARDERS: TypeDef =
    TypeDef { module: "_cpython", methods: &[Forwarders::BUILTINS], ..TypeDef::new("Forwarders") };

#[derive(Default)]
struct Side(OnceCell<Dict>);

/// Calls a function of `_creole_side`.
pub fn side(cx: &mut Cx, function: &str, arguments: &[Value]) -> Result<Value> {
    let names = &cx.state::<Side>().0;
    if names.get().is_none() {
        let module = import::import(cx, "_creole_side")?.as_object().map(|module| module.spill(cx));
        names.get_or_init(|| module.unwrap_or_default());
    }
    let function = names.get().and_then(|names| names.find(cx, function)).cloned().unwrap_or(Value::NULL);
    protocol::call(cx, &function, arguments)
}

/// The last reply, whose room the next request takes.
#[derive(Default)]
struct Spare(Cell<Message>);

fn ask<'a>(
    cx: &mut Cx,
    request: Request,
    name: Option<&Str>,
    values: impl IntoIterator<Item = &'a Value>,
) -> Result<Value> {
    let Some(worker) = cx.state::<Routes>().worker() else { bail!(cx, RUNTIME_ERROR, "CPython has not been loaded") };
    let spare = &cx.state::<Spare>().0;
    let mut writer = Writer::reusing(spare.take());
    name.inspect(|name| writer.message.push_bytes(Token::Text, name));
    values.into_iter().try_for_each(|value| writer.write(cx, value, 0))?;
    let outcome = match route::request(cx, worker.number, request, writer.message)? {
        Reply::Returned(result) => {
            let value = Values::new(&result).read(cx);
            spare.set(result.emptied());
            value
        }
        Reply::Raised(exception) => {
            Values::new(&exception).read(cx).and_then(|exception| Err(errors::raise_value(cx, exception)))
        }
        Reply::Refused(reason) => Err(errors::raise(cx, &errors::RUNTIME_ERROR, reason)),
    };
    exports::settle(cx);
    outcome
}

/// Runs the function of `_creole_side` that a message names. It fails only for an exit, which no handler may catch.
pub fn answer(cx: &mut Cx, message: &Message) -> Result<Reply> {
    let written = |cx: &mut Cx, value: &Value| {
        let mut writer = Writer::default();
        writer.write(cx, value, 0).map(|()| writer.message)
    };
    let run = |cx: &mut Cx| {
        let (mut values, mut arguments) = (Values::new(message), Vec::new());
        let function = String::from_utf8_lossy(values.reader.take().1);
        while !values.reader.is_done() {
            arguments.push(values.read(cx)?);
        }
        exports::settle(cx);
        side(cx, &function, &arguments).and_then(|result| written(cx, &result))
    };
    let mut raised = match run(cx) {
        Ok(result) => return Ok(Reply::Returned(result)),
        Err(raised) => raised,
    };
    // An exception that cannot cross gives way to the one that says why.
    for _ in 0..2 {
        let exception = cx.catch(raised)?;
        match written(cx, &exception) {
            Ok(exception) => return Ok(Reply::Raised(exception)),
            Err(again) => raised = again,
        }
    }
    cx.catch(raised).map(|_| Reply::Refused("Creole has raised an exception that cannot leave it"))
}

/// A proxy that a program has made itself stands for nothing, and asking CPython about it would never end.
fn require_proxy(cx: &mut Cx, value: &Value) -> Result<()> {
    if value.payload::<proxies::Handle>().is_none() && proxies::reference_of(cx, value).is_none() {
        bail!(
            cx,
            TYPE_ERROR,
            "this '{}' object was not made by CPython",
            creole_python_runtime::native::type_name(cx, value)
        );
    }
    Ok(())
}

#[builtins]
impl Forwarders {
    fn __call__(cx: &mut Cx, this: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        require_proxy(cx, this)?;
        let keywords = keywords.0.map(Value::from);
        let values = std::iter::once(this).chain(arguments).chain(&keywords);
        match creole_vm::Type::from_value(this) {
            // A constructor may look for its caller's frame.
            Some(_) => ask(cx, Request::Side(1 + arguments.len()), Some(&"enter".into()), values),
            None => ask(cx, Request::Call(arguments.len()), None, values),
        }
    }

    fn __getattribute__(cx: &mut Cx, this: &Value, name: Str) -> Result<Value> {
        require_proxy(cx, this)?;
        match &name[..] {
            b"__class__" => Ok(creole_python_runtime::type_of(cx, this).value().clone()),
            b"__reduce_ex__" | b"__setstate__" | b"__signature__" => {
                side(cx, "own_attribute", &[this.clone(), name.into()])
            }
            _ => ask(cx, Request::Attribute, Some(&name), [this]),
        }
    }
}

#[builtins]
impl Functions {
    /// Calls a function of `_cpython_side`.
    fn ask(cx: &mut Cx, function: Str, arguments: &[Value]) -> Result<Value> {
        ask(cx, Request::Side(arguments.len()), Some(&function), arguments)
    }

    fn special(cx: &mut Cx, name: Str, this: &Value, arguments: &[Value]) -> Result<Value> {
        require_proxy(cx, this)?;
        ask(cx, Request::Special(arguments.len()), Some(&name), std::iter::once(this).chain(arguments))
    }

    fn view_of(cx: &mut Cx, this: &Value) -> Result<Value> {
        require_proxy(cx, this)?;
        ask(cx, Request::Memory, None, [this])
    }

    fn attach(cx: &mut Cx, proxy: Object, handle: &Value) {
        proxies::attach(cx, &proxy, handle);
    }

    /// A bare handle on what a proxy stands for.
    fn handle_of(cx: &mut Cx, proxy: &Value) -> Option<Value> {
        proxies::reference_of(cx, proxy).map(|reference| proxies::bare(cx, &reference))
    }

    fn known_class(cx: &mut Cx, handle: &Value) -> Option<Value> {
        proxies::known_class(cx, handle)
    }

    /// The worker's number, and the object's.
    fn export(cx: &mut Cx, object: &Value) -> creole_heap::Tuple {
        let worker = cx.state::<Routes>().worker().map_or(0, |worker| worker.number);
        creole_heap::Tuple::new([worker as i64, exports::export(cx, object) as i64])
    }

    fn add_frame(cx: &mut Cx, exception: Native<Thrown>, path: Str, name: Str, line: i64) -> Result<()> {
        traces::add(cx, &exception, path.to_string(), name.to_string(), line as u32)
    }

    /// The path, the function and the line of each frame that an exception has been thrown through, innermost first.
    fn frames_of(cx: &Cx, exception: Native<Thrown>) -> creole_heap::List {
        let shown = exception.unwound.get(cx).iter().filter(|entry| !entry.code.proto.flags.internal);
        let describe = |it: &creole_vm::TraceEntry| {
            creole_heap::Tuple::new([
                Value::from(it.code.path().unwrap_or_default()),
                it.code.proto.name.as_str().into(),
                it.position().line.into(),
            ])
        };
        shown.map(describe).collect()
    }

    /// Serves what has interrupted the worker while it was in CPython.
    fn poll(cx: &mut Cx) -> Result<()> {
        cx.poll()
    }
}
