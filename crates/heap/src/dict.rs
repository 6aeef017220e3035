//! The ordered dict with identity. Callers bring the hash, and compare unusual keys themselves.
//!
//! A dict can serve as a namespace: a name that code has linked to keeps one cell for good, which stands in the
//! entry while the name is bound and waits in `unbound` while it is not. Readers never see those cells.

use crate::header::{Counted, Header};
use crate::table::Table;
use crate::{Cell, HashMap, Heap, Kind, Locked, Lookup, Probe, Str, Tag, Value};

/// An integer in `0..SELF_HASHED` must hash to itself, and a string to its `hash_code`.
const SELF_HASHED: u64 = (1 << 61) - 1;

pub(crate) struct Contents {
    pub table: Table,
    /// Few dicts have one, and the box keeps the others small.
    pub unbound: Option<Box<HashMap<Str, Cell>>>,
}

#[repr(C)]
pub(crate) struct DictBody {
    header: Header,
    pub contents: Locked<Contents>,
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Dict(pub(crate) Counted<DictBody>);

impl Dict {
    #[inline]
    pub fn new() -> Self {
        Self::from_table(Table::new())
    }

    #[inline]
    fn from_table(table: Table) -> Self {
        let header = Header::new(Tag::Dict, 0, size_of::<DictBody>());
        Self(Counted::traced(DictBody { header, contents: Locked::new(Contents { table, unbound: None }) }))
    }

    #[inline(always)]
    fn table<'a>(&'a self, heap: &'a Heap) -> &'a Table {
        &self.0.body().contents.get(heap).table
    }

    #[inline(always)]
    fn contents<'a>(&'a self, heap: &'a mut Heap) -> &'a mut Contents {
        self.0.body().contents.get_mut(heap)
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }

    #[inline]
    pub fn len(&self, heap: &Heap) -> usize {
        self.table(heap).live as usize
    }

    /// Searches for a string or a small integer.
    #[inline(always)]
    pub fn lookup(&self, heap: &Heap, key: &Value) -> Lookup {
        let hash = match key.kind() {
            Kind::Str(key) => key.hash_code(),
            Kind::Int(key) if (key as u64) < SELF_HASHED => key as u64,
            _ => return Lookup::Undecided,
        };
        let (table, mut probe) = (self.table(heap), Probe::new(hash));
        while let Some(position) = table.next_match(&mut probe) {
            let other = &table.entries[position].key;
            if other.tag() != key.tag() {
                return Lookup::Undecided;
            }
            if other.bits() == key.bits() || other.as_str().is_some_and(|other| Some(other) == key.as_str()) {
                return Lookup::Found(position);
            }
        }
        Lookup::Missing { hash }
    }

    /// Adds the entries of another dict, if this one is empty and has never served as a namespace.
    pub fn fill_from(&self, heap: &mut Heap, other: &Self) -> bool {
        let is_blank = self.len(heap) == 0 && self.0.body().contents.get(heap).unbound.is_none();
        if is_blank {
            self.contents(heap).table = other.resolved_table(heap);
        }
        is_blank
    }

    /// The next key with the probe's hash, and its position. The dict may change between calls.
    #[inline]
    pub fn next_candidate<'a>(&'a self, heap: &'a Heap, probe: &mut Probe) -> Option<(usize, &'a Value)> {
        let table = self.table(heap);
        table.next_match(probe).map(|position| (position, &table.entries[position].key))
    }

    /// The first entry at or after a position: its own position, key and value.
    #[inline(always)]
    pub fn at<'a>(&'a self, heap: &'a Heap, position: usize) -> Option<(usize, &'a Value, &'a Value)> {
        self.table(heap).next_from(position).map(|(at, entry)| (at, &entry.key, entry.value.resolve(heap)))
    }

    /// The last entry before a position.
    pub fn before<'a>(&'a self, heap: &'a Heap, position: usize) -> Option<(usize, &'a Value, &'a Value)> {
        self.at(heap, self.table(heap).previous_from(position)?.0)
    }

    /// The value at a position that a search has just given.
    #[inline(always)]
    pub fn value_at<'a>(&'a self, heap: &'a Heap, position: usize) -> &'a Value {
        self.table(heap).entries[position].value.resolve(heap)
    }

    pub(crate) fn stored_at<'a>(&'a self, heap: &'a Heap, position: usize) -> &'a Value {
        &self.table(heap).entries[position].value
    }

    pub fn hash_at(&self, heap: &Heap, position: usize) -> u64 {
        self.table(heap).entries[position].hash
    }

    /// The place of a value, which may hold a cell.
    #[inline]
    pub fn place_at<'a>(&'a self, heap: &'a mut Heap, position: usize) -> &'a mut Value {
        &mut self.contents(heap).table.entries[position].value
    }

    #[inline(always)]
    pub fn set_at(&self, heap: &mut Heap, position: usize, value: Value) {
        let place = self.place_at(heap, position);
        match place.as_cell() {
            Some(cell) if place.tag() >= Tag::Ref => cell.clone().set(heap, value),
            _ => *place = value,
        }
    }

    /// Adds a key that is absent.
    #[inline]
    pub fn add(&self, heap: &mut Heap, hash: u64, key: Value, value: Value) {
        self.add_at(heap, hash, key, value);
    }

    /// Adds a key that is absent, and gives its position.
    #[inline]
    pub fn add_at(&self, heap: &mut Heap, hash: u64, key: Value, mut value: Value) -> usize {
        let unbound = self.contents(heap).unbound.as_mut();
        if let Some(cell) = unbound.and_then(|unbound| unbound.remove(key.as_str()?)) {
            cell.set(heap, value);
            value = Value::cell(Tag::Var, cell);
        }
        self.contents(heap).table.push(hash, key, value)
    }

    /// Removes the entry at a position that a search has just given.
    pub fn remove_at(&self, heap: &mut Heap, position: usize) -> (Value, Value) {
        let (key, stored) = self.contents(heap).table.remove(position);
        let value = stored.resolve(heap).clone();
        if let (Tag::Var, Some(cell), Some(name)) = (stored.tag(), stored.as_cell(), key.as_str()) {
            *cell.raw_mut(heap) = Value::UNSET;
            self.contents(heap).unbound.get_or_insert_default().insert(name.clone(), cell.clone());
        }
        (key, value)
    }

    pub fn clear(&self, heap: &mut Heap) {
        let mut position = 0;
        while let Some((at, entry)) = self.table(heap).next_from(position) {
            if entry.value.tag() == Tag::Var {
                self.remove_at(heap, at);
            }
            position = at + 1;
        }
        self.contents(heap).table = Table::new();
    }

    pub fn copy(&self, heap: &Heap) -> Self {
        Self::from_table(self.resolved_table(heap))
    }

    fn resolved_table(&self, heap: &Heap) -> Table {
        let mut table = self.table(heap).clone();
        for entry in table.entries.iter_mut().filter(|entry| entry.value.tag().is_indirect()) {
            entry.value = entry.value.resolve(heap).clone();
        }
        table
    }

    pub fn iter<'a>(&'a self, heap: &'a Heap) -> impl Iterator<Item = (&'a Value, &'a Value)> {
        let entries = std::iter::successors(self.at(heap, 0), |(position, ..)| self.at(heap, position + 1));
        entries.map(|(_, key, value)| (key, value))
    }

    /// A snapshot, which may be walked while guest code runs.
    pub fn pairs(&self, heap: &Heap) -> Vec<(Value, Value)> {
        self.iter(heap).map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    #[inline]
    pub fn position_of(&self, heap: &Heap, name: &Str) -> Option<usize> {
        self.table(heap).find_str(name)
    }

    #[inline]
    pub fn get<'a>(&'a self, heap: &'a Heap, name: &Str) -> Option<&'a Value> {
        Some(self.value_at(heap, self.position_of(heap, name)?))
    }

    /// [`Dict::get`] with a name spelled in Rust.
    pub fn find<'a>(&'a self, heap: &'a Heap, name: &str) -> Option<&'a Value> {
        let matches = |key: &Value| key.as_str().is_some_and(|key| key == name);
        Some(self.value_at(heap, self.table(heap).find(Str::hash_bytes(name.as_bytes()), matches)?))
    }

    pub fn set(&self, heap: &mut Heap, name: impl Into<Str>, value: impl Into<Value>) {
        let name = name.into();
        match self.position_of(heap, &name) {
            Some(position) => self.set_at(heap, position, value.into()),
            None => self.add(heap, name.hash_code(), name.into(), value.into()),
        }
    }

    pub fn remove(&self, heap: &mut Heap, name: &Str) -> Option<Value> {
        let position = self.position_of(heap, name)?;
        Some(self.remove_at(heap, position).1)
    }

    /// The cell that follows a name from now on. It is unset while the name is unbound; bind it with [`Dict::set`].
    pub fn cell(&self, heap: &mut Heap, name: &Str) -> Cell {
        let Some(position) = self.position_of(heap, name) else {
            let unbound = self.contents(heap).unbound.get_or_insert_default();
            return unbound.entry(name.clone()).or_insert_with(|| Cell::watchable(Value::UNSET)).clone();
        };
        let place = self.place_at(heap, position);
        if place.tag() != Tag::Var {
            *place = Value::cell(Tag::Var, Cell::watchable(place.take()));
        }
        place.as_cell().expect("a variable has a cell").clone()
    }
}

impl Default for Dict {
    fn default() -> Self {
        Self::new()
    }
}
