//! The extension ops that compiled Python uses.

use crate::attribute::{self, lookup};
use crate::native::type_name;
use crate::types::cell::{CELL, Variable};
use crate::types::{async_generator, complex, generator, int, object, set, slice};
use crate::{State, bail, errors, iteration, mapping, protocol, quick, type_of, unbox};
use creole_heap::{Dict, List, Str, Tuple, Value};
use creole_vm::{Cx, Function, Generator, Result, Resumed, Resumption, Thrown, builtins};

/// The method of a context manager's class.
fn context_method(cx: &mut Cx, manager: &Value, special: &'static str) -> Result<Value> {
    let class = type_of(cx, manager);
    let (kind, others, hint) = match special.starts_with("__a") {
        true => {
            ("asynchronous context", ["__enter__", "__exit__"], "context manager protocol. Did you mean to use 'with'?")
        }
        false => (
            "context",
            ["__aenter__", "__aexit__"],
            "asynchronous context manager protocol. Did you mean to use 'async with'?",
        ),
    };
    match lookup(cx, class, special) {
        Some(member) => Ok(member),
        None if others.into_iter().all(|other| lookup(cx, class, other).is_some()) => bail!(
            cx,
            TYPE_ERROR,
            "'{}' object does not support the {kind} manager protocol (missed {special} method) but it supports the {hint}",
            class.name
        ),
        None => bail!(
            cx,
            TYPE_ERROR,
            "'{}' object does not support the {kind} manager protocol (missed {special} method)",
            class.name
        ),
    }
}

fn awaitable_result(cx: &mut Cx, result: &Value, method: &str) -> Result<Value> {
    match generator::awaitable(cx, result)? {
        Some(iterator) => Ok(iterator),
        None => bail!(
            cx,
            TYPE_ERROR,
            "'async with' received an object from {method} that does not implement __await__: {}",
            type_name(cx, result)
        ),
    }
}

fn require_iterable(cx: &mut Cx, items: &Value, what: &str) -> Result<()> {
    let class = type_of(cx, items);
    if class.language == &crate::PYTHON
        && lookup(cx, class, "__iter__").or_else(|| lookup(cx, class, "__getitem__")).is_none()
    {
        bail!(cx, TYPE_ERROR, "{what} after * must be an iterable, not {}", class.name);
    }
    Ok(())
}

/// What a delegate yielded; or unset, with its result kept for `py.delegated_result`.
fn delegated(cx: &mut Cx, step: Result<Resumed>) -> Result<Value> {
    let result = match step {
        Ok(Resumed::Yielded(value)) => return Ok(value),
        Ok(Resumed::Returned(result)) => result,
        Err(raised) => errors::catch(cx, raised, &errors::STOP_ITERATION)
            .and_then(|stop| attribute::get(cx, &stop, &"value".into()))?,
    };
    cx.state::<State>().delegated_result.set(cx, result);
    Ok(Value::UNSET)
}

#[builtins]
impl Extensions {
    #[name("py.ellipsis")]
    fn ellipsis(cx: &mut Cx) -> Value {
        object::ellipsis(cx)
    }

    #[name("py.integer")]
    fn integer(cx: &mut Cx, digits: Str) -> Result<Value> {
        int::from_literal(cx, &digits.lossy())
    }

    #[name("py.imaginary")]
    fn imaginary(cx: &mut Cx, part: f64) -> Value {
        complex::new(cx, 0.0, part)
    }

    #[name("py.slice")]
    #[quick(|cx, parts| if let [start, stop, step] = parts { Some(slice::new(cx, start.clone(), stop.clone(), step.clone())) } else { None })]
    fn slice(cx: &mut Cx, start: Value, stop: Value, step: Value) -> Value {
        slice::new(cx, start, stop, step)
    }

    /// Takes a list, or a tuple for a display of more than two constants.
    #[name("py.set")]
    fn set(cx: &mut Cx, items: &Value) -> Result<Value> {
        if items.as_tuple().is_some() { set::from_constants(cx, items) } else { set::from_iterable(cx, items) }
    }

    #[name("py.tuple")]
    fn tuple(cx: &Cx, items: List) -> Tuple {
        Tuple::new(items.items(cx))
    }

    #[name("py.extend")]
    fn extend(cx: &mut Cx, list: List, items: &Value) -> Result<()> {
        require_iterable(cx, items, "Value")?;
        crate::types::list::extend(cx, &list, items)
    }

    #[name("py.merge")]
    fn merge(cx: &mut Cx, dict: Dict, other: &Value) -> Result<()> {
        if other.as_dict().is_some_and(|other| dict.fill_from(cx, other)) {
            return Ok(());
        }
        let Some(pairs) = mapping::pairs(cx, other)? else {
            bail!(cx, TYPE_ERROR, "'{}' object is not a mapping", type_name(cx, other))
        };
        pairs.into_iter().try_for_each(|(key, value)| mapping::insert(cx, &dict, key, value))
    }

    #[name("py.spread")]
    #[quick(|cx, arguments| quick::containers::as_tuple(cx, arguments.first()?).map(Value::from))]
    fn spread(cx: &mut Cx, items: Value) -> Result<Value> {
        require_iterable(cx, &items, "argument")?;
        if items.as_tuple().is_some() { Ok(items) } else { Ok(Tuple::new(iteration::collect(cx, &items)?).into()) }
    }

    #[name("py.keywords")]
    fn keywords(cx: &mut Cx, source: &Value) -> Result<Dict> {
        let Some(pairs) = mapping::pairs(cx, source)? else {
            bail!(cx, TYPE_ERROR, "argument after ** must be a mapping, not {}", type_name(cx, source))
        };
        let named = Dict::new();
        for (key, value) in pairs {
            let Some(name) = unbox(&key).as_str() else { bail!(cx, TYPE_ERROR, "keywords must be strings") };
            named.set(cx, name, value);
        }
        Ok(named)
    }

    /// Nothing runs between this and the call, so a dict needs no copy.
    #[name("py.last_keywords")]
    #[quick(|cx, arguments| arguments.first()?.as_dict().filter(|it| it.iter(cx).all(|(name, _)| name.as_str().is_some())).map(Value::from))]
    fn last_keywords(cx: &mut Cx, source: &Value) -> Result<Dict> {
        Self::keywords(cx, source)
    }

    /// The function that `super().name` would bind to the method's first argument; null for any other case.
    #[name("py.inherited")]
    #[quick(|cx, arguments| if let [callee, class, first, name] = arguments { Some(Extensions::inherited(cx, callee, class, first, name).into()) } else { None })]
    fn inherited(cx: &mut Cx, callee: &Value, class: &Value, first: &Value, name: &Value) -> Option<Value> {
        crate::types::super_object::plain_method(cx, callee, creole_vm::Type::from_value(class)?, first, name.as_str()?)
    }

    #[name("py.unpack")]
    #[intrinsic(OfLength)]
    #[quick(quick::containers::unpack)]
    fn unpack(cx: &mut Cx, value: Value, count: i64, star: Option<i64>) -> Result<Value> {
        if star.is_none() && value.as_tuple().is_some_and(|items| items.len() == count as usize) {
            return Ok(value);
        }
        Ok(Tuple::new(iteration::unpack(cx, &value, count as usize, star.map(|star| star as usize))?).into())
    }

    #[name("py.contains")]
    #[quick(quick::containers::contains)]
    fn contains(cx: &mut Cx, container: &Value, item: &Value) -> Result<bool> {
        protocol::contains(cx, container, item)
    }

    #[name("py.format")]
    fn format(cx: &mut Cx, value: &Value, conversion: i64, specification: Option<Str>) -> Result<Str> {
        let converted = match conversion as u8 {
            b's' => protocol::text(cx, value)?.into(),
            b'r' => protocol::repr(cx, value)?.into(),
            b'a' => protocol::ascii(cx, value)?.into(),
            _ => value.clone(),
        };
        protocol::format(cx, &converted, &specification.unwrap_or_default())
    }

    /// Unset if the mapping does not have the name.
    #[name("py.lookup")]
    fn lookup(cx: &mut Cx, names: &Value, name: Str) -> Result<Value> {
        let found = match names.as_dict() {
            Some(dict) => dict.get(cx, &name).cloned(),
            None => errors::unless(cx, &errors::KEY_ERROR, |cx| protocol::item(cx, names, &name.into()))?,
        };
        Ok(found.unwrap_or_default())
    }

    #[name("py.delete_name")]
    fn delete_name(cx: &mut Cx, name: Str, names: Option<Value>) -> Result<()> {
        let names = names.unwrap_or_else(|| crate::import::globals(cx).into());
        match errors::unless(cx, &errors::KEY_ERROR, |cx| {
            protocol::set_item(cx, &names, &(&name).into(), Value::UNSET)
        })? {
            Some(()) => Ok(()),
            None => bail!(cx, NAME_ERROR, "name '{name}' is not defined"),
        }
    }

    #[name("py.delete_attribute")]
    fn delete_attribute(cx: &mut Cx, object: &Value, name: Str) -> Result<()> {
        attribute::set(cx, object, &name, Value::UNSET)
    }

    #[name("py.delete_item")]
    fn delete_item(cx: &mut Cx, container: &Value, key: &Value) -> Result<()> {
        protocol::set_item(cx, container, key, Value::UNSET)
    }

    /// Takes a parameter's index and its default in turn.
    #[name("py.defaults")]
    fn defaults(cx: &mut Cx, function: creole_heap::Native<Function>, pairs: &[Value]) {
        let mut defaults = vec![Value::UNSET; function.code.proto.signature.parameters.len()];
        pairs.chunks(2).for_each(|pair| defaults[pair[0].bits() as usize] = pair[1].clone());
        function.defaults.set(cx, defaults);
    }

    /// Hands a variable of a class body to the metaclass, if any function has captured it.
    #[name("py.class_cell")]
    fn class_cell(cx: &mut Cx, variable: &Value, names: &Value, key: &Value) -> Result<()> {
        const HOLDERS_WITHOUT_CAPTURE: u32 = 3;
        let Some(cell) = variable.as_cell().filter(|_| variable.count() > HOLDERS_WITHOUT_CAPTURE) else {
            return Ok(());
        };
        let cell = CELL.make(cx, Variable(cell.clone()));
        protocol::set_item(cx, names, key, cell.into())
    }

    #[name("py.handled")]
    fn handled(cx: &mut Cx) -> Result<Value> {
        cx.handled_exception().ok_or_else(|| crate::raise(cx, &errors::RUNTIME_ERROR, "No active exception to reraise"))
    }

    #[name("py.caused")]
    fn caused(cx: &mut Cx, exception: Value, cause: Value) -> Result<Value> {
        let exception = errors::instance_to_raise(cx, exception, "exceptions")?;
        let cause = if cause.is_null() { cause } else { errors::instance_to_raise(cx, cause, "exception causes")? };
        if let Some(thrown) = exception.payload::<Thrown>() {
            thrown.cause.set(cx, cause);
            thrown.hides_context.set(true);
        }
        Ok(exception)
    }

    #[name("py.assertion")]
    fn assertion(cx: &mut Cx, message: &[Value]) -> Value {
        errors::new_exception(cx, &errors::ASSERTION_ERROR, message)
    }

    #[name("py.exit_method")]
    fn exit_method(cx: &mut Cx, manager: &Value, is_async: bool) -> Result<Value> {
        let (method, class) =
            (context_method(cx, manager, if is_async { "__aexit__" } else { "__exit__" })?, type_of(cx, manager));
        attribute::bind(cx, &method, Some(manager), class)
    }

    #[name("py.enter")]
    fn enter(cx: &mut Cx, manager: &Value, is_async: bool) -> Result<Value> {
        context_method(cx, manager, if is_async { "__aenter__" } else { "__enter__" })
            .and_then(|enter| protocol::call_member(cx, &enter, manager, &[]))
    }

    #[name("py.exit")]
    fn exit(cx: &mut Cx, method: &Value, exception: &Value) -> Result<Value> {
        let arguments = match exception.as_object() {
            Some(_) => [
                type_of(cx, exception).value().clone(),
                exception.clone(),
                exception.payload().and_then(|thrown| crate::types::traceback::of(cx, thrown)).into(),
            ],
            None => [Value::NULL; 3],
        };
        protocol::call(cx, method, &arguments)
    }

    /// A generator that nothing else can resume, and that a loop may therefore resume for it.
    #[name("py.sole_generator")]
    fn sole_generator(iterator: &Value) -> Option<Value> {
        let is_ready = |it: &Generator| it.resting_frame().is_some() && it.code().language == &crate::PYTHON;
        (iterator.count() == 1 && iterator.payload().is_some_and(is_ready)).then(|| iterator.clone())
    }

    /// What a generator expression folds its items into, if the callee is the builtin of that name.
    #[name("py.sink")]
    fn sink(callee: &Value, name: Str) -> Option<Value> {
        use crate::types::{list::LIST, tuple::TUPLE};
        let is_builtin = match creole_vm::Type::from_value(callee) {
            Some(class) => {
                let definition = crate::class::ClassInfo::definition(class)?;
                class.name == name && [&LIST, &TUPLE].into_iter().any(|own| std::ptr::eq(own, definition))
            }
            None => {
                let code = callee.payload::<Function>()?.code;
                code.language == &crate::PYTHON && name == code.builtin?.name
            }
        };
        is_builtin
            .then(|| if name == "sum" || name == "any" || name == "all" { Value::int(0) } else { List::new().into() })
    }

    /// Runs a generator expression that fills a sink, and gives that. Without one, it gives the generator.
    #[name("py.collected")]
    fn collected(cx: &mut Cx, generator: Value, sink: Value) -> Result<Value> {
        if sink.is_null() { Ok(generator) } else { iteration::next(cx, &generator).map(|_| sink) }
    }

    #[name("py.iterator")]
    #[quick(|_, arguments| arguments.first().filter(|it| it.payload::<Generator>().is_some_and(|it| !it.code().proto.flags.asynchronous)).cloned())]
    fn iterator(cx: &mut Cx, source: Value) -> Result<Value> {
        let is_marked = |cx: &mut Cx| {
            let function = cx.guest_frame().map(|frame| frame.function());
            function.as_ref().and_then(Value::payload).is_some_and(|it| {
                crate::types::function::code_object(cx, it).added_flags & crate::types::code::ITERABLE_COROUTINE != 0
            })
        };
        match source.payload::<Generator>() {
            Some(it) if generator::is_coroutine(it) && !is_marked(cx) => {
                bail!(cx, TYPE_ERROR, "cannot 'yield from' a coroutine object in a non-coroutine generator")
            }
            Some(it) if !async_generator::is_made_by(it.code()) => Ok(source),
            _ => iteration::iterator(cx, &source),
        }
    }

    #[name("py.awaitable")]
    fn awaitable(cx: &mut Cx, source: &Value) -> Result<Value> {
        match generator::awaitable(cx, source)? {
            Some(iterator) => Ok(iterator),
            None => bail!(cx, TYPE_ERROR, "'{}' object can't be awaited", type_name(cx, source)),
        }
    }

    #[name("py.entered")]
    fn entered(cx: &mut Cx, result: &Value) -> Result<Value> {
        awaitable_result(cx, result, "__aenter__")
    }

    #[name("py.exited")]
    fn exited(cx: &mut Cx, result: &Value) -> Result<Value> {
        awaitable_result(cx, result, "__aexit__")
    }

    #[name("py.async_yield")]
    fn async_yield(cx: &mut Cx, value: Value) -> Value {
        async_generator::wrap(cx, value)
    }

    #[name("py.send")]
    fn send(cx: &mut Cx, delegate: &Value, value: Value) -> Result<Value> {
        let step = match delegate.as_object().and_then(|object| object.native()) {
            Some(running) => generator::resume(cx, &running, Resumption::Send(value)),
            None if value.is_null() && protocol::foreign(delegate).is_some() => {
                iteration::next(cx, delegate).map(|next| next.map_or(Resumed::Returned(Value::NULL), Resumed::Yielded))
            }
            None if value.is_null() => attribute::call_method(cx, delegate, "__next__", &[]).map(Resumed::Yielded),
            None => attribute::call_method(cx, delegate, "send", &[value]).map(Resumed::Yielded),
        };
        delegated(cx, step)
    }

    #[name("py.throw")]
    fn throw(cx: &mut Cx, delegate: &Value, exception: Value) -> Result<Value> {
        let closes = errors::GENERATOR_EXIT.is_instance(cx, &exception);
        let method = match attribute::find(cx, delegate, &if closes { "close" } else { "throw" }.into()) {
            Err(raised) if closes => {
                crate::report::unraisable(cx, raised, "while closing generator", delegate).map(|()| None)?
            }
            found => found?,
        };
        match method {
            Some(throw) if !closes => {
                let step = protocol::call(cx, &throw, &[exception]).map(Resumed::Yielded);
                return delegated(cx, step);
            }
            close => close.map(|close| protocol::call(cx, &close, &[])).transpose()?,
        };
        Err(cx.raise(exception))
    }

    #[name("py.delegated_result")]
    #[quick(|cx, arguments| Some(Extensions::delegated_result(cx, arguments.first()?)))]
    fn delegated_result(cx: &mut Cx, delegate: &Value) -> Value {
        // A loop leaves the result in the generator.
        let own = Value::from(delegate.payload::<Generator>().and_then(|it| it.result.get(cx).if_set()));
        Some(cx.state::<State>().delegated_result.replace(cx, Value::UNSET)).filter(|it| !it.is_unset()).unwrap_or(own)
    }

    #[name("py.fixed_slice")]
    fn fixed_slice(cx: &mut Cx, parts: Tuple) -> Value {
        slice::new(cx, parts[0].clone(), parts[1].clone(), parts[2].clone())
    }

    #[name("py.async_iterator")]
    fn async_iterator(cx: &mut Cx, source: &Value) -> Result<Value> {
        let Some(iterator) = protocol::call_special(cx, source, "__aiter__", &[])? else {
            bail!(cx, TYPE_ERROR, "'async for' requires an object with __aiter__ method, got {}", type_name(cx, source))
        };
        let class = type_of(cx, &iterator);
        if lookup(cx, class, "__anext__").is_none() {
            bail!(
                cx,
                TYPE_ERROR,
                "'async for' received an object from __aiter__ that does not implement __anext__: {}",
                class.name
            );
        }
        Ok(iterator)
    }

    #[name("py.async_next")]
    fn async_next(cx: &mut Cx, iterator: &Value) -> Result<Value> {
        let step = protocol::call_special(cx, iterator, "__anext__", &[])?.into();
        match generator::awaitable(cx, &step)? {
            Some(awaitable) => Ok(awaitable),
            None => {
                bail!(cx, TYPE_ERROR, "'async for' received an invalid object from __anext__: {}", type_name(cx, &step))
            }
        }
    }

    #[name("py.ends_async_loop")]
    fn ends_async_loop(cx: &mut Cx, exception: &Value) -> bool {
        errors::STOP_ASYNC_ITERATION.is_instance(cx, exception)
    }

    /// Compiled annotations can only give values, from real or from made-up globals.
    #[name("py.check_format")]
    fn check_format(cx: &mut Cx, format: &Value) -> Result<()> {
        if !protocol::holds(cx, creole_bytecode::Comparison::Greater, format, &Value::int(2))? {
            return Ok(());
        }
        Err(errors::raise_made(cx, &errors::NOT_IMPLEMENTED_ERROR, &[]))
    }

    #[name("py.describe")]
    fn describe(cx: &mut Cx, function: creole_heap::Native<Function>, name: Str, value: Value) {
        crate::types::function::rename(cx, &function, &name.lossy(), Some(value));
    }

    #[name("py.setup_annotations")]
    fn setup_annotations(cx: &mut Cx, names: Option<Value>) -> Result<()> {
        let (names, key) = (names.unwrap_or_else(|| crate::import::globals(cx).into()), Str::from("__annotations__"));
        if Self::lookup(cx, &names, key.clone())?.is_unset() {
            protocol::set_item(cx, &names, &key.into(), Dict::new().into())
        } else {
            Ok(())
        }
    }

    #[name("py.typing")]
    fn typing(cx: &mut Cx, function: Str, arguments: &[Value]) -> Result<Value> {
        crate::import::call(cx, "_typing", &function.lossy(), arguments)
    }

    #[name("py.template")]
    fn template(cx: &mut Cx, parts: &[Value]) -> Result<Value> {
        crate::import::call(cx, "_templates", "build", parts)
    }

    #[name("py.display")]
    fn display(cx: &mut Cx, value: Value) -> Result<()> {
        crate::import::call(cx, "sys", "displayhook", &[value]).map(drop)
    }
}
