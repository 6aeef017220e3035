//! A Python generator as PHP's `Generator`, which stands at a value instead of handing values out.
//!
//! Where it stands is kept among its attributes, under names that no program can spell.

use crate::helpers::{to_php, to_python};
use creole_heap::{Native, Value};
use creole_php_runtime::{PHP, throw_error};
use creole_python_runtime::types::generator::{GENERATOR, resume};
use creole_vm::{Cx, Generator, GeneratorState, Request, Result, Resumed, Resumption, Thrown, Type, builtins};

const CURRENT: &str = ".current";
const KEY: &str = ".key";

type This = Native<Generator>;

pub fn method(cx: &mut Cx, request: Request<'_>) -> Option<Value> {
    request
        .receiver
        .payload::<Generator>()
        .filter(|_| request.for_call && Type::of(request.receiver) == Some(GENERATOR.get(cx)))?;
    let builtin =
        Methods::BUILTINS.iter().find(|builtin| request.name.eq_ignore_ascii_case(builtin.name.as_bytes()))?;
    Some(cx.builtin(&PHP, builtin, "Generator::"))
}

/// The value that a generator stands at, which a loop must see first.
pub fn take_current(cx: &mut Cx, generator: &Value) -> Option<Value> {
    generator.payload::<Generator>()?;
    generator.as_object()?.spilled(cx)?.clone().remove(cx, &CURRENT.into())
}

fn noted(cx: &Cx, this: &This, name: &str) -> Option<Value> {
    this.object().spilled(cx)?.find(cx, name).cloned()
}

fn advance(cx: &mut Cx, this: &This, how: Resumption) -> Result<()> {
    let (notes, key) =
        (this.object().spill(cx), noted(cx, this, KEY).and_then(|key| key.as_int()).map_or(0, |key| key + 1));
    notes.remove(cx, &CURRENT.into());
    if let Resumed::Yielded(value) = resume(cx, this, how)? {
        notes.set(cx, CURRENT, value);
        notes.set(cx, KEY, key);
    }
    Ok(())
}

/// The value that it stands at, after running to one if need be.
fn current(cx: &mut Cx, this: &This) -> Result<Option<Value>> {
    if noted(cx, this, CURRENT).is_none() && this.state() != GeneratorState::Finished {
        advance(cx, this, Resumption::Send(Value::NULL))?;
    }
    noted(cx, this, CURRENT).map(|value| to_php(cx, value)).transpose()
}

fn resume_started(cx: &mut Cx, this: &This, how: Resumption) -> Result<Option<Value>> {
    if this.state() == GeneratorState::Fresh {
        current(cx, this)?;
    }
    advance(cx, this, how).and_then(|()| current(cx, this))
}

#[builtins]
impl Methods {
    fn rewind(cx: &mut Cx, this: This) -> Result<()> {
        if noted(cx, &this, KEY).and_then(|key| key.as_int()) > Some(0) {
            return Err(throw_error(cx, "Exception", "Cannot rewind a generator that was already run"));
        }
        current(cx, &this).map(drop)
    }

    fn valid(cx: &mut Cx, this: This) -> Result<bool> {
        Ok(current(cx, &this)?.is_some())
    }

    fn current(cx: &mut Cx, this: This) -> Result<Option<Value>> {
        current(cx, &this)
    }

    fn key(cx: &mut Cx, this: This) -> Result<Option<Value>> {
        Ok(current(cx, &this)?.and_then(|_| noted(cx, &this, KEY)))
    }

    fn next(cx: &mut Cx, this: This) -> Result<()> {
        resume_started(cx, &this, Resumption::Send(Value::NULL)).map(drop)
    }

    fn send(cx: &mut Cx, this: This, value: &Value) -> Result<Option<Value>> {
        to_python(cx, value).and_then(|value| resume_started(cx, &this, Resumption::Send(value)))
    }

    fn throw(cx: &mut Cx, this: This, exception: Native<Thrown>) -> Result<Option<Value>> {
        resume_started(cx, &this, Resumption::Throw(exception.into()))
    }

    fn getReturn(cx: &mut Cx, this: This) -> Result<Value> {
        match this.result.get(cx).if_set().filter(|_| this.state() == GeneratorState::Finished).cloned() {
            Some(result) => to_php(cx, result),
            None => Err(throw_error(cx, "Exception", "Cannot get return value of a generator that hasn't returned")),
        }
    }
}
