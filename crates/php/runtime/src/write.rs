//! Writing under a variable or a property, through any number of keys.
//!
//! The walk holds no pointer into an array while guest code runs: it starts again from its root, and a reference or
//! an object on the way becomes the root of a new walk.

use crate::class::{self, Hook, Property};
use crate::convert::{self, foreign, type_name};
use crate::errors::{Level, warn};
use crate::loan::{self, Lender};
use crate::property::{self, Meaning};
use crate::scope;
use crate::{PHP, arrays, callable, member, statics, throw};
use creole_bytecode::{Modifiers, aux};
use creole_heap::{Array, Cell, Dict, Key, KeyRef, Kind, List, Object, Str, Tag, Value};
use creole_vm::{Cx, Request, Result, Type, builtins};

use crate::typed_reference::{self, Place};

/// A key; `None` appends.
type Step<'a> = Option<&'a Value>;

pub(crate) enum Change {
    Assign(Value),
    Append(Str),
    /// Makes the place an alias of a reference.
    Bind(Value),
    /// Makes the place a reference, and gives that.
    Refer,
    /// The same, for a builtin. One that is given an array leaves an array, so a type needs no watching.
    Lend,
    /// Gives a view that is tied to the array in the place, or null.
    Tie,
    Unset,
}

#[derive(Clone, Copy)]
pub(crate) enum Root<'a> {
    Cell(&'a Cell),
    Slot(&'a Object, usize),
    Entry(&'a Dict, &'a Str),
}

impl<'a> Root<'a> {
    fn place(self, cx: &'a mut Cx) -> &'a mut Value {
        match self {
            Self::Cell(cell) => cell.raw_mut(cx),
            Self::Slot(object, slot) => &mut object.slots_mut(cx)[slot],
            Self::Entry(names, name) => {
                names.position_of(cx, name).is_none().then(|| names.set(cx, name, Value::NULL));
                let position = names.position_of(cx, name).expect("the name is there");
                names.place_at(cx, position)
            }
        }
    }
}

/// Where a walk through arrays stopped, after so many keys.
enum Stop {
    /// The place is the cell's.
    Cell(Cell),
    /// The place holds this, which is no array.
    Other(Value),
    /// The next key is neither an integer nor a string, or there is no next integer.
    OddKey,
    /// There is no element to append to.
    Missing(Key),
    Done(Value),
}

fn descend(mut place: &mut Value, keys: &[Step<'_>], change: &mut Option<Change>) -> (usize, Stop) {
    let unsets = matches!(change, Some(Change::Unset));
    for (depth, step) in keys.iter().enumerate() {
        match place.kind() {
            Kind::Array(_) => {}
            Kind::Indirect(cell) => return (depth, Stop::Cell(cell.clone())),
            Kind::Unset | Kind::Null if unsets => return (depth, Stop::Done(Value::NULL)),
            Kind::Unset | Kind::Null => *place = Array::new().into(),
            _ => return (depth, Stop::Other(place.clone())),
        }
        let array = place.as_array_mut().expect("the place holds an array");
        let Some(key) = step.map_or_else(|| array.next_key().map(KeyRef::Int), KeyRef::of) else {
            return (depth, Stop::OddKey);
        };
        if unsets && (depth + 1 == keys.len() || array.position(key).is_none()) {
            array.remove(key);
            return (depth, Stop::Done(Value::NULL));
        } else if step.is_some() && matches!(change, Some(Change::Append(_))) && array.position(key).is_none() {
            return (depth, Stop::Missing(key.to_owned()));
        }
        place = array.entry(key);
    }
    match (place.kind(), &*change) {
        (Kind::Indirect(cell), Some(Change::Assign(_) | Change::Append(_) | Change::Tie))
            if place.tag() != Tag::Tie =>
        {
            return (keys.len(), Stop::Cell(cell.clone()));
        }
        (_, Some(Change::Append(_))) if place.tag() != Tag::Str => return (keys.len(), Stop::Other(place.clone())),
        _ => {}
    }
    let result = match change.take().expect("a change is made once") {
        Change::Assign(value) | Change::Bind(value) => {
            *place = value;
            Value::NULL
        }
        Change::Append(tail) => place.as_str_mut().map(|text| text.append(&tail)).into(),
        Change::Refer | Change::Lend => Value::cell(Tag::Ref, place.make_reference()),
        Change::Tie => place.make_tie().map(|tie| Value::cell(Tag::DictView, tie)).into(),
        Change::Unset => {
            *place = Value::UNSET;
            Value::NULL
        }
    };
    (keys.len(), Stop::Done(result))
}

/// Makes a change under a root. With `aliases`, a foreign container on the way is changed itself, not a copy of it.
pub(crate) fn write(cx: &mut Cx, root: Root<'_>, keys: &[Step<'_>], change: Change, aliases: bool) -> Result<Value> {
    if let Root::Cell(cell) = root
        && cell.is_seal()
        && cell.get(cx).tag() <= Tag::Bool
        && !matches!(change, Change::Unset)
    {
        typed_reference::allow_array(cx, cell)?;
        if !keys.is_empty() {
            loan::prepare_array(cx, cell);
        }
    }
    let (aliases, mut change) = (aliases || matches!(root, Root::Cell(cell) if cell.is_aliasing(cx)), Some(change));
    let (depth, stop) = descend(root.place(cx), keys, &mut change);
    let (stop, change) = match (stop, change) {
        (Stop::Done(result), _) => return Ok(result),
        (Stop::Cell(cell), Some(change)) => return write(cx, Root::Cell(&cell), &keys[depth..], change, aliases),
        (stop, change) => (stop, change.expect("only a finished walk has made its change")),
    };
    let (rest, mut path) = (&keys[depth..], settled(cx, root, &keys[..depth]));
    let (change, result, rest) = match (stop, change) {
        (_, Change::Tie) => return Ok(Value::NULL),
        (Stop::OddKey, change) => {
            let Some(key) = rest[0] else {
                throw!(cx, "Error", "Cannot add element to the array as the next element is already occupied")
            };
            path.push(
                KeyRef::from(&arrays::key_for(cx, key, if let Change::Unset = change { "unset" } else { "access" })?)
                    .into(),
            );
            (change, None, &rest[1..])
        }
        (Stop::Missing(key), Change::Append(tail)) => {
            arrays::undefined_key(cx, &key).map(|()| (Change::Assign(tail.into()), None, rest))?
        }
        (Stop::Other(old), Change::Append(tail)) if rest.is_empty() => {
            (Change::Assign(Str::concat(&convert::to_string(cx, &old)?, &tail).into()), None, rest)
        }
        (Stop::Other(holder), change) if holder.tag() == Tag::Str => {
            let (offset, byte) = string_change(cx, rest, change)?;
            drop(holder);
            return set_byte(cx, root, &path, offset, byte);
        }
        (Stop::Other(holder), change) => match in_other(cx, &holder, rest, change, aliases)? {
            (Some(replacement), result) => (Change::Assign(replacement), Some(result), &[][..]),
            (None, result) => return Ok(result),
        },
        _ => unreachable!("the other stops have been dealt with"),
    };
    let keys: Vec<_> = path.iter().map(Some).chain(rest.iter().copied()).collect();
    write(cx, root, &keys, change, aliases).map(|written| result.unwrap_or(written))
}

/// The keys of a path that has been walked once, with each append replaced by the key that it made.
fn settled(cx: &mut Cx, root: Root<'_>, keys: &[Step<'_>]) -> Vec<Value> {
    let mut holder = &*root.place(cx);
    let settle = |step: &Step<'_>| {
        let key = step
            .cloned()
            .unwrap_or_else(|| holder.as_array().and_then(|array| Some(array.before(usize::MAX)?.1)).into());
        holder = holder.as_array().and_then(|array| array.get(KeyRef::of(&key)?)).unwrap_or(holder);
        key
    };
    keys.iter().map(settle).collect()
}

fn string_change(cx: &mut Cx, keys: &[Step<'_>], change: Change) -> Result<(i64, u8)> {
    let offset = match (keys[0], &change) {
        (None, _) => throw!(cx, "Error", "[] operator not supported for strings"),
        (_, Change::Unset) if keys.len() == 1 => throw!(cx, "Error", "Cannot unset string offsets"),
        (Some(key), _) => arrays::string_offset(cx, key)?,
    };
    let value = match change {
        _ if keys.len() > 1 => throw!(cx, "Error", "Cannot use string offset as an array"),
        Change::Assign(value) => convert::to_string(cx, &value)?,
        Change::Append(_) => throw!(cx, "Error", "Cannot use assign-op operators with string offsets"),
        _ => throw!(cx, "Error", "Cannot create references to/from string offsets"),
    };
    match *value {
        [] => throw!(cx, "Error", "Cannot assign an empty string to a string offset"),
        [byte] => Ok((offset, byte)),
        [byte, ..] => warn(cx, Level::Warning, "Only the first byte will be assigned to the string offset")
            .map(|()| (offset, byte)),
    }
}

/// Changes one byte of the string at the end of a path, in place if nothing shares it.
fn set_byte(cx: &mut Cx, root: Root<'_>, path: &[Value], offset: i64, byte: u8) -> Result<Value> {
    cx.reserve(offset.max(0) as usize, 1)?;
    let place = path.iter().try_fold(root.place(cx), |place, key| place.as_array_mut()?.get_mut(KeyRef::of(key)?));
    let Some(text) = place.and_then(Value::as_str_mut) else { return Ok(Value::NULL) };
    let Ok(at) = usize::try_from(if offset < 0 { offset + text.len() as i64 } else { offset }) else {
        return warn(cx, Level::Warning, format!("Illegal string offset {offset}")).map(|()| Value::NULL);
    };
    text.push(vec![b' '; (at + 1).saturating_sub(text.len())]);
    text.make_mut()[at] = byte;
    Ok(Value::NULL)
}

/// Writes one element of a container that PHP does not copy, or deletes it for an unset value.
pub(crate) fn set_item(cx: &mut Cx, holder: &Value, key: Step<'_>, value: Value) -> Result<()> {
    let Some(language) =
        cx.owner(holder).filter(|owner| *owner != &PHP && !crate::names::is_instance(holder, "ArrayAccess"))
    else {
        arrays::require_array_access(cx, holder)?;
        let (method, count) = if value.is_unset() { ("offsetunset", 1) } else { ("offsetset", 2) };
        return member::call(cx, holder, method, &[key.into(), value][..count]).map(drop);
    };
    let mut key = key.map(|key| language.admit(cx, &PHP, key.clone())).transpose()?;
    match (holder.kind(), key.as_ref().and_then(arrays::plain_key)) {
        (Kind::Tuple(_), _) => throw!(cx, "TypeError", "Cannot change a tuple in place"),
        (Kind::List(_) | Kind::Dict(_), Some(own)) if value.is_unset() && !arrays::has_key(cx, holder, &own) => {
            return Ok(());
        }
        (Kind::Dict(dict), _) if key.is_none() => key = Some(arrays::next_key(cx, dict).into()),
        _ => {}
    }
    if let (Some(list), Some(index)) = (holder.as_list(), key.as_ref().and_then(KeyRef::of)) {
        let length = list.items(cx).len() as i64;
        key = match index {
            KeyRef::Int(index) if index == length && !value.is_unset() => None,
            KeyRef::Int(index) if (0..length).contains(&index) && (!value.is_unset() || index + 1 == length) => {
                Some(index.into())
            }
            _ => throw!(cx, "TypeError", "Cannot change a list in place so that its keys are not 0, 1, 2, …"),
        };
    }
    let value = language.admit(cx, &PHP, value)?;
    language.rules.set_item(cx, holder, key.as_ref(), value)
}

/// Changes what an accessor gave. That has an effect only on a reference or an object.
fn in_accessed(cx: &mut Cx, given: Value, what: String, keys: &[Step<'_>], change: Change) -> Result<Value> {
    if given.tag() != Tag::Ref && given.as_object().is_none() {
        warn(cx, Level::Notice, format!("Indirect modification of overloaded {what} has no effect"))?;
    }
    write(cx, Root::Cell(&Cell::new(given)), keys, change, false)
}

/// What a library's object makes under a key, for a change to go into.
fn made_holder(cx: &mut Cx, object: &Value, key: Value, is_offset: bool, change: &Change) -> Result<Option<Value>> {
    let flags = if matches!(change, Change::Unset) { 0 } else { crate::purpose::HOLDER };
    crate::restore::read_for(cx, object, key, is_offset, flags)
}

fn in_container(cx: &mut Cx, holder: &Value, keys: &[Step<'_>], change: Change, aliases: bool) -> Result<Value> {
    let (key, rest) = (keys[0], &keys[1..]);
    let value = match (rest.is_empty(), change) {
        (true, Change::Assign(value)) => value,
        (true, Change::Unset) => Value::UNSET,
        (true, Change::Append(tail)) => Str::concat(
            &arrays::element(cx, holder, &key.into(), 0).and_then(|old| convert::to_string(cx, &old))?,
            &tail,
        )
        .into(),
        (is_last, change) if cx.owner(holder) == Some(&PHP) => {
            arrays::require_array_access(cx, holder)?;
            let Some(method) = Type::of(holder).and_then(|class| class::method(cx, class, "offsetget")) else {
                return Ok(Value::NULL);
            };
            let place = crate::restore::ask_library(cx, holder, "__element", &[key.into()])?
                .and_then(|it| it.as_array()?.get(0).cloned());
            let given = place
                .or(made_holder(cx, holder, key.into(), true, &change)?)
                .map_or_else(|| callable::call_for_reference(cx, method.function, &[holder.clone(), key.into()]), Ok)?;
            let binds = matches!(change, Change::Bind(_));
            let result = in_accessed(cx, given, format!("element of {}", type_name(holder)), rest, change)?;
            return if is_last && binds {
                throw!(cx, "Error", "Cannot assign by reference to an array dimension of an object")
            } else {
                Ok(result)
            };
        }
        (true, Change::Refer | Change::Lend) => {
            let old = arrays::element(cx, holder, &key.into(), aux::QUIET)?;
            let key = key.cloned().or_else(|| arrays::count(cx, holder).map(Value::from)).into();
            return Ok(Value::cell(Tag::Ref, loan::of(cx, Lender::Item(holder.clone(), key), old)));
        }
        (_, change) => {
            let old =
                arrays::element(cx, holder, &key.into(), if holder.as_object().is_none() { aux::QUIET } else { 0 })?;
            let inner = Cell::new(old.clone());
            let result = write(cx, Root::Cell(&inner), rest, change, aliases || holder.as_object().is_some())?;
            let new = inner.get(cx).clone();
            return if new.is(&old) { Ok(result) } else { set_item(cx, holder, key, new).map(|()| result) };
        }
    };
    set_item(cx, holder, key, value).map(|()| Value::NULL)
}

/// Writes under what is not an array. Gives what must replace it, if anything, and the change's result.
fn in_other(
    cx: &mut Cx,
    holder: &Value,
    keys: &[Step<'_>],
    change: Change,
    aliases: bool,
) -> Result<(Option<Value>, Value)> {
    // Only the place and the walk hold such a list, so changing it is the same as changing a copy.
    let is_private = holder.as_list().is_some_and(|list| {
        let is_within = |key: &Value| key.as_int().is_some_and(|index| index as usize <= list.items(cx).len());
        holder.count() == 2 && keys[0].is_none_or(is_within) && matches!(change, Change::Assign(_))
    });
    match holder.kind() {
        Kind::Bool(false) => warn(cx, Level::Deprecated, "Automatic conversion of false to array is deprecated")?,
        Kind::Bytes(text) => {
            let copy = Cell::new(text.into());
            return write(cx, Root::Cell(&copy), keys, change, false)
                .map(|result| (Some(copy.get(cx).clone()), result));
        }
        Kind::DictView(tie) if aliases => {
            return write(cx, Root::Cell(tie), keys, change, false).map(|result| (None, result));
        }
        _ if convert::is_object(holder) || (arrays::is_array(holder) && (aliases || is_private)) => {
            return in_container(cx, holder, keys, change, aliases).map(|result| (None, result));
        }
        _ if arrays::is_array(holder) => {}
        _ if matches!(change, Change::Unset) => throw!(cx, "Error", "Cannot unset offset in a non-array variable"),
        _ => throw!(cx, "Error", "Cannot use a scalar value as an array"),
    }
    let (stays, copy) = (
        holder.as_bool().is_some() && matches!(change, Change::Unset),
        Cell::new(arrays::as_array(cx, holder)?.unwrap_or_default().into()),
    );
    let (result, written) = (write(cx, Root::Cell(&copy), keys, change, false)?, copy.get(cx).clone());
    let plain = written.as_array().filter(|array| array.is_list() && array.values().all(|it| !it.tag().is_indirect()));
    if let (Some(language), Some(array)) = (cx.keeper(holder).filter(|_| holder.tag() == Tag::List), plain) {
        let items = array.values().map(|item| language.admit(cx, &PHP, item.clone())).collect::<Result<List>>()?;
        return Ok((Some(items.into()), result));
    }
    Ok(((!stays).then_some(written), result))
}

fn in_declared(
    cx: &mut Cx,
    request: Request<'_>,
    property: &'static Property,
    root: Root<'_>,
    keys: &[Step<'_>],
    mut change: Change,
) -> Result<Value> {
    let current = root.place(cx).clone().resolve(cx).tag();
    if current == Tag::Unset && matches!(change, Change::Unset) {
        return Ok(Value::NULL);
    }
    let is_lent = current == Tag::Array && matches!(change, Change::Lend);
    if matches!(change, Change::Lend) {
        change = Change::Refer;
    }
    let is_shared = keys.is_empty() && !is_lent && matches!(change, Change::Refer | Change::Bind(_));
    if matches!(change, Change::Tie) {
        property::mark_tied(cx, property);
    }
    if current != Tag::Object || (keys.is_empty() && !matches!(change, Change::Refer)) {
        if property.modifiers.has(Modifiers::READONLY) {
            throw!(cx, "Error", "Cannot indirectly modify readonly property {}", property.label());
        }
        property::require_writer(cx, property, request.scope, "indirectly modify")?;
    } else if keys.is_empty() && property.set_visibility() != Modifiers::PUBLIC {
        return Ok(Value::cell(Tag::Ref, Cell::new(root.place(cx).clone().resolve(cx).clone())));
    }
    match (property.constraint, keys.is_empty(), &mut change) {
        (Some(_), true, Change::Bind(reference)) => typed_reference::admit(cx, property, reference)?,
        (Some(hint), true, Change::Refer) if current == Tag::Unset && !hint.tags.has(Tag::Null) => {
            throw!(cx, "Error", "Cannot access uninitialized non-nullable property {} by reference", property.label());
        }
        (Some(hint), false, change)
            if current <= Tag::Bool && !hint.tags.has(Tag::Array) && !matches!(change, Change::Unset) =>
        {
            throw!(
                cx,
                "TypeError",
                "Cannot auto-initialize an array inside property {} of type {}",
                property.label(),
                hint.spelling
            );
        }
        _ => {}
    }
    let result = write(cx, root, keys, change, false)?;
    match root {
        _ if !is_shared || property.constraint.is_none() => {}
        Root::Slot(object, slot) => {
            typed_reference::hold(cx, Place::Slot(creole_heap::Weak::new(object), slot), property)
        }
        Root::Cell(cell) => typed_reference::hold(cx, Place::Static(cell.clone()), property),
        Root::Entry(..) => {}
    }
    Ok(result)
}

fn in_instance(cx: &mut Cx, request: Request<'_>, object: &Object, keys: &[Step<'_>], change: Change) -> Result<Value> {
    if let Some(real) = crate::lazy::redirect(cx, request, object, crate::lazy::Access::Read)? {
        return in_member(cx, Request { receiver: &real, ..request }, keys, change);
    }
    let (class, name, meant) = (Type::of_object(object), request.name, property::meaning(cx, request, object)?);
    let (binds, what) = (keys.is_empty() && matches!(change, Change::Bind(_)), || format!("{}::${name}", class.name));
    let is_present = match meant {
        Meaning::Slot(it, _) if it.is_hooked() && !property::is_in_hook(cx, it, object) => {
            let given = it.hook(Hook::Get).filter(|_| !matches!(change, Change::Tie));
            return match given
                .map(|hook| callable::call_for_reference(cx, hook.function, &[object.into()]))
                .transpose()?
            {
                _ if matches!(change, Change::Tie) => Ok(Value::NULL),
                _ if binds => throw!(cx, "Error", "Cannot assign by reference to overloaded object"),
                Some(given) if given.tag() == Tag::Ref || given.as_object().is_some() => {
                    in_accessed(cx, given, what(), keys, change)
                }
                None if let Some(held) = member::read(cx, request)?.as_object() => {
                    in_accessed(cx, held.into(), what(), keys, change)
                }
                _ => throw!(cx, "Error", "Indirect modification of {} is not allowed", what()),
            };
        }
        Meaning::Slot(it, _) if matches!(change, Change::Tie) && it.set_visibility() != Modifiers::PUBLIC => {
            return Ok(Value::NULL);
        }
        Meaning::Slot(property, slot) => !property::was_unset(cx, object, property, slot),
        Meaning::Hidden(_) => false,
        Meaning::Dynamic => object.attribute(cx, name).is_some(),
    };
    match meant {
        _ if !is_present && matches!(change, Change::Tie) => Ok(Value::NULL),
        _ if !is_present
            && !binds
            && let Some(made) = made_holder(cx, request.receiver, name.into(), false, &change)? =>
        {
            in_accessed(cx, made, format!("property {}", what()), keys, change)
        }
        _ if !is_present && let Some(given) = property::magic(cx, request, "__get", None)? => {
            let result = in_accessed(cx, given, format!("property {}", what()), keys, change)?;
            if binds { throw!(cx, "Error", "Cannot assign by reference to overloaded object") } else { Ok(result) }
        }
        Meaning::Slot(property, slot) => in_declared(cx, request, property, Root::Slot(object, slot), keys, change),
        Meaning::Hidden(property) => property::hidden(cx, class, property),
        Meaning::Dynamic if !is_present && matches!(change, Change::Unset) => Ok(Value::NULL),
        Meaning::Dynamic => {
            (!is_present).then(|| property::allow_dynamic(cx, class, name)).transpose()?;
            let names = object.spill(cx);
            write(cx, Root::Entry(&names, name), keys, change, false)
        }
    }
}

pub(crate) fn in_member(cx: &mut Cx, request: Request<'_>, keys: &[Step<'_>], change: Change) -> Result<Value> {
    let holder = request.receiver;
    let is_declared = scope::class_of(holder)
        .is_some_and(|class| property::declared(cx, class, request.name, request.scope).is_some());
    let language = foreign(holder).filter(|_| !is_declared);
    match (keys.is_empty(), change, holder.as_object().filter(|_| convert::is_object(holder))) {
        (true, Change::Assign(value), _) => member::write(cx, request, value).map(|()| Value::NULL),
        (true, Change::Append(tail), _) => {
            let old = member::read(cx, Request { flags: request.flags | aux::UPDATE, ..request })?;
            let joined = Str::concat(&convert::to_string(cx, &old)?, &tail);
            member::write(cx, request, joined.into()).map(|()| Value::NULL)
        }
        (true, Change::Unset, _) => cx.store_member(request, Value::UNSET).map(|_| Value::NULL),
        (_, Change::Unset, None) => Ok(Value::NULL),
        (.., None) => {
            throw!(cx, "Error", "Attempt to modify property \"{}\" on {}", request.name, convert::value_name(holder))
        }
        (_, Change::Tie, _) if language.is_some() => Ok(Value::NULL),
        (true, Change::Refer | Change::Lend, _) if language.is_some() => {
            let old = member::read(cx, Request { flags: request.flags | aux::QUIET, ..request })?;
            Ok(Value::cell(Tag::Ref, loan::of(cx, Lender::Member(holder.clone(), request.name.clone()), old)))
        }
        (_, change, _) if language.is_some() => {
            let inner = Cell::aliasing(member::read(cx, request)?);
            let result = write(cx, Root::Cell(&inner), keys, change, true)?;
            let written = Some(inner.get(cx).clone()).filter(|written| written.tag() == Tag::Array);
            written.map_or(Ok(()), |array| member::write(cx, request, array)).map(|()| result)
        }
        (_, change, _) if let Some(class) = Type::from_value(holder) => {
            let property = statics::require(cx, request, class)?;
            property.cell(cx).and_then(|cell| in_declared(cx, request, property, Root::Cell(cell), keys, change))
        }
        (_, change, Some(object)) => in_instance(cx, request, object, keys, change),
    }
}

fn in_foreign_variable(cx: &mut Cx, variable: &Cell, keys: &[Step<'_>], change: Change) -> Result<Value> {
    match (keys.is_empty(), &change) {
        (true, Change::Refer | Change::Lend) if let Some(reference) = loan::of_variable(cx, variable) => {
            return Ok(Value::cell(Tag::Ref, reference));
        }
        (true, _) | (_, Change::Unset | Change::Tie) => {}
        _ if matches!(variable.get(cx).tag(), Tag::Unset | Tag::Null) => *variable.get_mut(cx) = loan::empty_view(),
        _ => {}
    }
    write(cx, Root::Cell(variable), keys, change, true)
}

#[builtins]
impl Extensions {
    /// The plan has a letter for the root, one for each key, and one for the change.
    #[name("php.write")]
    fn write(cx: &mut Cx, root: &Value, plan: Str, operands: &[Value]) -> Result<Value> {
        let (Some(root), [kind, steps @ .., action]) = (root.as_cell(), &plan[..]) else {
            unreachable!("the compiler makes the plan")
        };
        let mut operands = operands.iter();
        let name = matches!(kind, b'p' | b's')
            .then(|| operands.next())
            .flatten()
            .map(|name| convert::to_string(cx, name))
            .transpose()?;
        let keys: smallvec::SmallVec<[_; 4]> =
            steps.iter().map(|&step| (step == b'e').then(|| operands.next()).flatten()).collect();
        let value = operands.next();
        let change = match (action, value) {
            (b'=', Some(value)) => Change::Assign(value.resolve(cx).clone()),
            (b'&', Some(reference)) => Change::Bind(reference.clone()),
            (b'.', Some(value)) => {
                Change::Append(convert::to_string(cx, value).and_then(|tail| cx.reserve(tail.len(), 1).map(|()| tail))?)
            }
            (b'r', _) => Change::Refer,
            (b'p', Some(callee))
                if callee.payload::<creole_vm::Function>().is_some_and(|it| it.code.builtin.is_some()) =>
            {
                Change::Lend
            }
            (b'p', _) => Change::Refer,
            (b't', _) => Change::Tie,
            _ => Change::Unset,
        };
        let result = match name {
            Some(name) => {
                let holder = root.get(cx).clone();
                in_member(
                    cx,
                    member::request(cx, &holder, &name, if *kind == b's' { aux::SHARED } else { 0 }),
                    &keys,
                    change,
                )
            }
            None if *kind == b'o' => in_foreign_variable(cx, root, &keys, change),
            None => write(cx, Root::Cell(root), &keys, change, false),
        }?;
        Ok(if *action == b't' && result.is_null() { value.into() } else { result })
    }
}
