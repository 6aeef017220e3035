//! Finding a method and calling it take one request, where the name is known to be a method's.

use super::{ask, proxies};
use crate::message::Request;
use creole_heap::{HashMap, Str, Value};
use creole_python_runtime::types::function;
use creole_python_runtime::{PYTHON, type_of};
use creole_vm::{Cx, Keywords, Result, Type, builtins};
use std::cell::RefCell;

/// Past this many, a program is calling arbitrary names.
const MOST_KNOWN: usize = 20_000;

/// A class, a name, and whether Python asks.
type Question = (*const Type, Str, bool);

#[derive(Default)]
struct Known(RefCell<HashMap<Question, Option<Value>>>);

/// Whether a class leaves its attributes to CPython.
fn is_forwarder(cx: &mut Cx, hook: &Value) -> bool {
    super::FORWARDERS.get(cx).members.find(cx, "__getattribute__").is_some_and(|own| own.bits() == hook.bits())
}

pub fn find(cx: &mut Cx, hook: &Value, request: creole_vm::Request<'_>) -> Result<Option<Value>> {
    let creole_vm::Request { receiver, name, language, .. } = request;
    if !is_forwarder(cx, hook) || name.starts_with(b"__") || proxies::reference_of(cx, receiver).is_none() {
        return Ok(None);
    }
    // PHP also looks for a method only to learn whether it exists, and all modules share a class.
    let (known, takes_modules) = (&cx.state::<Known>().0, language == &PYTHON);
    let key = (std::ptr::from_ref(type_of(cx, receiver)), name.clone(), takes_modules);
    let (answer, count) = (known.borrow().get(&key).cloned(), known.borrow().len());
    if answer.is_some() || count >= MOST_KNOWN {
        return Ok(answer.flatten());
    }
    let question = [receiver.clone(), name.into(), takes_modules.into()];
    let held = ask(cx, Request::Side(question.len()), Some(&"method_name".into()), &question)?;
    let method = (!held.is_null()).then(|| {
        let call = cx.builtin(&PYTHON, &Methods::BUILTINS[0], "");
        function::METHOD.make(cx, creole_vm::Bound { function: call, receiver: held }).into()
    });
    known.borrow_mut().insert(key, method.clone());
    Ok(method)
}

#[builtins]
impl Methods {
    /// The name is a handle on CPython's own string.
    fn call_method(cx: &mut Cx, name: &Value, this: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        super::require_proxy(cx, this)?;
        let keywords = keywords.0.map(Value::from);
        ask(cx, Request::Method(arguments.len()), None, [this, name].into_iter().chain(arguments).chain(&keywords))
    }
}
