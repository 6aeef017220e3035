//! The ordered array with value semantics: a write to a shared one copies it first.
//!
//! An array is either packed, with the keys 0, 1, 2, … and its values in `items`, or hashed, with `items` empty.
//! So one bounds check finds a packed element. No string key spells an integer. Elements may be cells.

use crate::alloc::HeapAllocator;
use crate::header::{Counted, Header};
use crate::table::Table;
use crate::{Buf, Kind, Str, Tag, Value, new_buf};
use allocator_api2::boxed::Box;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Key {
    Int(i64),
    /// Never the decimal spelling of an integer: build it with `Key::from`.
    Str(Str),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum KeyRef<'a> {
    Int(i64),
    Str(&'a Str),
}

impl<'a> KeyRef<'a> {
    /// The key that a string or an integer stands for.
    #[inline(always)]
    pub fn of(value: &'a Value) -> Option<Self> {
        match value.kind() {
            Kind::Int(key) => Some(Self::Int(key)),
            Kind::Str(key) => Some(key.into()),
            _ => None,
        }
    }

    pub fn to_owned(self) -> Key {
        match self {
            Self::Int(key) => Key::Int(key),
            Self::Str(key) => Key::Str(key.clone()),
        }
    }
}

#[inline(never)]
fn canonical_int(text: &Str) -> Option<i64> {
    let key = text.to_str().filter(|text| text.len() <= 20)?.parse().ok()?;
    (itoa::Buffer::new().format(key).as_bytes() == text.as_bytes()).then_some(key)
}

impl<'a> From<&'a Str> for KeyRef<'a> {
    #[inline(always)]
    fn from(text: &'a Str) -> Self {
        match text.first() {
            Some(b'0'..=b'9' | b'-') => canonical_int(text).map_or(Self::Str(text), Self::Int),
            _ => Self::Str(text),
        }
    }
}

impl<'a> From<&'a Key> for KeyRef<'a> {
    #[inline]
    fn from(key: &'a Key) -> Self {
        match key {
            Key::Int(key) => Self::Int(*key),
            Key::Str(key) => Self::Str(key),
        }
    }
}

impl From<i64> for KeyRef<'_> {
    #[inline]
    fn from(key: i64) -> Self {
        Self::Int(key)
    }
}

impl From<Str> for Key {
    fn from(text: Str) -> Self {
        KeyRef::from(&text).to_owned()
    }
}

impl From<KeyRef<'_>> for Value {
    #[inline]
    fn from(key: KeyRef<'_>) -> Self {
        match key {
            KeyRef::Int(key) => key.into(),
            KeyRef::Str(key) => key.into(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Hashed {
    pub table: Table,
    /// The greatest integer key there has been.
    highest: Option<i64>,
}

#[repr(C)]
pub(crate) struct ArrayBody {
    header: Header,
    pub items: Buf<Value>,
    pub hashed: Option<Box<Hashed, HeapAllocator>>,
    cursor: usize,
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Array(pub(crate) Counted<ArrayBody>);

impl Array {
    #[inline]
    pub fn new() -> Self {
        Self::from(new_buf(0))
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self::from(new_buf(capacity))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        let body = self.0.body();
        body.hashed.as_ref().map_or(body.items.len(), |hashed| hashed.table.live as usize)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }

    /// The values, if the array is packed.
    #[inline(always)]
    pub fn packed(&self) -> Option<&[Value]> {
        let body = self.0.body();
        body.hashed.is_none().then_some(&body.items)
    }

    /// The values of a packed array, to change at will.
    #[inline]
    pub fn packed_mut(&mut self) -> Option<&mut Buf<Value>> {
        self.packed()?;
        Some(&mut self.body_mut().items)
    }

    /// Whether the keys are 0, 1, 2, … in order.
    pub fn is_list(&self) -> bool {
        self.packed().is_some() || (0..).zip(self.iter()).all(|(index, (key, _))| key == KeyRef::Int(index))
    }

    #[inline(always)]
    fn body_mut(&mut self) -> &mut ArrayBody {
        self.separate();
        // SAFETY: the array is unique, and we hold its only handle mutably.
        unsafe { self.0.0.as_mut() }
    }

    /// Copies the array if it is shared.
    #[inline(always)]
    pub fn separate(&mut self) {
        if !self.0.is_unique() {
            self.copy();
        }
    }

    #[inline(never)]
    fn copy(&mut self) {
        let old = self.0.body();
        let mut items = new_buf(old.items.len());
        items.extend(old.items.iter().map(crate::cell::copy_element));
        let mut hashed = old.hashed.clone();
        if let (Some(new), Some(old)) = (&mut hashed, &old.hashed) {
            for (new, old) in new.table.entries.iter_mut().zip(old.table.entries.iter()) {
                if old.value.tag().is_indirect() {
                    new.value = Value::UNSET;
                    new.value = crate::cell::copy_element(&old.value);
                }
            }
        }
        *self = Self(Counted::traced(ArrayBody { header: Self::header(), items, hashed, cursor: old.cursor }));
    }

    #[inline]
    fn header() -> Header {
        Header::new(Tag::Array, 0, size_of::<ArrayBody>())
    }

    /// The position of a key, for [`Array::at`].
    #[inline(always)]
    pub fn position<'k>(&self, key: impl Into<KeyRef<'k>>) -> Option<usize> {
        let body = self.0.body();
        match key.into() {
            KeyRef::Int(key) if (key as usize) < body.items.len() => Some(key as usize),
            KeyRef::Int(key) => body.hashed.as_ref()?.table.find_int(key),
            KeyRef::Str(key) => body.hashed.as_ref()?.table.find_str(key),
        }
    }

    /// The element as it is stored: [`Value::resolve`] looks through a reference.
    #[inline(always)]
    pub fn get<'k>(&self, key: impl Into<KeyRef<'k>>) -> Option<&Value> {
        let (body, key) = (self.0.body(), key.into());
        match key {
            KeyRef::Int(key) if (key as usize) < body.items.len() => body.items.get(key as usize),
            _ => Some(&body.hashed.as_ref()?.table.entries[self.position(key)?].value),
        }
    }

    #[inline(always)]
    pub fn get_mut<'k>(&mut self, key: impl Into<KeyRef<'k>>) -> Option<&mut Value> {
        let position = self.position(key)?;
        Some(self.value_at_mut(position))
    }

    /// The element at a position that holds one.
    #[inline(always)]
    pub fn value_at_mut(&mut self, position: usize) -> &mut Value {
        let body = self.body_mut();
        match &mut body.hashed {
            None => &mut body.items[position],
            Some(hashed) => &mut hashed.table.entries[position].value,
        }
    }

    /// The element, which is added as null if it is absent.
    #[inline(always)]
    pub fn entry<'k>(&mut self, key: impl Into<KeyRef<'k>>) -> &mut Value {
        let key = key.into();
        let position = self.position(key).unwrap_or_else(|| self.add(key, Value::NULL));
        self.value_at_mut(position)
    }

    /// Replaces the element, even if it is a reference.
    #[inline]
    pub fn insert<'k>(&mut self, key: impl Into<KeyRef<'k>>, value: impl Into<Value>) {
        *self.entry(key) = value.into();
    }

    /// Makes room for so many elements in all, with keys of any kind.
    pub fn reserve_keys(&mut self, count: usize) {
        let body = self.body_mut();
        if body.cursor == 0 && count > 0 {
            let table = &mut Self::hashed(body).table;
            table.rebuild(count.max(table.entries.len() + 1));
        }
    }

    /// [`Array::insert`] with a key spelled in Rust.
    pub fn put(&mut self, key: &str, value: impl Into<Value>) {
        self.insert(&Str::from(key), value);
    }

    #[inline(never)]
    fn add(&mut self, key: KeyRef<'_>, value: Value) -> usize {
        let body = self.body_mut();
        if body.hashed.is_none() && key == KeyRef::Int(body.items.len() as i64) {
            body.items.push(value);
            return body.items.len() - 1;
        }
        // Growing the table closes its gaps, and the cursor must stay at its element.
        if let Some(Hashed { table, .. }) = body.hashed.as_deref().filter(|hashed| hashed.table.is_full()) {
            body.cursor -= table.entries.iter().take(body.cursor).filter(|entry| entry.key.is_unset()).count();
        }
        let hashed = Self::hashed(body);
        match key {
            KeyRef::Int(key) => {
                hashed.highest = hashed.highest.max(Some(key));
                hashed.table.push(key as u64, key.into(), value)
            }
            KeyRef::Str(key) => hashed.table.push(key.hash_code(), key.into(), value),
        }
    }

    fn hashed(body: &mut ArrayBody) -> &mut Hashed {
        body.hashed.get_or_insert_with(|| {
            let (mut table, items) = (Table::new(), std::mem::replace(&mut body.items, new_buf(0)));
            let highest = (!items.is_empty()).then(|| items.len() as i64 - 1);
            table.rebuild(items.len() + 1);
            for (key, value) in items.into_iter().enumerate() {
                table.push(key as u64, key.into(), value);
            }
            Box::new_in(Hashed { table, highest }, HeapAllocator::default())
        })
    }

    /// The key that [`Array::push`] would use, unless the integers have run out.
    #[inline]
    pub fn next_key(&self) -> Option<i64> {
        match &self.0.body().hashed {
            None => Some(self.len() as i64),
            Some(hashed) => hashed.highest.map_or(Some(0), |highest| highest.checked_add(1)),
        }
    }

    /// Appends, unless the integers have run out.
    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Value>) -> bool {
        match self.packed_mut() {
            Some(items) => items.push(value.into()),
            None => match self.next_key() {
                Some(key) => _ = self.add(KeyRef::Int(key), value.into()),
                None => return false,
            },
        }
        true
    }

    pub fn remove<'k>(&mut self, key: impl Into<KeyRef<'k>>) -> Option<Value> {
        let position = self.position(key)?;
        Some(Self::hashed(self.body_mut()).table.remove(position).1)
    }

    /// Removes the last element, and lets the next push have its key.
    pub fn pop(&mut self) -> Option<Value> {
        let (position, ..) = self.before(usize::MAX)?;
        let body = self.body_mut();
        let Some(hashed) = &mut body.hashed else { return body.items.pop() };
        let (key, value) = hashed.table.remove(position);
        if let Some(key) = key.as_int().filter(|&key| hashed.highest == Some(key)) {
            hashed.highest = key.checked_sub(1);
        }
        Some(value)
    }

    /// The first element at or after a position, with its own position.
    #[inline(always)]
    pub fn at(&self, position: usize) -> Option<(usize, KeyRef<'_>, &Value)> {
        let body = self.0.body();
        match &body.hashed {
            None => Some((position, KeyRef::Int(position as i64), body.items.get(position)?)),
            Some(hashed) => hashed.table.next_from(position).map(|(at, entry)| (at, key_of(&entry.key), &entry.value)),
        }
    }

    /// The last element before a position.
    pub fn before(&self, position: usize) -> Option<(usize, KeyRef<'_>, &Value)> {
        match &self.0.body().hashed {
            None => self.at(position.min(self.len()).checked_sub(1)?),
            Some(hashed) => self.at(hashed.table.previous_from(position)?.0),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (KeyRef<'_>, &Value)> {
        std::iter::successors(self.at(0), |(position, ..)| self.at(position + 1)).map(|(_, key, value)| (key, value))
    }

    #[inline]
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }

    /// A position that travels with the array and its copies.
    pub fn cursor(&self) -> usize {
        self.0.body().cursor
    }

    pub fn set_cursor(&mut self, position: usize) {
        if self.cursor() != position {
            self.body_mut().cursor = position;
        }
    }
}

#[inline(always)]
fn key_of(stored: &Value) -> KeyRef<'_> {
    stored.as_str().map_or(KeyRef::Int(stored.bits() as i64), KeyRef::Str)
}

impl Default for Array {
    fn default() -> Self {
        Self::new()
    }
}

impl From<Buf<Value>> for Array {
    #[inline]
    fn from(items: Buf<Value>) -> Self {
        Self(Counted::traced(ArrayBody { header: Self::header(), items, hashed: None, cursor: 0 }))
    }
}

impl<T: Into<Value>> FromIterator<T> for Array {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        crate::list::collect(values).into()
    }
}
