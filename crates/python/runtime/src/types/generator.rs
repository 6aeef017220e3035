//! Generators and coroutines.

use crate::{PYTHON, TypeDef, bail, errors, iteration, protocol};
use creole_heap::{Native, Value};
use creole_vm::{Cx, Generator, GeneratorState, Result, Resumed, Resumption, Thrown, Type, builtins};

const fn generator_type(name: &'static str, methods: &'static [&'static [creole_vm::Builtin]]) -> TypeDef {
    TypeDef { methods, getters: &[Getters::BUILTINS], is_final: true, ..TypeDef::with_payload::<Generator>(name) }
}

pub static GENERATOR: TypeDef = generator_type("generator", &[Methods::BUILTINS, Iterating::BUILTINS]);
pub static COROUTINE: TypeDef = generator_type("coroutine", &[Methods::BUILTINS, Awaiting::BUILTINS]);

/// Resumes a generator of any language. A `StopIteration` that escapes from it becomes a `RuntimeError`.
pub fn resume(cx: &mut Cx, generator: &Native<Generator>, how: Resumption) -> Result<Resumed> {
    let (language, state) = (generator.code().language, generator.state());
    let how = match how {
        Resumption::Send(value) if state == GeneratorState::Fresh && !value.is_null() => {
            bail!(
                cx,
                TYPE_ERROR,
                "can't send non-None value to a just-started {}",
                Type::of_object(generator.object()).name
            )
        }
        Resumption::Send(value) => Resumption::Send(language.admit(cx, &PYTHON, value)?),
        throw => throw,
    };
    match cx.resume(generator, how) {
        Ok(Resumed::Yielded(value)) => PYTHON.admit(cx, language, value).map(Resumed::Yielded),
        Ok(Resumed::Returned(value)) => PYTHON.admit(cx, language, value).map(Resumed::Returned),
        Err(raised) if state == GeneratorState::Finished => Err(raised),
        Err(raised) => {
            let stop = errors::catch(cx, raised, &errors::STOP_ITERATION)?;
            let error = errors::new_exception(cx, &errors::RUNTIME_ERROR, &["generator raised StopIteration".into()]);
            error.payload::<Thrown>().inspect(|thrown| thrown.cause.set(cx, stop));
            Err(cx.raise(error))
        }
    }
}

pub(crate) fn step(cx: &mut Cx, generator: &Native<Generator>, how: Resumption) -> Result<Value> {
    match resume(cx, generator, how)? {
        Resumed::Yielded(value) => Ok(value),
        Resumed::Returned(result) => Err(iteration::stop(cx, result)),
    }
}

pub(crate) fn close(cx: &mut Cx, generator: &Native<Generator>) -> Result<Value> {
    let exit = errors::new_exception(cx, &errors::GENERATOR_EXIT, &[]);
    match errors::unless(cx, &errors::GENERATOR_EXIT, |cx| resume(cx, generator, Resumption::Throw(exit)))? {
        Some(Resumed::Yielded(_)) => bail!(cx, RUNTIME_ERROR, "generator ignored GeneratorExit"),
        Some(Resumed::Returned(result)) => Ok(result),
        None => Ok(Value::NULL),
    }
}

#[builtins]
impl Methods {
    fn send(cx: &mut Cx, this: Native<Generator>, value: Value) -> Result<Value> {
        step(cx, &this, Resumption::Send(value))
    }

    fn throw(
        cx: &mut Cx,
        this: Native<Generator>,
        kind: Value,
        value: Option<Value>,
        _traceback: Option<&Value>,
    ) -> Result<Value> {
        let exception = match value.filter(|value| !value.is_null()) {
            Some(value) if value.payload::<Thrown>().is_none() => protocol::call(cx, &kind, &[value])?,
            value => value.unwrap_or(kind),
        };
        let exception = errors::instance_to_raise(cx, exception, "exceptions")?;
        step(cx, &this, Resumption::Throw(exception))
    }

    fn close(cx: &mut Cx, this: Native<Generator>) -> Result<Value> {
        close(cx, &this)
    }

    fn __repr__(this: Native<Generator>) -> String {
        let (kind, name) = (&Type::of_object(this.object()).name, &this.code().proto.qualified_name);
        format!("<{kind} object {name} at {:#x}>", this.object().address())
    }
}

#[builtins]
impl Iterating {
    fn __iter__(this: Value) -> Value {
        this
    }

    fn __next__(cx: &mut Cx, this: Native<Generator>) -> Result<Value> {
        step(cx, &this, Resumption::Send(Value::NULL))
    }
}

#[builtins]
impl Awaiting {
    fn __await__(this: Value) -> Value {
        this
    }
}

#[builtins]
impl Getters {
    fn __name__(this: Native<Generator>) -> &'static str {
        &this.code().proto.name
    }

    fn __qualname__(this: Native<Generator>) -> &'static str {
        &this.code().proto.qualified_name
    }

    fn gi_running(this: Native<Generator>) -> bool {
        this.state() == GeneratorState::Running
    }

    fn gi_suspended(this: Native<Generator>) -> bool {
        this.state() == GeneratorState::Suspended
    }
}
