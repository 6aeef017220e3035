//! `list`. A method that takes a `List` gets a snapshot of an array view, so it must not write to it.

use super::cursor;
use super::slice::Bounds;
use crate::array_view::ArrayView;
use crate::sequence::{self, Subscript};
use crate::{Boxed, TypeDef, bail, display, errors, iteration, protocol, sort, unbox};
use creole_bytecode::Comparison;
use creole_heap::{List, Str, Value, new_buf};
use creole_vm::{Cx, FromArg, Keywords, Result, builtins};

pub static LIST: TypeDef = TypeDef {
    methods: &[Operators::BUILTINS, Methods::BUILTINS, Comparisons::BUILTINS],
    class_methods: &[super::alias::Generic::BUILTINS],
    is_unhashable: true,
    ..TypeDef::with_payload::<Boxed>("list")
};

/// Any kind of list, to read.
pub fn readable(cx: &mut Cx, value: &Value) -> Result<Option<List>> {
    match ArrayView::as_list(cx, value)? {
        Some(view) => view.list_snapshot(cx).map(Some),
        None => Ok(unbox(value).as_list().cloned()),
    }
}

/// Changes the running builtin's first argument, which is any kind of list.
#[inline]
pub fn edit<T>(cx: &mut Cx, this: &Value, change: impl FnOnce(&mut Cx, &List) -> Result<T>) -> Result<T> {
    let list = List::from_arg(cx, this, 0)?;
    let result = change(cx, &list)?;
    if let Some(view) = ArrayView::as_list(cx, this)? {
        view.replace(cx, list.items(cx).to_vec())?;
    }
    Ok(result)
}

fn length(cx: &mut Cx, this: &Value) -> Result<usize> {
    match ArrayView::as_list(cx, this)? {
        Some(view) => Ok(view.length(cx)),
        None => Ok(List::from_arg(cx, this, 0)?.items(cx).len()),
    }
}

#[inline]
fn position(cx: &mut Cx, index: i64, len: usize, what: &str) -> Result<usize> {
    sequence::position(index, len).ok_or_else(|| crate::raise(cx, &errors::INDEX_ERROR, format!("{what} out of range")))
}

pub fn item(cx: &mut Cx, list: &List, key: &Value) -> Result<Value> {
    match sequence::subscript(cx, key, "list")? {
        Subscript::Index(index) => {
            let position = position(cx, index, list.items(cx).len(), "list index")?;
            Ok(list.items(cx)[position].clone())
        }
        Subscript::Slice(bounds) => {
            let items = list.items(cx);
            Ok(match bounds.indices(items.len()) {
                (start, 1, count) => List::from_iter(&items[start as usize..][..count]),
                _ => sequence::positions(bounds, items.len()).map(|position| &items[position]).collect(),
            }
            .into())
        }
    }
}

fn viewed_item(cx: &mut Cx, view: ArrayView<'_>, key: &Value) -> Result<Value> {
    match sequence::subscript(cx, key, "list")? {
        Subscript::Index(index) => {
            let position = position(cx, index, view.length(cx), "list index")?;
            Ok(view.get(cx, &position.into())?.into())
        }
        Subscript::Slice(bounds) => {
            let items = sequence::positions(bounds, view.length(cx)).map(|position| view.get(cx, &position.into()));
            Ok(items.collect::<Result<List>>()?.into())
        }
    }
}

pub fn concatenate(cx: &mut Cx, left: &List, right: &List) -> Result<List> {
    let len = left.items(cx).len() + right.items(cx).len();
    cx.reserve(len, size_of::<Value>()).map(|()| joined(cx, left, right))
}

pub(crate) fn joined(cx: &Cx, left: &List, right: &List) -> List {
    let mut items = new_buf(left.items(cx).len() + right.items(cx).len());
    items.extend_from_slice(left.items(cx));
    items.extend_from_slice(right.items(cx));
    items.into()
}

pub fn extend(cx: &mut Cx, list: &List, iterable: &Value) -> Result<()> {
    if iterable.as_object().is_some() && iterable.payload::<Boxed>().is_none() {
        iteration::reserve_for(cx, iterable)?;
        return iteration::for_each(cx, iterable, |cx, item| {
            list.push(cx, item);
            Ok(())
        });
    }
    let items = iteration::collect(cx, iterable)?;
    cx.reserve(items.len(), size_of::<Value>()).map(|()| list.items_mut(cx).extend(items))
}

fn assign_slice(cx: &mut Cx, list: &List, bounds: Bounds, new: Vec<Value>) -> Result<()> {
    let (len, given) = (list.items(cx).len(), new.len());
    match bounds.indices(len) {
        (start, 1, count) => drop(list.items_mut(cx).splice(start as usize..start as usize + count, new)),
        (.., count) if count != given => {
            bail!(cx, VALUE_ERROR, "attempt to assign sequence of size {given} to extended slice of size {count}")
        }
        _ => sequence::positions(bounds, len).zip(new).for_each(|(position, item)| list.items_mut(cx)[position] = item),
    }
    Ok(())
}

fn delete_slice(cx: &mut Cx, list: &List, bounds: Bounds) {
    let items = list.items_mut(cx);
    if let (start, 1, count) = bounds.indices(items.len()) {
        items.drain(start as usize..start as usize + count);
    } else {
        sequence::positions(bounds, items.len()).for_each(|position| items[position] = Value::UNSET);
        items.retain(|item| !item.is_unset());
    }
}

fn remove_at(cx: &mut Cx, this: &Value, position: usize) -> Result<Value> {
    match ArrayView::as_list(cx, this)?.filter(|view| view.length(cx) == position + 1) {
        Some(view) => Ok(view.pop(cx)?.map(|(_, last)| last).into()),
        None => edit(cx, this, |cx, list| Ok(list.items_mut(cx).remove(position))),
    }
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &List, other: &Value) -> Result<Value> {
    let result = readable(cx, other)?.map(|other| sequence::compare(cx, comparison, this, &other)).transpose()?;
    Ok(protocol::or_not_implemented(cx, result))
}

crate::comparisons!(Comparisons, List, compare);

#[builtins]
impl Operators {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Value> {
        LIST.box_as(cx, class, List::new().into())
    }

    fn __init__(cx: &mut Cx, this: &Value, arguments: &[Value]) -> Result<()> {
        let iterable = crate::messages::at_most_one(cx, "list", arguments)?;
        Methods::clear(cx, this)?;
        iterable.map_or(Ok(()), |iterable| Methods::extend(cx, this, iterable))
    }

    fn __repr__(cx: &mut Cx, this: &Value) -> Result<Str> {
        let list = List::from_arg(cx, this, 0)?;
        display::guarded(cx, this, "[...]", |cx| {
            let (mut shown, mut index) = (Str::from("["), 0);
            while let Some(item) = list.items(cx).get(index).cloned() {
                shown.push(if index == 0 { "" } else { ", " });
                display::write_repr(cx, &mut shown, &item)?;
                index += 1;
            }
            shown.push("]");
            Ok(shown)
        })
    }

    fn __len__(cx: &mut Cx, this: &Value) -> Result<usize> {
        length(cx, this)
    }

    fn __iter__(cx: &mut Cx, this: &Value) -> Result<Value> {
        length(cx, this).map(|_| cursor::start(cx, &cursor::LIST_ITERATOR, unbox(this), 0, 0))
    }

    fn __reversed__(cx: &mut Cx, this: &Value) -> Result<Value> {
        length(cx, this).map(|len| cursor::start(cx, &cursor::LIST_REVERSE_ITERATOR, unbox(this), len, 0))
    }

    fn __contains__(cx: &mut Cx, this: &Value, item: &Value) -> Result<bool> {
        Self::__iter__(cx, this).and_then(|iterator| iteration::yields(cx, &iterator, item))
    }

    fn __getitem__(cx: &mut Cx, this: &Value, key: &Value) -> Result<Value> {
        match ArrayView::as_list(cx, this)? {
            Some(view) => viewed_item(cx, view, key),
            None => List::from_arg(cx, this, 0).and_then(|list| item(cx, &list, key)),
        }
    }

    fn __setitem__(cx: &mut Cx, this: &Value, key: &Value, value: Value) -> Result<()> {
        match sequence::subscript(cx, key, "list")? {
            Subscript::Index(index) => {
                let position = length(cx, this).and_then(|len| position(cx, index, len, "list assignment index"))?;
                match ArrayView::as_list(cx, this)? {
                    Some(view) => view.set(cx, &position.into(), value),
                    None => List::from_arg(cx, this, 0).map(|list| list.items_mut(cx)[position] = value),
                }
            }
            Subscript::Slice(bounds) => {
                let source = if value.as_list().is_some() { Some(value) } else { iteration::try_iterator(cx, &value)? };
                let Some(source) = source else { bail!(cx, TYPE_ERROR, "must assign iterable to extended slice") };
                let new = iteration::collect(cx, &source)?;
                edit(cx, this, |cx, list| assign_slice(cx, list, bounds, new))
            }
        }
    }

    fn __delitem__(cx: &mut Cx, this: &Value, key: &Value) -> Result<()> {
        match sequence::subscript(cx, key, "list")? {
            Subscript::Index(index) => {
                let position = length(cx, this).and_then(|len| position(cx, index, len, "list assignment index"))?;
                remove_at(cx, this, position).map(drop)
            }
            Subscript::Slice(bounds) => edit(cx, this, |cx, list| {
                delete_slice(cx, list, bounds);
                Ok(())
            }),
        }
    }

    fn __add__(cx: &mut Cx, this: List, other: &Value) -> Result<Value> {
        let joined = readable(cx, other)?.map(|other| concatenate(cx, &this, &other)).transpose()?;
        Ok(protocol::or_not_implemented(cx, joined))
    }

    fn __iadd__(cx: &mut Cx, this: Value, iterable: &Value) -> Result<Value> {
        Methods::extend(cx, &this, iterable).map(|()| this)
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn repeat(cx: &mut Cx, this: List, count: &Value) -> Result<Value> {
        let count = sequence::repeats(cx, &this, count)?;
        let repeated = count.map(|count| List::from_iter(sequence::repeated(this.items(cx), count)));
        Ok(protocol::or_not_implemented(cx, repeated))
    }

    fn __imul__(cx: &mut Cx, this: &Value, count: &Value) -> Result<Value> {
        edit(cx, this, |cx, list| {
            let repeated = Self::repeat(cx, list.clone(), count)?;
            let Some(repeated) = repeated.as_list() else { return Ok(repeated) };
            *list.items_mut(cx) = std::mem::replace(repeated.items_mut(cx), new_buf(0));
            Ok(this.clone())
        })
    }
}

#[builtins]
impl Methods {
    #[intrinsic(Push)]
    fn append(cx: &mut Cx, this: &Value, item: Value) -> Result<()> {
        match ArrayView::as_list(cx, this)? {
            Some(view) => view.set(cx, &view.length(cx).into(), item),
            None => List::from_arg(cx, this, 0).map(|list| list.push(cx, item)),
        }
    }

    fn extend(cx: &mut Cx, this: &Value, iterable: &Value) -> Result<()> {
        match ArrayView::as_list(cx, this)? {
            Some(_) => iteration::collect(cx, iterable)?.into_iter().try_for_each(|item| Self::append(cx, this, item)),
            None => List::from_arg(cx, this, 0).and_then(|list| extend(cx, &list, iterable)),
        }
    }

    fn insert(cx: &mut Cx, this: &Value, index: i64, item: Value) -> Result<()> {
        edit(cx, this, |cx, list| {
            let items = list.items_mut(cx);
            items.insert(sequence::nearest(index, items.len()), item);
            Ok(())
        })
    }

    fn pop(cx: &mut Cx, this: &Value, #[default(-1)] index: i64) -> Result<Value> {
        match length(cx, this)? {
            0 => bail!(cx, INDEX_ERROR, "pop from empty list"),
            len => position(cx, index, len, "pop index").and_then(|position| remove_at(cx, this, position)),
        }
    }

    fn remove(cx: &mut Cx, this: &Value, item: &Value) -> Result<()> {
        edit(cx, this, |cx, list| {
            let Some(position) = sequence::find(cx, list, item, 0..usize::MAX)? else {
                bail!(cx, VALUE_ERROR, "list.remove(x): x not in list")
            };
            let items = list.items_mut(cx);
            drop((position < items.len()).then(|| items.remove(position)));
            Ok(())
        })
    }

    fn clear(cx: &mut Cx, this: &Value) -> Result<()> {
        edit(cx, this, |cx, list| {
            *list.items_mut(cx) = new_buf(0);
            Ok(())
        })
    }

    fn copy(cx: &mut Cx, this: List) -> List {
        List::from_iter(this.items(cx))
    }

    fn index(cx: &mut Cx, this: List, item: &Value, start: Option<&Value>, stop: Option<&Value>) -> Result<usize> {
        let found = sequence::index(cx, &this, item, [start, stop])?;
        found.ok_or_else(|| crate::raise(cx, &errors::VALUE_ERROR, "list.index(x): x not in list"))
    }

    fn count(cx: &mut Cx, this: List, item: &Value) -> Result<usize> {
        sequence::count(cx, &this, item)
    }

    fn reverse(cx: &mut Cx, this: &Value) -> Result<()> {
        edit(cx, this, |cx, list| {
            list.items_mut(cx).reverse();
            Ok(())
        })
    }

    fn sort(cx: &mut Cx, this: &Value, #[named] key: Option<&Value>, #[named] reverse: Option<bool>) -> Result<()> {
        edit(cx, this, |cx, list| {
            // Guest code sees an empty list meanwhile, so nothing that it does can disturb the sort.
            let mut items = std::mem::replace(list.items_mut(cx), new_buf(0));
            let outcome = sort::sort(cx, &mut items, key.filter(|key| !key.is_null()), reverse == Some(true));
            let was_modified = std::mem::replace(list.items_mut(cx), items).capacity() > 0;
            if outcome.is_ok() && was_modified {
                bail!(cx, VALUE_ERROR, "list modified during sort");
            }
            outcome
        })
    }
}
