//! PHP's `Fiber`, on the VM's coroutines.

use creole_heap::{Locked, Native, Object, PayloadKind, Shape, Trace, Value};
use creole_php_runtime::{Callable, Library, NativeClass, PHP, local, settings, throw, trace};
use creole_vm::{Arguments, Coroutine, Cx, Keywords, Result, Resumed, Resumption, Thrown, TypeBuilder, builtins};
use std::cell::{Cell, OnceCell};

pub static LIBRARY: Library = Library {
    name: "Core",
    classes: &[include_str!("classes.php")],
    native_classes: &[NativeClass {
        name: "Fiber",
        payload: PayloadKind::defaulted::<Fiber>(),
        methods: Methods::BUILTINS,
        static_methods: StaticMethods::BUILTINS,
    }],
    ..Library::EMPTY
};

#[derive(Default, Trace)]
struct Fiber {
    /// Unset until it is constructed, and null once it has ended.
    function: Locked<Value>,
    coroutine: OnceCell<Coroutine>,
    /// What `error_reporting` was when it last ran, so that `@` on one side of a switch leaves the other alone.
    levels: Cell<Option<i64>>,
    /// Unset unless it has returned.
    result: Locked<Value>,
    has_thrown: Cell<bool>,
    is_closing: Cell<bool>,
}

/// The fibers that are running, innermost last.
#[derive(Default)]
struct Running(Vec<Native<Fiber>>);

/// What is thrown into a fiber that dies while suspended. No `catch` can name it, but `finally` blocks run.
#[derive(Default)]
struct Closing(OnceCell<&'static Shape>);

impl Fiber {
    fn is_suspended(&self) -> bool {
        self.coroutine.get().is_some_and(|coroutine| !coroutine.is_running() && !coroutine.has_ended())
    }
}

fn switch_to(cx: &mut Cx, fiber: &Native<Fiber>, how: Resumption) -> Result<Value> {
    let Some(coroutine) = fiber.coroutine.get().filter(|_| fiber.is_suspended()) else {
        throw!(cx, "FiberError", "Cannot resume a fiber that is not suspended");
    };
    local::<Running>(cx).0.push(fiber.clone());
    let own = fiber.levels.get().unwrap_or_else(|| settings::of(cx).chosen_error_reporting);
    let outer = std::mem::replace(&mut settings::of(cx).error_reporting, own);
    let outcome = cx.resume_coroutine(coroutine, how);
    fiber.levels.set(Some(std::mem::replace(&mut settings::of(cx).error_reporting, outer)));
    local::<Running>(cx).0.pop();
    coroutine.has_ended().then(|| fiber.function.set(cx, Value::NULL));
    match outcome.inspect_err(|raised| fiber.has_thrown.set(!cx.raised(raised).is_unset()))? {
        Resumed::Yielded(value) => Ok(value),
        Resumed::Returned(value) => {
            fiber.result.set(cx, value);
            Ok(Value::NULL)
        }
    }
}

#[builtins]
impl Methods {
    fn __construct(cx: &mut Cx, this: Native<Fiber>, callback: Callable) -> Result<()> {
        if !this.function.get(cx).is_unset() {
            throw!(cx, "FiberError", "Cannot call constructor twice");
        }
        this.function.set(cx, callback.0);
        Ok(())
    }

    fn start(cx: &mut Cx, this: Native<Fiber>, named: Keywords, args: &[Value]) -> Result<Value> {
        if this.coroutine.get().is_some() {
            throw!(cx, "FiberError", "Cannot start a fiber that has already been started");
        }
        let (function, arguments) = (this.function.cloned(cx), Arguments::new(args).with_named(named.pairs(cx)));
        // More than the default memory limit, which so ends an endless recursion.
        const FRAME_ROOM: usize = 256 << 20;
        let coroutine = cx.coroutine(FRAME_ROOM, move |cx| cx.call_from(&PHP, &function, arguments))?;
        this.coroutine.get_or_init(|| coroutine);
        switch_to(cx, &this, Resumption::Send(Value::NULL))
    }

    fn resume(cx: &mut Cx, this: Native<Fiber>, #[default(Value::NULL)] value: Value) -> Result<Value> {
        switch_to(cx, &this, Resumption::Send(value))
    }

    fn throw(cx: &mut Cx, this: Native<Fiber>, exception: Native<Thrown>) -> Result<Value> {
        switch_to(cx, &this, Resumption::Throw(exception.into()))
    }

    fn getReturn(cx: &mut Cx, this: Native<Fiber>) -> Result<Value> {
        let reason = match (this.result.get(cx).if_set(), this.coroutine.get()) {
            (Some(result), _) => return Ok(result.clone()),
            (_, None) => "has not been started",
            (_, Some(coroutine)) if !coroutine.has_ended() => "has not returned",
            _ if this.has_thrown.get() => "threw an exception",
            _ => "exited with a fatal error",
        };
        throw!(cx, "FiberError", "Cannot get fiber return value: The fiber {reason}")
    }

    fn isStarted(this: Native<Fiber>) -> bool {
        this.coroutine.get().is_some()
    }

    fn isSuspended(this: Native<Fiber>) -> bool {
        this.is_suspended()
    }

    fn isRunning(this: Native<Fiber>) -> bool {
        this.coroutine.get().is_some_and(Coroutine::is_running)
    }

    #[name(".function")]
    fn function(cx: &Cx, this: Native<Fiber>) -> Value {
        this.function.cloned(cx)
    }

    /// The calls on its stack, as `debug_backtrace` gives them.
    #[name(".calls")]
    fn calls(cx: &mut Cx, this: Native<Fiber>, instances: bool, arguments: bool) -> creole_heap::Array {
        let is_switch = |frame: &creole_vm::FrameRef| {
            let resumed = frame.registers(cx).first().and_then(Value::as_object);
            frame.code().builtin.is_some_and(|it| matches!(it.name, "start" | "resume" | "throw"))
                && resumed == Some(this.object())
        };
        let innermost = this.coroutine.get().and_then(Coroutine::resting_frame).or(cx.frames().nth(1));
        let frames = innermost.into_iter().flat_map(creole_vm::FrameRef::outward).take_while(|frame| !is_switch(frame));
        let frames = trace::record(cx, frames, trace::Detail { arguments, instances });
        trace::calls(cx, &frames, arguments)
    }

    fn isTerminated(this: Native<Fiber>) -> bool {
        this.coroutine.get().is_some_and(Coroutine::has_ended)
    }

    fn __destruct(cx: &mut Cx, this: Native<Fiber>) -> Result<()> {
        if !this.is_suspended() {
            return Ok(());
        }
        let make = || TypeBuilder::new(&PHP, "FiberClosing").compose(None).expect("it has no parents").shape;
        let marker = Value::from(Object::new(cx.state::<Closing>().0.get_or_init(make)));
        this.is_closing.set(true);
        match switch_to(cx, &this, Resumption::Throw(marker.clone())) {
            Err(raised) if cx.raised(&raised).is(&marker) => cx.catch(raised).map(drop),
            outcome => outcome.map(drop),
        }
    }
}

#[builtins]
impl StaticMethods {
    fn suspend(cx: &mut Cx, _class: &Value, #[default(Value::NULL)] value: Value) -> Result<Value> {
        match local::<Running>(cx).0.last().map(|fiber| fiber.is_closing.get()) {
            Some(true) => throw!(cx, "FiberError", "Cannot suspend in a force-closed fiber"),
            Some(false) if let Some(outcome) = cx.suspend(value) => outcome,
            _ => throw!(cx, "FiberError", "Cannot suspend outside of a fiber"),
        }
    }

    fn getCurrent(cx: &mut Cx, _class: &Value) -> Option<Native<Fiber>> {
        local::<Running>(cx).0.last().cloned()
    }
}
