//! Generators and coroutines.

use super::frame::Frame;
use super::function;
use crate::{PYTHON, TypeDef, attribute, bail, errors, import, iteration, protocol};
use creole_bytecode::{Instruction, Op};
use creole_heap::{Native, Str, Trace, Value};
use creole_vm::{
    Builtin, Cx, Function, Generator, GeneratorState, Result, Resumed, Resumption, Thrown, Type, builtins,
};

type Tables = &'static [&'static [Builtin]];

pub(crate) const fn generator_type(name: &'static str, methods: Tables, getters: Tables) -> TypeDef {
    TypeDef {
        methods,
        getters,
        setters: &[Renaming::BUILTINS],
        class_methods: &[super::alias::Generic::BUILTINS],
        is_final: true,
        ..TypeDef::with_payload::<Generator>(name)
    }
}

pub static GENERATOR: TypeDef = generator_type(
    "generator",
    &[Methods::BUILTINS, Shown::BUILTINS, Iterating::BUILTINS],
    &[Names::BUILTINS, GeneratorGetters::BUILTINS],
);
pub static COROUTINE: TypeDef = generator_type(
    "coroutine",
    &[Methods::BUILTINS, Shown::BUILTINS, Awaiting::BUILTINS],
    &[Names::BUILTINS, CoroutineGetters::BUILTINS, Origin::BUILTINS],
);

#[derive(Trace)]
struct Wrapper(Native<Generator>);

static WRAPPER: TypeDef = TypeDef {
    methods: &[WrapperMethods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Wrapper>("coroutine_wrapper")
};

pub(crate) fn is_coroutine(generator: &Generator) -> bool {
    generator.code().proto.flags.asynchronous && !super::async_generator::is_made_by(generator.code())
}

fn kind(generator: &Native<Generator>) -> String {
    Type::of_object(generator.object()).name.lossy().replace('_', " ")
}

/// What a suspended generator is delegating to. The loop that does so jumps from its `Yield` back to a send.
pub(crate) fn delegate_of(cx: &Cx, generator: &Generator) -> Option<Value> {
    let (frame, code) = (generator.frame(), generator.code());
    let jump = Instruction::at(&code.proto.code, frame.pc())
        .filter(|it| it.op == Op::BranchTag && generator.state() == GeneratorState::Suspended)?;
    let send = Instruction::at(&code.proto.code, jump.target()?)
        .filter(|it| it.op == Op::Extension && code.unit().unit.extensions[it.index(1)] == "py.send")?;
    Some(frame.raw(cx, send.rest().next()?).clone())
}

pub(crate) fn code_of(cx: &mut Cx, generator: &Generator) -> Option<Native<super::code::CodeObject>> {
    generator.frame().function().payload::<Function>().map(|function| function::code_object(cx, function))
}

/// The iterator that `await` drives, unless the value cannot be awaited.
pub(crate) fn awaitable(cx: &mut Cx, source: &Value) -> Result<Option<Value>> {
    if let Some(generator) = source.payload::<Generator>() {
        if is_coroutine(generator) && delegate_of(cx, generator).is_some() {
            bail!(cx, RUNTIME_ERROR, "coroutine is being awaited already");
        }
        let is_marked = |cx: &mut Cx| {
            code_of(cx, generator).is_some_and(|code| code.added_flags & super::code::ITERABLE_COROUTINE != 0)
        };
        return Ok((is_coroutine(generator) || is_marked(cx)).then(|| source.clone()));
    }
    let Some(iterator) = protocol::call_special(cx, source, "__await__", &[])? else { return Ok(None) };
    let class = crate::type_of(cx, &iterator);
    if iterator.payload::<Generator>().is_some_and(is_coroutine) {
        bail!(cx, TYPE_ERROR, "__await__() returned a coroutine");
    } else if attribute::lookup(cx, class, "__next__").is_none() {
        bail!(cx, TYPE_ERROR, "__await__() returned non-iterator of type '{}'", class.name);
    }
    Ok(Some(iterator))
}

/// The exception that the arguments of `throw` describe.
pub(crate) fn exception_to_throw(
    cx: &mut Cx,
    kind: Value,
    value: Option<Value>,
    traceback: Option<&Value>,
) -> Result<Value> {
    if value.is_some() {
        errors::warn(
            cx,
            &errors::DEPRECATION_WARNING,
            "the (type, exc, tb) signature of throw() is deprecated, use the single-arg signature instead.",
        )?;
    }
    let class = Type::from_value(&kind).filter(|class| class.shape.plan().payload.is::<Thrown>());
    let exception = match (class, value.filter(|value| !value.is_null())) {
        (Some(class), Some(value)) if Type::of(&value).is_some_and(|own| own.is_subtype(class)) => value,
        (Some(_), None) => errors::instance_to_raise(cx, kind, "exceptions")?,
        (Some(_), value) => {
            protocol::call(cx, &kind, value.as_ref().and_then(Value::as_tuple).map_or(value.as_slice(), |items| items))?
        }
        (None, Some(_)) if kind.payload::<Thrown>().is_some() => {
            bail!(cx, TYPE_ERROR, "instance exception may not have a separate value")
        }
        _ => kind,
    };
    let Some(thrown) = exception.payload::<Thrown>() else {
        bail!(
            cx,
            TYPE_ERROR,
            "exceptions must be classes or instances deriving from BaseException, not {}",
            crate::type_of(cx, &exception).name
        )
    };
    traceback.filter(|it| !it.is_null()).map(|traceback| super::traceback::set(cx, thrown, traceback)).transpose()?;
    Ok(exception)
}

pub(crate) fn finalize(cx: &mut Cx, generator: &Native<Generator>) -> Result<()> {
    match generator.state() {
        GeneratorState::Finished => Ok(()),
        GeneratorState::Fresh if is_coroutine(generator) => {
            import::call(cx, "_warnings", "_warn_of_unawaited", &[generator.into()]).map(drop)
        }
        _ => match hidden(cx, generator, super::async_generator::FINALIZER) {
            Some(hook) => protocol::call(cx, &hook, &[generator.into()]).map(drop),
            None => close(cx, generator).map(drop),
        },
    }
}

/// Generators take no attributes, so what they seldom need is kept under names that no program can spell.
pub(crate) fn hidden(cx: &Cx, generator: &Native<Generator>, name: &str) -> Option<Value> {
    generator.object().spilled(cx)?.find(cx, name).filter(|value| !value.is_null()).cloned()
}

pub(crate) fn hide(cx: &mut Cx, generator: &Native<Generator>, name: &str, value: impl Into<Value>) {
    generator.object().spill(cx).set(cx, name, value);
}

/// The exception that a suspended generator is handling.
fn handled_in(cx: &Cx, generator: &Generator) -> Option<Value> {
    let frame = generator.resting_frame()?;
    let ranges = frame.code().proto.handling.iter().filter(|range| range.covers(frame.pc() - 1));
    ranges.map(|range| &frame.registers(cx)[range.register as usize]).find(|it| it.as_object().is_some()).cloned()
}

/// Resumes a generator of any language.
pub fn resume(cx: &mut Cx, generator: &Native<Generator>, how: Resumption) -> Result<Resumed> {
    let (language, state) = (generator.code().language, generator.state());
    let how = match how {
        Resumption::Send(value) if state == GeneratorState::Fresh && !value.is_null() => {
            bail!(cx, TYPE_ERROR, "can't send non-None value to a just-started {}", kind(generator))
        }
        _ if state == GeneratorState::Running => bail!(cx, VALUE_ERROR, "{} already executing", kind(generator)),
        _ if state == GeneratorState::Finished && is_coroutine(generator) => {
            bail!(cx, RUNTIME_ERROR, "cannot reuse already awaited coroutine")
        }
        Resumption::Send(value) => Resumption::Send(language.admit(cx, &PYTHON, value)?),
        Resumption::Throw(exception) => {
            handled_in(cx, generator).inspect(|handled| errors::chain(cx, &exception, handled.clone()));
            Resumption::Throw(exception)
        }
    };
    match cx.resume(generator, how)? {
        Resumed::Yielded(value) => PYTHON.admit(cx, language, value).map(Resumed::Yielded),
        Resumed::Returned(value) => PYTHON.admit(cx, language, value).map(Resumed::Returned),
    }
}

/// An exception that would end the loop over a generator becomes a `RuntimeError` when it escapes from that.
pub(crate) fn escaping(cx: &mut Cx, code: &'static creole_vm::Code, exception: Value) -> Value {
    let stops = [&errors::STOP_ITERATION, &errors::STOP_ASYNC_ITERATION];
    let count = 1 + usize::from(super::async_generator::is_made_by(code));
    let Some(class) = stops[..count].iter().find(|class| class.is_instance(cx, &exception)) else { return exception };
    let kind = creole_vm::Rules::type_for(&crate::rules::PythonRules, cx, creole_vm::Role::Generator, code);
    let message = format!("{} raised {}", kind.name.lossy().replace('_', " "), class.name);
    let error = errors::new_exception(cx, &errors::RUNTIME_ERROR, &[message.into()]);
    if let Some(thrown) = error.payload::<Thrown>() {
        [&thrown.cause, &thrown.context].into_iter().for_each(|link| link.set(cx, exception.clone()));
        thrown.hides_context.set(true);
    }
    error
}

pub(crate) fn step(cx: &mut Cx, generator: &Native<Generator>, how: Resumption) -> Result<Value> {
    match resume(cx, generator, how)? {
        Resumed::Yielded(value) => Ok(value),
        Resumed::Returned(result) => Err(iteration::stop(cx, result)),
    }
}

pub(crate) fn close(cx: &mut Cx, generator: &Native<Generator>) -> Result<Value> {
    if generator.state() == GeneratorState::Finished {
        return Ok(Value::NULL);
    }
    let exit = errors::new_exception(cx, &errors::GENERATOR_EXIT, &[]);
    match errors::unless(cx, &errors::GENERATOR_EXIT, |cx| resume(cx, generator, Resumption::Throw(exit)))? {
        Some(Resumed::Yielded(_)) => bail!(cx, RUNTIME_ERROR, "{} ignored GeneratorExit", kind(generator)),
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
        traceback: Option<&Value>,
    ) -> Result<Value> {
        exception_to_throw(cx, kind, value, traceback)
            .and_then(|exception| step(cx, &this, Resumption::Throw(exception)))
    }

    fn close(cx: &mut Cx, this: Native<Generator>) -> Result<Value> {
        close(cx, &this)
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
impl Shown {
    fn __repr__(cx: &mut Cx, this: Native<Generator>) -> Result<String> {
        let name = Names::__qualname__(cx, this.clone());
        Ok(format!(
            "<{} object {} at {:#x}>",
            Type::of_object(this.object()).name,
            protocol::text(cx, &name)?,
            this.object().address()
        ))
    }
}

#[builtins]
impl Origin {
    /// Where a coroutine was made is never tracked.
    fn cr_origin(_this: Native<Generator>) {}
}

#[builtins]
impl Awaiting {
    fn __await__(cx: &mut Cx, this: Native<Generator>) -> Native<Wrapper> {
        WRAPPER.make(cx, Wrapper(this))
    }
}

#[builtins]
impl WrapperMethods {
    fn __iter__(this: Value) -> Value {
        this
    }

    #[name("send")]
    #[name("__next__")]
    fn send(cx: &mut Cx, this: Native<Wrapper>, value: Option<Value>) -> Result<Value> {
        step(cx, &this.0, Resumption::Send(value.into()))
    }

    fn throw(cx: &mut Cx, this: Native<Wrapper>, arguments: &[Value]) -> Result<Value> {
        attribute::call_method(cx, &(&this.0).into(), "throw", arguments)
    }

    fn close(cx: &mut Cx, this: Native<Wrapper>) -> Result<Value> {
        close(cx, &this.0)
    }
}

fn name_of(cx: &Cx, generator: &Native<Generator>, key: &str, usual: &str) -> Value {
    let of_function = || function::renamed(cx, generator.frame().function().payload()?, &key[1..]);
    hidden(cx, generator, key).or_else(of_function).unwrap_or_else(|| usual.into())
}

#[builtins]
impl Names {
    fn __name__(cx: &mut Cx, this: Native<Generator>) -> Value {
        name_of(cx, &this, ".__name__", &this.code().proto.name)
    }

    fn __qualname__(cx: &mut Cx, this: Native<Generator>) -> Value {
        name_of(cx, &this, ".__qualname__", &this.code().proto.qualified_name)
    }
}

#[builtins]
impl Renaming {
    fn __name__(cx: &mut Cx, this: Native<Generator>, name: Str) {
        hide(cx, &this, ".__name__", name);
    }

    fn __qualname__(cx: &mut Cx, this: Native<Generator>, name: Str) {
        hide(cx, &this, ".__qualname__", name);
    }
}

macro_rules! state_getters {
    ($($table:ident: $code:ident $frame:ident $suspended:ident $delegate:ident $($running:ident)?;)*) => {$(
        #[builtins]
        impl $table {
            fn $code(cx: &mut Cx, this: Native<Generator>) -> Value { code_of(cx, &this).into() }

            fn $frame(cx: &mut Cx, this: Native<Generator>) -> Option<Native<Frame>> { Frame::of_generator(cx, this) }

            fn $suspended(this: Native<Generator>) -> bool { this.state() == GeneratorState::Suspended }

            fn $delegate(cx: &mut Cx, this: Native<Generator>) -> Option<Value> { delegate_of(cx, &this) }

            $(fn $running(this: Native<Generator>) -> bool { this.state() == GeneratorState::Running })?
        }
    )*};
}

state_getters! {
    GeneratorGetters: gi_code gi_frame gi_suspended gi_yieldfrom gi_running;
    CoroutineGetters: cr_code cr_frame cr_suspended cr_await cr_running;
    AsyncGetters: ag_code ag_frame ag_suspended ag_await;
}
