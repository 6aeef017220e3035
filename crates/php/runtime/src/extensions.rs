//! The extension ops that compiled PHP uses.

use crate::convert::{self, string_of, type_name};
use crate::state::session;
use crate::{State, arrays, callable, class, compose, errors, iteration, member, names, throw};
use creole_bytecode::Modifiers;
use creole_heap::{Array, Dict, KeyRef, Object, Str, Tag, Tuple, Value};
use creole_vm::{Cx, Linked, Request, Result, Type, builtins};

/// The levels that `@` does not silence.
const FATAL_LEVELS: i64 = 4437;

fn running_unit(cx: &Cx) -> &'static Linked {
    cx.guest_frame().expect("compiled code is running").code().unit()
}

fn scope(cx: &mut Cx, keyword: &str) -> Result<&'static Type> {
    match class::current_scope(cx) {
        Some(scope) => Ok(scope),
        None => throw!(cx, "Error", "Cannot access \"{keyword}\" when no class scope is active"),
    }
}

/// Adds an iterable's elements as `...` does: integer keys are renumbered, and string keys kept.
fn unpack_into(cx: &mut Cx, array: &mut Array, items: &Value) -> Result<()> {
    if !iteration::is_iterable(cx, items) {
        throw!(cx, "Error", "Only arrays and Traversables can be unpacked, {} given", convert::value_name(items));
    }
    iteration::for_each(cx, items, |_, key, value| {
        match KeyRef::of(&key) {
            Some(key @ KeyRef::Str(_)) => array.insert(key, value),
            _ => _ = array.push(value),
        }
        Ok(())
    })
}

#[builtins]
impl Extensions {
    #[name("php.echo")]
    fn echo(cx: &mut Cx, value: &Value) -> Result<()> {
        convert::to_string(cx, value).and_then(|text| cx.print(text))
    }

    #[name("php.exit")]
    fn exit(cx: &mut Cx, status: Option<Value>) -> Result<()> {
        status.as_ref().and_then(string_of).map(|text| cx.print(text)).transpose()?;
        Err(cx.exit(status.and_then(|status| status.as_int()).unwrap_or(0) as i32))
    }

    #[name("php.variable")]
    fn variable(cx: &mut Cx, table: Option<Dict>, name: &Value) -> Result<Value> {
        let (name, table) =
            (convert::to_string(cx, name)?, table.unwrap_or_else(|| cx.state::<State>().globals.clone()));
        Ok(Value::cell(Tag::Var, names::variable(cx, &table, &name)))
    }

    /// Puts a variable's own cell in a table.
    #[name("php.adopt")]
    fn adopt(cx: &mut Cx, variable: Value, table: Dict, name: Str) {
        table.add(cx, name.hash_code(), name.into(), variable);
    }

    #[name("php.globals")]
    fn globals(cx: &mut Cx) -> Array {
        let (mut array, globals) = (Array::new(), &cx.state::<State>().globals);
        globals
            .iter(cx)
            .filter_map(|(name, value)| Some((KeyRef::of(name)?, value.if_set()?)))
            .for_each(|(name, value)| array.insert(name, value));
        array
    }

    #[name("php.variadic")]
    fn variadic(cx: &mut Cx, named: Dict, positional: Tuple) -> Array {
        let mut all: Array = positional.iter().collect();
        named
            .iter(cx)
            .filter_map(|(name, value)| Some((KeyRef::of(name)?, value)))
            .for_each(|(name, value)| all.insert(name, value));
        all
    }

    #[name("php.declare")]
    fn declare(cx: &mut Cx, space: Str, name: Str, value: Value) -> Result<()> {
        let space =
            [names::FUNCTIONS, names::CLASSES].into_iter().find(|known| space == *known).unwrap_or(names::CONSTANTS);
        Type::from_value(&value).map(|class| class.foreign_name.replace(Some(name.to_string())));
        names::declare(cx, space, &name, value).map(drop)
    }

    /// Declares a class; `early` only if its relatives are declared already.
    #[name("php.declare_class")]
    fn declare_class(cx: &mut Cx, index: i64, early: bool) -> Result<()> {
        let Some(class) = compose::class_of(cx, running_unit(cx), index as usize, early)? else { return Ok(()) };
        if early || !names::declared(cx, names::CLASSES, &class.name).is_some_and(|known| known.is(class.value())) {
            names::declare(cx, names::CLASSES, &class.name, class.value().clone())?;
        }
        Ok(())
    }

    #[name("php.compose")]
    fn compose(cx: &mut Cx, index: i64) -> Result<Option<Value>> {
        Ok(compose::class_of(cx, running_unit(cx), index as usize, false)?.map(|class| class.value().clone()))
    }

    #[name("php.self")]
    fn own_class(cx: &mut Cx) -> Result<Value> {
        Ok(scope(cx, "self")?.value().clone())
    }

    #[name("php.parent")]
    fn parent_class(cx: &mut Cx) -> Result<Value> {
        match class::parent(scope(cx, "parent")?) {
            Some(parent) => Ok(parent.value().clone()),
            None => throw!(cx, "Error", "Cannot access \"parent\" when current class scope has no parent"),
        }
    }

    #[name("php.static")]
    fn called_class(cx: &mut Cx, receiver: &Value) -> Result<Value> {
        Ok(Type::from_value(receiver).or(Type::of(receiver)).map_or_else(|| scope(cx, "static"), Ok)?.value().clone())
    }

    #[name("php.class_of")]
    fn class_of(cx: &mut Cx, value: &Value, quiet: bool) -> Result<Option<Value>> {
        let class = match (Type::from_value(value).or(Type::of(value)), string_of(value)) {
            (_, Some(name)) if quiet => return Ok(names::declared(cx, names::CLASSES, name)),
            (_, Some(name)) => names::find_class(cx, name)?
                .ok_or_else(|| errors::throw_error(cx, "Error", format!("Class \"{name}\" not found")))?,
            (Some(class), _) => class,
            _ => throw!(cx, "Error", "Class name must be a valid object or a string"),
        };
        Ok(Some(class.value().clone()))
    }

    #[name("php.class_name")]
    fn class_name(class: &Value) -> Option<String> {
        Type::from_value(class).map(class::name)
    }

    #[name("php.member")]
    fn member(cx: &mut Cx, holder: &Value, name: &Value, flags: i64) -> Result<Value> {
        convert::to_string(cx, name).and_then(|name| member::get(cx, holder, &name, flags as u32))
    }

    #[name("php.method_named")]
    fn method_named(cx: &mut Cx, holder: &Value, name: &Value) -> Result<Value> {
        let Some(name) = string_of(name) else { throw!(cx, "Error", "Method name must be a string") };
        let request = Request { for_call: true, ..member::request(cx, holder, name, 0) };
        callable::method(cx, holder, name)?.map_or_else(|| member::missing(cx, request), Ok)
    }

    #[name("php.closure")]
    fn closure(cx: &mut Cx, callee: Value, receiver: Option<Object>) -> Result<Value> {
        match receiver {
            Some(receiver) => Ok(callable::bind(cx, callee, receiver.into())),
            None => callable::require(cx, &callee),
        }
    }

    #[name("php.read_append")]
    fn read_append(cx: &mut Cx, _container: &Value) -> Result<()> {
        throw!(cx, "Error", "Cannot use [] for reading")
    }

    #[name("php.spread")]
    fn spread(cx: &mut Cx, items: &Value) -> Result<Array> {
        Self::unpack_into(cx, Array::new(), items)
    }

    #[name("php.unpack_into")]
    fn unpack_into(cx: &mut Cx, mut array: Array, items: &Value) -> Result<Array> {
        unpack_into(cx, &mut array, items).map(|()| array)
    }

    /// The position after another in the array that a loop by reference goes through.
    #[name("php.next_position")]
    fn next_position(array: &Value, previous: i64) -> Option<usize> {
        Some(array.as_array()?.at((previous + 1) as usize)?.0)
    }

    #[name("php.key_at")]
    fn key_at(array: Array, position: i64) -> Option<Value> {
        array.at(position as usize).map(|(_, key, _)| key.into())
    }

    #[name("php.xor")]
    fn xor(cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
        Ok(convert::to_bool(cx, left)? != convert::to_bool(cx, right)?)
    }

    #[name("php.to_int")]
    fn to_int(cx: &mut Cx, value: &Value) -> Result<i64> {
        convert::to_int(cx, value)
    }

    #[name("php.to_float")]
    fn to_float(cx: &mut Cx, value: &Value) -> Result<f64> {
        convert::to_float(cx, value)
    }

    #[name("php.to_array")]
    fn to_array(cx: &mut Cx, value: &Value) -> Result<Array> {
        arrays::to_array(cx, value)
    }

    #[name("php.to_object")]
    pub fn to_object(cx: &mut Cx, value: &Value) -> Result<Object> {
        if let Some(object) = value.as_object() {
            return Ok(object.clone());
        }
        let object = class::new_std_class(cx);
        match arrays::as_array(cx, value)? {
            Some(array) => array.iter().try_for_each(|(key, element)| {
                convert::to_string(cx, &key.into()).map(|name| object.spill(cx).set(cx, name, element.clone()))
            })?,
            None if value.is_null() => {}
            None => object.set_attribute(cx, &"scalar".into(), value.clone()),
        }
        Ok(object)
    }

    #[name("php.clone")]
    fn clone_object(cx: &mut Cx, value: &Value) -> Result<Value> {
        let Some(original) = value.as_object() else {
            throw!(
                cx,
                "TypeError",
                "clone(): Argument #1 ($object) must be of type object, {} given",
                convert::value_name(value)
            )
        };
        let class = Type::of_object(original);
        match class.shape.plan().payload {
            _ if callable::is_closure(value) => return Ok(value.clone()),
            payload
                if !payload.is::<()>()
                    || class.language != &crate::PHP
                    || class::modifiers(class).has(Modifiers::ENUM) =>
            {
                throw!(cx, "Error", "Trying to clone an uncloneable object of class {}", type_name(value))
            }
            _ => {}
        }
        let copy = Object::new(class.shape);
        let is_shared = |slot: &Value| slot.tag() == Tag::Ref && slot.count() > 1;
        let slots: Vec<_> = original
            .slots(cx)
            .iter()
            .map(|slot| if is_shared(slot) { slot } else { slot.resolve(cx) }.clone())
            .collect();
        copy.slots_mut(cx).iter_mut().zip(slots).for_each(|(slot, value)| *slot = value);
        original.spilled(cx).map(|names| names.copy(cx)).into_iter().for_each(|names| copy.set_attributes(cx, names));
        let copy = Value::from(copy);
        member::call_if_defined(cx, &copy, "__clone", &[]).map(|_| copy)
    }

    #[name("php.unmatched")]
    fn unmatched(cx: &mut Cx, subject: &Value) -> Result<()> {
        let shown = match string_of(subject) {
            Some(text) => format!("'{text}'"),
            None if subject.is_null() => "NULL".into(),
            None if subject.tag().is_counted() => format!("of type {}", type_name(subject)),
            None => format!("{subject:?}"),
        };
        throw!(cx, "UnhandledMatchError", "Unhandled match case {shown}")
    }

    /// Starts `@`, and gives what its end must restore.
    #[name("php.silence")]
    fn silence(cx: &mut Cx) -> i64 {
        let before = session(cx).unreported;
        session(cx).unreported |= !FATAL_LEVELS;
        before
    }

    #[name("php.unsilence")]
    fn unsilence(cx: &mut Cx, before: i64) {
        session(cx).unreported = before;
    }
}
