//! Asynchronous generators. One frame both awaits and yields, so its code wraps what it yields.

use super::generator;
use crate::{State, TypeDef, bail, errors, iteration};
use creole_heap::{Locked, Native, Trace, Value};
use creole_vm::{Code, Cx, Generator, GeneratorState, Result, Resumed, Resumption, builtins};
use std::cell::Cell;

/// The hidden local that tells the code of an asynchronous generator from that of a coroutine.
const MARK: &str = ".yields";

pub(crate) const FINALIZER: &str = ".finalizer";
const HAS_STARTED: &str = ".started";
/// Set from the start of a step until it yields or ends.
const IS_BUSY: &str = ".busy";

pub static ASYNC_GENERATOR: TypeDef = generator::generator_type(
    "async_generator",
    &[Methods::BUILTINS, generator::Shown::BUILTINS],
    &[generator::Names::BUILTINS, generator::AsyncGetters::BUILTINS, Getters::BUILTINS],
);

static STEP: TypeDef = TypeDef {
    methods: &[StepMethods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Step>("async_generator_asend")
};
static YIELDED: TypeDef =
    TypeDef { is_final: true, ..TypeDef::with_payload::<Yielded>("async_generator_wrapped_value") };

pub(crate) fn is_made_by(code: &Code) -> bool {
    is_declared_by(code.proto)
}

pub(crate) fn is_declared_by(proto: &creole_bytecode::Proto) -> bool {
    proto.flags.asynchronous && proto.locals.iter().any(|local| local == MARK)
}

#[derive(Trace)]
struct Yielded(Value);

pub(crate) fn wrap(cx: &mut Cx, value: Value) -> Value {
    YIELDED.make(cx, Yielded(value)).into()
}

#[derive(Clone, Copy, PartialEq)]
enum Errand {
    Send,
    Throw,
    Close,
}

/// An awaitable that runs the generator to its next `yield`.
#[derive(Trace)]
struct Step {
    generator: Native<Generator>,
    errand: Cell<Errand>,
    /// What to send or throw at the start; unset from then on.
    opening: Locked<Value>,
    is_done: Cell<bool>,
}

impl Step {
    fn start(cx: &mut Cx, generator: Native<Generator>, errand: Errand, opening: Value) -> Result<Native<Self>> {
        if generator::hidden(cx, &generator, HAS_STARTED).is_none() {
            let [first, finalizer] = cx.state::<State>().thread.borrow().generator_hooks.clone();
            generator::hide(cx, &generator, HAS_STARTED, true);
            generator::hide(cx, &generator, FINALIZER, finalizer);
            first.map(|hook| crate::protocol::call(cx, &hook, &[(&generator).into()])).transpose()?;
        }
        Ok(STEP
            .make(cx, Self { generator, errand: errand.into(), opening: Locked::new(opening), is_done: false.into() }))
    }

    /// Takes what the step starts with, if it has not started, or else what the caller gives.
    fn resume(this: &Native<Self>, cx: &mut Cx, given: Resumption) -> Result<Value> {
        // One that has been awaited has nothing to warn of.
        this.object().set_finalized(false);
        this.advance(cx, given)
    }

    fn advance(&self, cx: &mut Cx, given: Resumption) -> Result<Value> {
        let (errand, opening) = (self.errand.get(), self.opening.replace(cx, Value::UNSET));
        if self.is_done.replace(true) {
            bail!(
                cx,
                RUNTIME_ERROR,
                "cannot reuse already awaited {}",
                if errand == Errand::Send { "__anext__()/asend()" } else { "aclose()/athrow()" }
            );
        } else if !opening.is_unset() && generator::hidden(cx, &self.generator, IS_BUSY).is_some() {
            bail!(
                cx,
                RUNTIME_ERROR,
                "{}asynchronous generator is already running",
                ["anext(): ", "athrow(): ", "aclose(): "][errand as usize]
            );
        } else if errand != Errand::Send
            && self.generator.state() == GeneratorState::Finished
            && matches!(given, Resumption::Send(_))
        {
            return Err(iteration::stop(cx, Value::NULL));
        }
        let how = match given {
            Resumption::Send(value) if !opening.is_unset() && value.is_null() => {
                if errand == Errand::Send {
                    Resumption::Send(opening)
                } else {
                    Resumption::Throw(opening)
                }
            }
            Resumption::Send(_) if !opening.is_unset() && errand != Errand::Send => {
                bail!(cx, RUNTIME_ERROR, "can't send non-None value to a just-started coroutine")
            }
            given => given,
        };
        generator::hide(cx, &self.generator, IS_BUSY, true);
        let outcome = generator::resume(cx, &self.generator, how);
        if let Ok(Resumed::Yielded(awaited)) = &outcome
            && awaited.payload::<Yielded>().is_none()
        {
            self.is_done.set(false);
            return Ok(awaited.clone());
        }
        generator::hide(cx, &self.generator, IS_BUSY, ());
        match (outcome, errand) {
            (Err(raised), Errand::Close) => {
                errors::catch(cx, raised, &errors::GENERATOR_EXIT).and_then(|_| Err(iteration::stop(cx, Value::NULL)))
            }
            (Err(raised), _) => Err(raised),
            (Ok(Resumed::Returned(_)), Errand::Close) => Err(iteration::stop(cx, Value::NULL)),
            (Ok(Resumed::Yielded(_)), Errand::Close) => {
                bail!(cx, RUNTIME_ERROR, "async generator ignored GeneratorExit")
            }
            (Ok(Resumed::Yielded(value)), _) => {
                Err(iteration::stop(cx, value.payload::<Yielded>().map(|item| &item.0).into()))
            }
            (Ok(Resumed::Returned(_)), _) => {
                let end = errors::new_exception(cx, &errors::STOP_ASYNC_ITERATION, &[]);
                Err(errors::raise_value(cx, end))
            }
        }
    }
}

#[builtins]
impl Getters {
    fn ag_running(cx: &mut Cx, this: Native<Generator>) -> bool {
        generator::hidden(cx, &this, IS_BUSY).is_some()
    }
}

#[builtins]
impl Methods {
    fn __aiter__(this: Value) -> Value {
        this
    }

    fn __anext__(cx: &mut Cx, this: Native<Generator>) -> Result<Native<Step>> {
        Self::asend(cx, this, Value::NULL)
    }

    fn asend(cx: &mut Cx, this: Native<Generator>, value: Value) -> Result<Native<Step>> {
        Step::start(cx, this, Errand::Send, value)
    }

    fn athrow(
        cx: &mut Cx,
        this: Native<Generator>,
        kind: Value,
        value: Option<Value>,
        traceback: Option<&Value>,
    ) -> Result<Native<Step>> {
        generator::exception_to_throw(cx, kind, value, traceback)
            .and_then(|it| Step::start(cx, this, Errand::Throw, it))
    }

    fn aclose(cx: &mut Cx, this: Native<Generator>) -> Result<Native<Step>> {
        let exit = errors::new_exception(cx, &errors::GENERATOR_EXIT, &[]);
        Step::start(cx, this, Errand::Close, exit)
    }
}

#[builtins]
impl StepMethods {
    fn __del__(cx: &mut Cx, this: Native<Step>) -> Result<()> {
        if this.opening.get(cx).is_unset() {
            return Ok(());
        }
        let (method, name) = (
            ["asend", "athrow", "aclose"][this.errand.get() as usize],
            crate::attribute::named(cx, &(&this.generator).into(), "__qualname__")?,
        );
        let message = format!("coroutine method '{method}' of {} was never awaited", crate::protocol::repr(cx, &name)?);
        errors::warn(cx, &errors::RUNTIME_WARNING, &message)
    }

    #[name("__await__")]
    #[name("__iter__")]
    fn itself(this: Value) -> Value {
        this
    }

    #[name("send")]
    #[name("__next__")]
    fn send(cx: &mut Cx, this: Native<Step>, value: Option<Value>) -> Result<Value> {
        Step::resume(&this, cx, Resumption::Send(value.into()))
    }

    fn throw(
        cx: &mut Cx,
        this: Native<Step>,
        kind: Value,
        value: Option<Value>,
        traceback: Option<&Value>,
    ) -> Result<Value> {
        generator::exception_to_throw(cx, kind, value, traceback)
            .and_then(|it| Step::resume(&this, cx, Resumption::Throw(it)))
    }

    fn close(cx: &mut Cx, this: Native<Step>) -> Result<()> {
        if this.is_done.get() {
            return Ok(());
        }
        let exit = errors::new_exception(cx, &errors::GENERATOR_EXIT, &[]);
        let Err(raised) = Step::resume(&this, cx, Resumption::Throw(exit)) else {
            bail!(cx, RUNTIME_ERROR, "coroutine ignored GeneratorExit")
        };
        errors::catch(cx, raised, &errors::GENERATOR_EXIT)
            .or_else(|raised| errors::catch(cx, raised, &errors::STOP_ITERATION))
            .or_else(|raised| errors::catch(cx, raised, &errors::STOP_ASYNC_ITERATION))
            .map(drop)
    }
}
