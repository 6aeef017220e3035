//! The `Generator` class, and `yield from`.

use crate::iteration::{self, Entries};
use crate::{NativeClass, PHP, throw};
use creole_heap::{Locked, Native, Object, PayloadKind, Trace, Value};
use creole_vm::{Cx, Generator, GeneratorState, Result, Resumed, Resumption, Type, builtins};

pub(crate) const GENERATOR: NativeClass = NativeClass {
    name: "Generator",
    payload: PayloadKind::of::<Generator>(),
    methods: Methods::BUILTINS,
    static_methods: &[],
};

/// Resumes a generator of any language.
pub(crate) fn resume(cx: &mut Cx, generator: &Native<Generator>, how: Resumption) -> Result<Resumed> {
    let language = generator.code().language;
    let how = if let Resumption::Send(value) = how { Resumption::Send(language.admit(cx, &PHP, value)?) } else { how };
    match cx.resume(generator, how)? {
        Resumed::Yielded(value) => PHP.admit(cx, language, value).map(Resumed::Yielded),
        Resumed::Returned(value) => PHP.admit(cx, language, value).map(Resumed::Returned),
    }
}

/// Runs the `finally` blocks of a generator that is dropped while suspended, by throwing what no `catch` can name.
pub(crate) fn close(cx: &mut Cx, generator: &Native<Generator>) -> Result<()> {
    if !generator.is_protected() {
        return Ok(());
    }
    let marker = Value::from(Object::new(cx.state::<Types>().closing(cx).shape));
    crate::session(cx).closing.push(generator.frame().address());
    let mut outcome = cx.resume(generator, Resumption::Throw(marker.clone()));
    if let Ok(Resumed::Yielded(_)) = outcome {
        let error = crate::errors::new_exception(cx, "Error", "Cannot yield from finally in a force-closed generator");
        crate::exception::place_in(cx, &error, generator.code(), &[]);
        outcome = cx.resume(generator, Resumption::Throw(error.into()));
    }
    crate::session(cx).closing.retain(|&frame| frame != generator.frame().address());
    match outcome {
        Err(raised) if cx.raised(&raised).is(&marker) => cx.catch(raised).map(drop),
        outcome => outcome.map(drop),
    }
}

#[derive(Default)]
struct Types {
    closing: std::cell::OnceCell<&'static Type>,
    delegate: std::cell::OnceCell<&'static Type>,
}

impl Types {
    fn closing(&self, cx: &mut Cx) -> &'static Type {
        self.closing.get_or_init(|| crate::compose::hidden_type(cx, "GeneratorClosing", PayloadKind::NONE))
    }
}

/// Whether it is known to have gone past its first `yield`. Its methods record that where its result will be.
fn has_advanced(cx: &Cx, generator: &Generator) -> bool {
    let counter = generator.resting_frame().zip(generator.code().proto.key_register);
    !generator.result.get(cx).is_unset()
        || counter.is_some_and(|(frame, key)| frame.registers(cx)[key as usize + 2].as_int() > Some(1))
}

fn start(cx: &mut Cx, generator: &Native<Generator>) -> Result<()> {
    if generator.state() == GeneratorState::Fresh {
        resume(cx, generator, Resumption::Send(Value::NULL)).map(drop)
    } else {
        Ok(())
    }
}

fn has_failed(cx: &Cx, generator: &Generator) -> bool {
    generator.state() == GeneratorState::Finished && generator.result.get(cx).is_unset()
}

/// The key and the value that a generator stands at. Others may have moved a generator that it yields from.
fn position(cx: &mut Cx, generator: &Native<Generator>) -> Result<Option<(Value, Value)>> {
    start(cx, generator)?;
    let mut speaker = generator.clone();
    while let Some(inner) = speaker.resting_frame().and_then(|frame| frame.registers(cx).iter().find_map(delegated)) {
        match inner.state() {
            GeneratorState::Suspended => speaker = inner,
            _ if has_failed(cx, &inner) => {
                resume(cx, generator, Resumption::Send(Value::NULL))?;
                speaker = generator.clone();
            }
            _ => break,
        }
    }
    Ok(speaker.current(cx).map(|(key, value)| (key.clone(), value.clone())))
}

fn advance(cx: &mut Cx, generator: &Native<Generator>, how: Resumption) -> Result<Option<Value>> {
    start(cx, generator)?;
    if generator.state() == GeneratorState::Suspended {
        generator.result.set(cx, Value::NULL);
    }
    Ok(if let Resumed::Yielded(value) = resume(cx, generator, how)? { Some(value) } else { None })
}

#[builtins]
impl Methods {
    fn __debugInfo(this: Native<Generator>) -> creole_heap::Array {
        let mut shown = creole_heap::Array::new();
        let class = this.code().scope.filter(|_| !crate::closure::is_literal(this.code())).map(crate::class::name);
        shown.put(
            "function",
            format!("{}{}", class.map_or(String::new(), |class| class + "::"), this.code().proto.name),
        );
        shown
    }

    fn rewind(cx: &mut Cx, this: Native<Generator>) -> Result<()> {
        if this.state() == GeneratorState::Suspended && has_advanced(cx, &this) {
            throw!(cx, "Exception", "Cannot rewind a generator that was already run");
        }
        start(cx, &this)
    }

    fn valid(cx: &mut Cx, this: Native<Generator>) -> Result<bool> {
        start(cx, &this).map(|()| this.state() != GeneratorState::Finished)
    }

    fn current(cx: &mut Cx, this: Native<Generator>) -> Result<Option<Value>> {
        Ok(position(cx, &this)?.map(|(_, value)| value))
    }

    fn key(cx: &mut Cx, this: Native<Generator>) -> Result<Option<Value>> {
        Ok(position(cx, &this)?.map(|(key, _)| key))
    }

    fn next(cx: &mut Cx, this: Native<Generator>) -> Result<()> {
        advance(cx, &this, Resumption::Send(Value::NULL)).map(drop)
    }

    fn send(cx: &mut Cx, this: Native<Generator>, value: Value) -> Result<Option<Value>> {
        advance(cx, &this, Resumption::Send(value))
    }

    fn throw(cx: &mut Cx, this: Native<Generator>, exception: Native<creole_vm::Thrown>) -> Result<Option<Value>> {
        advance(cx, &this, Resumption::Throw(exception.into()))
    }

    fn getReturn(cx: &mut Cx, this: Native<Generator>) -> Result<Value> {
        if Self::valid(cx, this.clone())? || this.result.get(cx).is_unset() {
            throw!(cx, "Exception", "Cannot get return value of a generator that hasn't returned");
        }
        Ok(this.result.cloned(cx))
    }
}

/// What `yield from` goes through.
#[derive(Trace)]
struct Delegate {
    generator: Option<Native<Generator>>,
    /// For anything but a generator. It is taken out while it runs.
    entries: Locked<Option<Entries>>,
    key: Locked<Value>,
    started: std::cell::Cell<bool>,
}

/// The generator that a register's `yield from` goes through.
pub fn delegated(register: &Value) -> Option<Native<Generator>> {
    register.payload::<Delegate>()?.generator.clone()
}

impl Delegate {
    fn make(cx: &mut Cx, generator: Option<Native<Generator>>, entries: Option<Entries>) -> Native<Self> {
        let class = cx
            .state::<Types>()
            .delegate
            .get_or_init(|| crate::compose::hidden_type(cx, "Delegate", PayloadKind::of::<Self>()));
        Object::with(
            class.shape,
            Self { generator, entries: Locked::new(entries), key: Locked::default(), started: false.into() },
        )
    }
    /// The next value, or unset at the end.
    fn step(&self, cx: &mut Cx, how: Resumption) -> Result<Value> {
        let entry = match (&self.generator, how) {
            (Some(generator), Resumption::Send(_))
                if !self.started.replace(true) && generator.current(cx).is_some() =>
            {
                generator.current(cx).map(|(key, value)| (key.clone(), value.clone()))
            }
            (Some(generator), Resumption::Send(_)) if has_failed(cx, generator) => {
                throw!(cx, "ClosedGeneratorException", "Generator yielded from aborted, no return value available")
            }
            (Some(generator), how) => match resume(cx, generator, how)? {
                Resumed::Yielded(value) => Some((generator.current(cx).map(|(key, _)| key).into(), value)),
                Resumed::Returned(_) => None,
            },
            (None, Resumption::Throw(exception)) => return Err(cx.raise(exception)),
            (None, _) => {
                let mut entries = self.entries.replace(cx, None);
                let entry = entries.as_mut().map(|entries| entries.next(cx)).transpose()?.flatten();
                self.entries.set(cx, entries);
                entry
            }
        };
        let (key, value) = entry.unwrap_or_default();
        self.key.set(cx, key);
        Ok(value)
    }
}

#[builtins]
impl Extensions {
    #[name("php.delegate")]
    #[quick(|cx, arguments| {
let source = arguments.first().filter(|_| crate::session(cx).closing.is_empty())?;
let generator = source.as_object().and_then(Object::native::<Generator>).filter(|it| it.state() == GeneratorState::Fresh);
let entries = source.as_array().map(Entries::of_array);
(generator.is_some() || entries.is_some()).then(|| Delegate::make(cx, generator, entries).into())
})]
    fn delegate(cx: &mut Cx, source: &Value) -> Result<Native<Delegate>> {
        if cx.guest_frame().is_some_and(|frame| crate::session(cx).closing.contains(&frame.address())) {
            throw!(cx, "Error", "Cannot use \"yield from\" in a force-closed generator");
        } else if !iteration::is_iterable(cx, source) {
            throw!(cx, "Error", "Can use \"yield from\" only with arrays and Traversables");
        }
        let generator = source.as_object().and_then(Object::native::<Generator>);
        match generator.as_ref().map(|it| it.state()) {
            Some(GeneratorState::Running) => {
                throw!(cx, "Error", "Impossible to yield from the Generator being currently run")
            }
            Some(GeneratorState::Finished) => {
                throw!(
                    cx,
                    "Error",
                    "Generator passed to yield from was aborted without proper return and is unable to continue"
                )
            }
            _ => {}
        }
        let entries = generator.is_none().then(|| Entries::new(cx, source)).transpose()?;
        Ok(Delegate::make(cx, generator, entries))
    }

    /// A new generator that nothing else can resume, and that a loop may therefore resume for the delegate.
    #[name("php.sole_generator")]
    fn sole_generator(delegate: Native<Delegate>) -> Option<Value> {
        let is_fit = |it: &&Native<Generator>| {
            it.state() == GeneratorState::Fresh
                && it.code().language == &PHP
                && !it.code().proto.declaration.returns_reference
        };
        let sole = delegate.generator.as_ref().filter(is_fit).map(Value::from).filter(|it| it.count() == 2);
        sole.inspect(|_| delegate.started.set(true))
    }

    #[name("php.delegate_send")]
    fn send(cx: &mut Cx, delegate: Native<Delegate>, value: Value) -> Result<Value> {
        delegate.step(cx, Resumption::Send(value))
    }

    #[name("php.delegate_throw")]
    fn throw(cx: &mut Cx, delegate: Native<Delegate>, exception: Value) -> Result<Value> {
        delegate.step(cx, Resumption::Throw(exception))
    }

    #[name("php.delegate_key")]
    fn key(cx: &Cx, delegate: Native<Delegate>) -> Value {
        delegate.key.cloned(cx)
    }

    #[name("php.delegate_result")]
    fn result(cx: &Cx, delegate: Native<Delegate>) -> Option<Value> {
        delegate.generator.as_ref().and_then(|generator| generator.result.get(cx).if_set().cloned())
    }

    /// The next automatic key, after an explicit one.
    #[name("php.next_key")]
    fn next_key(counter: i64, key: &Value) -> i64 {
        key.as_int().map_or(counter, |key| counter.max(key.saturating_add(1)))
    }
}
