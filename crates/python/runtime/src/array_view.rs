//! Another language's array, seen as a dict or a list.
//!
//! Elements stay in their keeper's form. Single elements are read and written in place; the other methods of `dict`
//! and `list` work on a snapshot.

use crate::native::type_name;
use crate::types::function;
use crate::{PYTHON, bail, mapping, unbox};
use creole_bytecode::Wish;
use creole_heap::{Array, Cell, Dict, Heap, Key, KeyRef, Kind, List, Tag, Value};
use creole_vm::{Cx, Fault, Found, Language, Request, Result, builtins};

#[derive(Clone, Copy)]
pub struct ArrayView<'a> {
    view: &'a Value,
    cell: &'a Cell,
}

impl<'a> ArrayView<'a> {
    #[inline]
    pub fn as_dict(view: &'a Value) -> Option<Self> {
        if let Kind::DictView(cell) = view.kind() { Some(Self { view, cell }) } else { None }
    }

    /// Fails for a list view whose array has stopped being a list.
    #[inline]
    pub fn as_list(cx: &mut Cx, view: &'a Value) -> Result<Option<Self>> {
        let Kind::ListView(cell) = view.kind() else { return Ok(None) };
        Self { view, cell }.checked(cx).map(Some)
    }

    fn checked(self, cx: &mut Cx) -> Result<Self> {
        let Some(array) = self.array(cx).filter(|array| array.packed().is_none()) else { return Ok(self) };
        if !array.is_list() {
            return Err(cx.fault(Fault::NoLongerList));
        }
        // Packing makes the next check immediate, but must not change the key of the next append, nor the cursor.
        if array.next_key() == Some(array.len() as i64) && array.cursor() == 0 {
            let (array, mut packed) = (self.array_mut(cx), Array::new());
            array.separate();
            array.values().for_each(|element| _ = packed.push(element));
            *array = packed;
        }
        Ok(self)
    }

    fn array<'h>(self, heap: &'h Heap) -> Option<&'h Array>
    where
        'a: 'h,
    {
        self.cell.raw(heap).as_array()
    }

    fn array_mut<'h>(self, heap: &'h mut Heap) -> &'h mut Array
    where
        'a: 'h,
    {
        let contents = self.cell.raw_mut(heap);
        if contents.as_array().is_none() {
            *contents = Array::new().into();
        }
        contents.as_array_mut().expect("the cell holds an array")
    }

    fn keeper(self, cx: &Cx) -> &'static Language {
        cx.keeper(self.view).unwrap_or(&PYTHON)
    }

    fn admit(self, cx: &mut Cx, stored: Value) -> Result<Value> {
        let keeper = self.keeper(cx);
        PYTHON.admit(cx, keeper, stored)
    }

    fn stored_form(self, cx: &mut Cx, value: Value) -> Result<Value> {
        self.keeper(cx).admit(cx, &PYTHON, value)
    }

    pub fn length(self, heap: &Heap) -> usize {
        self.array(heap).map_or(0, Array::len)
    }

    fn key(self, cx: &mut Cx, key: &Value) -> Result<Option<Key>> {
        Ok(match unbox(key).kind() {
            Kind::Int(key) => Some(Key::Int(key)),
            Kind::Bool(key) => Some(Key::Int(key.into())),
            Kind::Str(key) => self.stored_form(cx, key.into())?.as_str().cloned().map(Key::from),
            _ => None,
        })
    }

    fn key_to_store(self, cx: &mut Cx, key: &Value) -> Result<Key> {
        match self.key(cx, key)? {
            Some(key) => Ok(key),
            None => bail!(cx, TYPE_ERROR, "the keys of a PHP array must be int or str, not {}", type_name(cx, key)),
        }
    }

    fn key_to_find(self, cx: &mut Cx, key: &Value) -> Result<Option<Key>> {
        match (self.key(cx, key)?, key.as_float()) {
            (None, Some(number)) => Ok((number as i64 as f64 == number).then_some(Key::Int(number as i64))),
            (None, None) => mapping::hash_for(cx, key, "dict key").map(|_| None),
            (found, _) => Ok(found),
        }
    }

    pub fn position(self, cx: &mut Cx, key: &Value) -> Result<Option<usize>> {
        Ok(self.key_to_find(cx, key)?.and_then(|key| self.array(cx)?.position(&key)))
    }

    /// The element at a position that holds one. A nested array is tied to its place, so that writes reach it.
    fn value_at(self, cx: &mut Cx, position: usize) -> Result<Value> {
        let element = self.array(cx).and_then(|array| array.at(position)).map(|(.., element)| element.resolve(cx));
        if element.is_none_or(|element| element.as_array().is_none()) {
            return self.admit(cx, element.into());
        }
        let view = self.cell.tie_element(cx, position).map(|tie| Value::cell(Tag::DictView, tie));
        Ok(view.map(|view| if self.cell.is_listing() { view.into_listing_view(cx) } else { view }).into())
    }

    pub fn get(self, cx: &mut Cx, key: &Value) -> Result<Option<Value>> {
        self.position(cx, key)?.map(|position| self.value_at(cx, position)).transpose()
    }

    /// The first entry at or after a position, or else the last before it: its own position, key and value.
    pub fn entry(self, cx: &mut Cx, position: usize, backward: bool) -> Result<Option<(usize, Value, Value)>> {
        let found = self.array(cx).and_then(|array| if backward { array.before(position) } else { array.at(position) });
        let Some((position, key)) = found.map(|(at, key, _)| (at, key.into())) else { return Ok(None) };
        Ok(Some((position, self.admit(cx, key)?, self.value_at(cx, position)?)))
    }

    pub fn set(self, cx: &mut Cx, key: &Value, value: Value) -> Result<()> {
        let (key, value) = (self.key_to_store(cx, key)?, self.stored_form(cx, value)?);
        let place = self.array_mut(cx).entry(&key);
        match place.as_cell().filter(|_| place.tag() == Tag::Ref).cloned() {
            Some(reference) => reference.set(cx, value),
            None => *place = value,
        }
        Ok(())
    }

    pub fn remove(self, cx: &mut Cx, key: &Value) -> Result<Option<Value>> {
        let (key, value) = (self.key_to_find(cx, key)?, self.get(cx, key)?);
        key.filter(|_| value.is_some()).map(|key| self.array_mut(cx).remove(&key));
        Ok(value)
    }

    pub fn pop(self, cx: &mut Cx) -> Result<Option<(Value, Value)>> {
        let last = self.entry(cx, usize::MAX, true)?;
        self.array_mut(cx).pop();
        Ok(last.map(|(_, key, value)| (key, value)))
    }

    pub fn pairs(self, cx: &mut Cx) -> Result<Vec<(Value, Value)>> {
        let (mut pairs, mut position) = (Vec::with_capacity(self.length(cx)), 0);
        while let Some((at, key, value)) = self.entry(cx, position, false)? {
            pairs.push((key, value));
            position = at + 1;
        }
        Ok(pairs)
    }

    pub fn list_snapshot(self, cx: &mut Cx) -> Result<List> {
        Ok(self.pairs(cx)?.into_iter().map(|(_, value)| value).collect())
    }

    pub fn dict_snapshot(self, cx: &mut Cx) -> Result<Dict> {
        let dict = Dict::new();
        self.pairs(cx)?.into_iter().try_for_each(|(key, value)| mapping::insert(cx, &dict, key, value))?;
        Ok(dict)
    }

    /// Makes these the elements, with the keys 0, 1, 2, …
    pub fn replace(self, cx: &mut Cx, items: Vec<Value>) -> Result<()> {
        let mut array = Array::with_capacity(items.len());
        let elements = self.array(cx).into_iter().flat_map(Array::values);
        let mut ties: std::collections::HashSet<_> =
            elements.filter(|it| it.tag() == Tag::Tie).map(Value::bits).collect();
        for (index, item) in (0..).zip(items) {
            // A nested array that only moves stays tied to its views.
            let element = match item.kind() {
                Kind::DictView(tie) | Kind::ListView(tie) if ties.remove(&item.bits()) => {
                    Value::cell(Tag::Tie, tie.clone())
                }
                _ => self.stored_form(cx, item)?,
            };
            array.insert(KeyRef::Int(index), element);
        }
        *self.array_mut(cx) = array;
        Ok(())
    }

    fn list_view(self, cx: &mut Cx) -> Result<Value> {
        Ok(Value::cell(Tag::ListView, self.checked(cx)?.cell.clone()))
    }
}

#[builtins]
impl Methods {
    fn to_list(cx: &mut Cx, this: &Value) -> Result<Value> {
        match ArrayView::as_dict(this) {
            Some(view) => view.list_view(cx),
            None if this.tag() == Tag::ListView => Ok(this.clone()),
            None => bail!(cx, TYPE_ERROR, "to_list() applies only to a PHP array, not to {}", type_name(cx, this)),
        }
    }
}

/// The member that a dict view has beyond those of `dict`.
pub(crate) fn own_member(cx: &mut Cx, request: Request<'_>) -> Option<Found> {
    // Code that expects a dict view may be handed a list view.
    let view = Some(request.receiver).filter(|it| {
        it.tag() == Tag::DictView || (it.tag() == Tag::ListView && it.as_cell().is_some_and(Cell::is_listing))
    })?;
    let builtin = Methods::BUILTINS.iter().find(|builtin| request.name == builtin.name)?;
    let method = cx.builtin(&PYTHON, builtin, "dict.");
    Some(if request.for_call { Found::Method(method) } else { Found::Value(function::bound(cx, method, view.clone())) })
}

/// The bytes that `surrogateescape` made a text from.
fn original_bytes(text: &creole_heap::Str) -> creole_heap::Str {
    if text.is_utf8() {
        return text.clone();
    }
    text.code_points().fold(creole_heap::Str::with_capacity(text.len()), |mut bytes, code| {
        match code {
            0xDC80..=0xDCFF => bytes.push([code as u8]),
            _ => bytes.push_code_point(code),
        }
        bytes
    })
}

pub(crate) fn grant(cx: &mut Cx, wish: Wish, value: Value) -> Result<Value> {
    match (wish, ArrayView::as_dict(&value), value.as_str()) {
        (Wish::List, Some(view), _) => view.list_view(cx),
        (Wish::Reference, ..) if let Some(cell) = value.as_cell() => {
            Ok(crate::reference::REFERENCE.make(cx, crate::reference::Reference(cell.clone())).into())
        }
        (Wish::Bytes, _, Some(text)) => Ok(Value::bytes(original_bytes(text))),
        _ => Ok(value),
    }
}
