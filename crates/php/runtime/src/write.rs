//! Writing under a variable or a property, through any number of keys.
//!
//! The walk holds no pointer into an array while guest code runs: a reference or an object on the way becomes the
//! root of a new walk.

use crate::arrays::{self, plain_key};
use crate::class::{Property, Storage, is_visible};
use crate::convert::{self, foreign, type_name};
use crate::errors::{Level, warn};
use crate::{PHP, member, throw};
use creole_bytecode::aux;
use creole_heap::{Array, Cell, Key, KeyRef, Kind, Object, Str, Tag, Value};
use creole_vm::{Cx, Result, Type, builtins};

/// A key; `None` appends.
type Step<'a> = Option<&'a Value>;

pub(crate) enum Change {
    Assign(Value),
    Append(Str),
    /// Makes the place an alias of a reference.
    Bind(Value),
    /// Makes the place a reference, and gives that.
    Refer,
    Unset,
}

/// Where a walk through arrays stopped, after so many keys.
enum Stop {
    /// The place is the cell's.
    Cell(Cell),
    /// The place holds this, which is no array.
    Other(Value),
    Done(Value),
}

/// Changes a place that holds no reference, or rebinds one that does.
fn change_place(place: &mut Value, change: Change) -> Value {
    match change {
        Change::Assign(value) | Change::Bind(value) => *place = value,
        Change::Append(tail) => place.as_str_mut().into_iter().for_each(|text| text.append(&tail)),
        Change::Refer => return Value::cell(Tag::Ref, place.make_reference()),
        Change::Unset => *place = Value::UNSET,
    }
    Value::NULL
}

fn descend(mut place: &mut Value, keys: &[Step<'_>], change: &mut Option<Change>) -> (usize, Stop) {
    let unsets = matches!(change, Some(Change::Unset));
    for (depth, step) in keys.iter().enumerate() {
        match (place.kind(), step.map(plain_key)) {
            (Kind::Indirect(cell), _) => return (depth, Stop::Cell(cell.clone())),
            (Kind::Unset | Kind::Null, _) if unsets => return (depth, Stop::Done(Value::NULL)),
            (Kind::Unset | Kind::Null, _) => *place = Array::new().into(),
            _ => {}
        }
        let key = step.map_or_else(|| place.as_array()?.next_key().map(Key::Int), plain_key);
        let (true, Some(key)) = (place.tag() == Tag::Array, key) else { return (depth, Stop::Other(place.clone())) };
        let array = place.as_array_mut().expect("the place holds an array");
        if unsets && (depth + 1 == keys.len() || array.position(&key).is_none()) {
            array.remove(&key);
            return (depth, Stop::Done(Value::NULL));
        }
        place = array.entry(&key);
    }
    let stop = match (place.kind(), &*change) {
        (Kind::Indirect(cell), Some(Change::Assign(_) | Change::Append(_))) if place.tag() != Tag::Tie => {
            Stop::Cell(cell.clone())
        }
        (_, Some(Change::Append(_))) if place.tag() != Tag::Str => Stop::Other(place.clone()),
        _ => Stop::Done(change_place(place, change.take().expect("a change is made once"))),
    };
    (keys.len(), stop)
}

/// Makes a change under a cell. With `aliases`, a foreign container on the way is changed itself, not a copy of it.
pub(crate) fn write(cx: &mut Cx, root: &Cell, keys: &[Step<'_>], change: Change, aliases: bool) -> Result<Value> {
    let (aliases, mut change) = (aliases || root.is_aliasing(cx), Some(change));
    let (depth, stop) = descend(root.raw_mut(cx), keys, &mut change);
    let (before, rest) = keys.split_at(depth);
    match (stop, change) {
        (Stop::Done(result), _) => Ok(result),
        (Stop::Cell(cell), Some(change)) => write(cx, &cell, rest, change, aliases),
        (Stop::Other(old), Some(Change::Append(tail))) if rest.is_empty() => {
            let joined = Str::concat(&convert::to_string(cx, &old)?, &tail);
            write(
                cx,
                root,
                &settled(cx, root, before).iter().map(Some).collect::<Vec<_>>(),
                Change::Assign(joined.into()),
                aliases,
            )
        }
        (Stop::Other(holder), Some(change)) => match in_other(cx, &holder, rest, change, aliases)? {
            (Some(replacement), result) => write(cx, root, before, Change::Assign(replacement), false).map(|_| result),
            (None, result) => Ok(result),
        },
        (_, None) => unreachable!("only a finished walk has made its change"),
    }
}

/// The keys of a path that has been walked once, with each append replaced by the key that it made.
fn settled(cx: &Cx, root: &Cell, keys: &[Step<'_>]) -> Vec<Value> {
    let mut holder = root.get(cx);
    let settle = |step: &Step<'_>| {
        let key = step
            .cloned()
            .unwrap_or_else(|| holder.as_array().and_then(|array| Some(array.before(usize::MAX)?.1)).into());
        holder = holder
            .as_array()
            .and_then(|array| array.get(&plain_key(&key)?))
            .map_or(holder, |element| element.resolve(cx));
        key
    };
    keys.iter().map(settle).collect()
}

fn in_string(cx: &mut Cx, text: &Str, keys: &[Step<'_>], change: Change) -> Result<Value> {
    let (offset, value) = match (keys, change) {
        ([None, ..], _) => throw!(cx, "Error", "[] operator not supported for strings"),
        ([Some(key)], Change::Assign(value)) => (arrays::string_offset(cx, key)?, convert::to_string(cx, &value)?),
        (_, Change::Unset) => throw!(cx, "Error", "Cannot unset string offsets"),
        ([_], Change::Append(_)) => throw!(cx, "Error", "Cannot use assign-op operators with string offsets"),
        _ => throw!(cx, "Error", "Cannot use string offset as an array"),
    };
    let Ok(at) = usize::try_from(if offset < 0 { offset + text.len() as i64 } else { offset }) else {
        return warn(cx, Level::Warning, format!("Illegal string offset {offset}")).map(|()| text.into());
    };
    match *value {
        [] => throw!(cx, "Error", "Cannot assign an empty string to a string offset"),
        [_] => cx.reserve(at, 1)?,
        _ => warn(cx, Level::Warning, "Only the first byte will be assigned to the string offset")?,
    }
    let mut bytes = text.to_vec();
    bytes.resize(bytes.len().max(at + 1), b' ');
    bytes[at] = value[0];
    Ok(Str::from(bytes).into())
}

/// Writes one element of a container that PHP does not copy, or deletes it for an unset value.
pub(crate) fn set_item(cx: &mut Cx, holder: &Value, key: Step<'_>, value: Value) -> Result<()> {
    let Some(language) = cx.owner(holder).filter(|owner| *owner != &PHP) else {
        arrays::require_array_access(cx, holder)?;
        let (method, count) = if value.is_unset() { ("offsetunset", 1) } else { ("offsetset", 2) };
        return member::call(cx, holder, method, &[key.into(), value][..count]).map(drop);
    };
    let mut key = key.map(|key| language.admit(cx, &PHP, key.clone())).transpose()?;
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

/// Writes under what is not an array. Gives what must replace it, if anything, and the change's result.
fn in_other(
    cx: &mut Cx,
    holder: &Value,
    keys: &[Step<'_>],
    change: Change,
    aliases: bool,
) -> Result<(Option<Value>, Value)> {
    match (holder.kind(), keys[0]) {
        (Kind::Str(text) | Kind::Bytes(text), _) => return Ok((Some(in_string(cx, text, keys, change)?), Value::NULL)),
        (Kind::Array(_), Some(key)) => {
            throw!(cx, "TypeError", "Cannot access offset of type {} on array", type_name(key))
        }
        (Kind::Array(_), None) => {
            throw!(cx, "Error", "Cannot add element to the array as the next element is already occupied")
        }
        (Kind::Bool(true) | Kind::Int(_) | Kind::Float(_), _) => {
            throw!(cx, "Error", "Cannot use a scalar value as an array")
        }
        (Kind::Bool(false), _) => warn(cx, Level::Deprecated, "Automatic conversion of false to array is deprecated")?,
        _ if !aliases && holder.as_object().is_none() => {}
        (_, key) => {
            let read = |cx: &mut Cx| arrays::element(cx, holder, &key.into(), 0);
            let value = match (keys.len(), change) {
                (1, Change::Assign(value)) => value,
                (1, Change::Unset) => Value::UNSET,
                (1, Change::Append(tail)) => {
                    Str::concat(&read(cx).and_then(|old| convert::to_string(cx, &old))?, &tail).into()
                }
                (_, change) => {
                    let (inner, aliases) = (Cell::new(read(cx)?), aliases || foreign(holder).is_some());
                    return Ok((None, write(cx, &inner, &keys[1..], change, aliases)?));
                }
            };
            return set_item(cx, holder, key, value).map(|()| (None, Value::NULL));
        }
    }
    let copy = Cell::new(arrays::as_array(cx, holder)?.unwrap_or_default().into());
    let result = write(cx, &copy, keys, change, false)?;
    let written = copy.get(cx).clone();
    Ok((Some(written), result))
}

/// Makes a change in a slot or under it, by way of a cell that stands in for the slot meanwhile.
fn in_slot(
    cx: &mut Cx,
    object: &Object,
    name: &Str,
    slot: Option<usize>,
    keys: &[Step<'_>],
    change: Change,
) -> Result<Value> {
    fn find<'a>(
        cx: &'a mut Cx,
        object: &'a Object,
        names: Option<&'a creole_heap::Dict>,
        name: &Str,
        slot: Option<usize>,
    ) -> Option<&'a mut Value> {
        match names {
            Some(names) => names.position_of(cx, name).map(|position| names.place_at(cx, position)),
            None => object.slots_mut(cx).get_mut(slot?),
        }
    }
    let names = slot.is_none().then(|| object.spill(cx));
    let Some(place) = find(cx, object, names.as_ref(), name, slot) else { return Ok(Value::NULL) };
    if keys.is_empty() && !matches!(change, Change::Append(_)) {
        return Ok(change_place(place, change));
    }
    let cell = place.make_reference();
    let result = write(cx, &cell, keys, change, false);
    let is_private =
        |slot: &&mut Value| slot.count() == 2 && slot.as_cell().is_some_and(|own| own.address() == cell.address());
    if find(cx, object, names.as_ref(), name, slot).filter(is_private).is_some() {
        let contents = cell.raw_mut(cx).take();
        find(cx, object, names.as_ref(), name, slot)
            .into_iter()
            .zip([contents])
            .for_each(|(slot, contents)| *slot = contents);
    }
    result
}

fn in_member(cx: &mut Cx, holder: &Value, name: &Str, flags: u32, keys: &[Step<'_>], change: Change) -> Result<Value> {
    let request = member::request(cx, holder, name, flags);
    let change = match (keys.is_empty(), change) {
        (true, Change::Assign(value)) => return member::set(cx, holder, name, flags, value).map(|()| Value::NULL),
        (true, Change::Unset) => {
            return foreign(holder).unwrap_or(&PHP).rules.delete_member(cx, request).map(|()| Value::NULL);
        }
        (_, change) => change,
    };
    let Some(object): Option<&Object> = holder.as_object() else {
        return if let Change::Unset = change {
            Ok(Value::NULL)
        } else {
            throw!(cx, "Error", "Attempt to modify property \"{name}\" on {}", convert::value_name(holder))
        };
    };
    if let Some(class) = Type::from_value(holder).filter(|class| class.language == &PHP) {
        let cell = member::shared_to_write(cx, request, class)?.cell(cx)?;
        return write(cx, cell, keys, change, false);
    }
    let (class, declared) =
        (Type::of_object(object), member::declared(cx, Type::of_object(object), name, request.scope));
    if let Some(property @ &Property { storage: Storage::Slot(slot), .. }) =
        declared.filter(|it| is_visible(it.modifiers, it.owner, request.scope))
    {
        let current = object.slots(cx)[slot].tag();
        if current != Tag::Object || keys.is_empty() {
            member::check_writable(cx, property, current != Tag::Unset, request.scope)?;
        }
        return in_slot(cx, object, name, Some(slot), keys, change);
    }
    if class.language == &PHP
        && declared.is_none()
        && (object.attribute(cx, name).is_some() || crate::class::method(cx, class, "__get").is_none())
    {
        if object.attribute(cx, name).is_none() && !matches!(change, Change::Unset) {
            member::set(cx, holder, name, flags, Value::NULL)?;
        }
        return in_slot(cx, object, name, None, keys, change);
    }
    let (appends, inner) =
        (keys.is_empty() && matches!(change, Change::Append(_)), Cell::aliasing(member::get(cx, holder, name, flags)?));
    let result = write(cx, &inner, keys, change, true)?;
    if appends || (class.language != &PHP && inner.get(cx).tag() == Tag::Array) {
        member::set(cx, holder, name, flags, inner.get(cx).clone())?;
    }
    Ok(result)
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
        let keys: Vec<_> = steps.iter().map(|&step| (step == b'e').then(|| operands.next()).flatten()).collect();
        let change = match (action, operands.next()) {
            (b'=', Some(value)) => Change::Assign(value.resolve(cx).clone()),
            (b'&', Some(reference)) => Change::Bind(reference.clone()),
            (b'.', Some(value)) => {
                Change::Append(convert::to_string(cx, value).and_then(|tail| cx.reserve(tail.len(), 1).map(|()| tail))?)
            }
            (b'r', _) => Change::Refer,
            _ => Change::Unset,
        };
        match name {
            Some(name) => {
                in_member(cx, &root.get(cx).clone(), &name, if *kind == b's' { aux::SHARED } else { 0 }, &keys, change)
            }
            None => write(cx, root, &keys, change, *kind == b'o'),
        }
    }
}
