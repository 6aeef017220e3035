//! Asynchronous generators. One frame both awaits and yields, so its code wraps what it yields.

use super::generator;
use crate::{TypeDef, bail, errors, iteration};
use creole_heap::{Locked, Native, Trace, Value};
use creole_vm::{Code, Cx, Generator, Result, Resumed, Resumption, builtins};
use std::cell::Cell;

/// The hidden local that tells the code of an asynchronous generator from that of a coroutine.
const MARK: &str = ".yields";

pub static ASYNC_GENERATOR: TypeDef =
    TypeDef { methods: &[Methods::BUILTINS], is_final: true, ..TypeDef::with_payload::<Generator>("async_generator") };
static STEP: TypeDef = TypeDef {
    methods: &[StepMethods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Step>("async_generator_asend")
};
static YIELDED: TypeDef =
    TypeDef { is_final: true, ..TypeDef::with_payload::<Yielded>("async_generator_wrapped_value") };

pub(crate) fn is_made_by(code: &Code) -> bool {
    code.proto.locals.iter().any(|local| local == MARK)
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
    fn start(cx: &mut Cx, generator: Native<Generator>, errand: Errand, opening: Value) -> Native<Self> {
        STEP.make(cx, Self { generator, errand: errand.into(), opening: Locked::new(opening), is_done: false.into() })
    }

    fn resume(&self, cx: &mut Cx, how: Resumption) -> Result<Value> {
        if self.is_done.replace(true) {
            bail!(cx, RUNTIME_ERROR, "cannot reuse already awaited __anext__()/asend()");
        }
        let closes = self.errand.get() == Errand::Close;
        let outcome = match generator::resume(cx, &self.generator, how) {
            Err(raised) if closes => errors::catch(cx, raised, &errors::GENERATOR_EXIT).map(Resumed::Returned),
            outcome => outcome,
        };
        match outcome? {
            Resumed::Returned(_) if closes => Err(iteration::stop(cx, Value::NULL)),
            Resumed::Returned(_) => {
                let end = errors::new_exception(cx, &errors::STOP_ASYNC_ITERATION, &[]);
                Err(errors::raise_value(cx, end))
            }
            Resumed::Yielded(value) => match value.payload::<Yielded>() {
                Some(_) if closes => bail!(cx, RUNTIME_ERROR, "async generator ignored GeneratorExit"),
                Some(Yielded(item)) => Err(iteration::stop(cx, item.clone())),
                None => {
                    self.is_done.set(false);
                    Ok(value)
                }
            },
        }
    }
}

#[builtins]
impl Methods {
    fn __aiter__(this: Value) -> Value {
        this
    }

    fn __anext__(cx: &mut Cx, this: Native<Generator>) -> Native<Step> {
        Self::asend(cx, this, Value::NULL)
    }

    fn asend(cx: &mut Cx, this: Native<Generator>, value: Value) -> Native<Step> {
        Step::start(cx, this, Errand::Send, value)
    }

    fn athrow(cx: &mut Cx, this: Native<Generator>, exception: Value) -> Result<Native<Step>> {
        errors::instance_to_raise(cx, exception, "exceptions").map(|it| Step::start(cx, this, Errand::Throw, it))
    }

    fn aclose(cx: &mut Cx, this: Native<Generator>) -> Native<Step> {
        let exit = errors::new_exception(cx, &errors::GENERATOR_EXIT, &[]);
        Step::start(cx, this, Errand::Close, exit)
    }
}

#[builtins]
impl StepMethods {
    #[name("__await__")]
    #[name("__iter__")]
    fn itself(this: Value) -> Value {
        this
    }

    #[name("send")]
    #[name("__next__")]
    fn send(cx: &mut Cx, this: Native<Step>, value: Option<Value>) -> Result<Value> {
        let how = match this.opening.replace(cx, Value::UNSET) {
            opening if opening.is_unset() => Resumption::Send(value.into()),
            opening if this.errand.get() == Errand::Send => Resumption::Send(opening),
            opening => Resumption::Throw(opening),
        };
        this.resume(cx, how)
    }

    fn throw(cx: &mut Cx, this: Native<Step>, exception: Value) -> Result<Value> {
        errors::instance_to_raise(cx, exception, "exceptions").and_then(|it| this.resume(cx, Resumption::Throw(it)))
    }

    fn close(this: Native<Step>) {
        this.is_done.set(true);
    }
}
