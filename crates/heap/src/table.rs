//! The ordered hash table under arrays and dicts.
//!
//! Entries stand in insertion order; a removed one keeps its place, with an unset key, until the next rebuild.
//! The index is open-addressed, a power of two long and at most half filled, so every probe ends at an empty slot.
//! A small table has no index, and is searched in order.

use crate::{Buf, Str, Tag, Value, new_buf};

const EMPTY: u32 = u32::MAX;
const REMOVED: u32 = u32::MAX - 1;
const MOST_UNINDEXED: usize = 8;

#[derive(Clone)]
pub(crate) struct Entry {
    pub key: Value,
    pub value: Value,
    pub hash: u64,
}

pub(crate) struct Table {
    pub entries: Buf<Entry>,
    index: Buf<u32>,
    /// How many entries can be pushed before the next rebuild.
    room: u32,
    pub live: u32,
}

/// A search that can pause while guest code compares two keys.
#[derive(Clone, Copy)]
pub struct Probe {
    hash: u64,
    step: usize,
}

impl Probe {
    #[inline]
    pub fn new(hash: u64) -> Self {
        Self { hash, step: 0 }
    }
}

/// What a search can tell without running guest code.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Lookup {
    Found(usize),
    Missing { hash: u64 },
    Undecided,
}

/// Small integers keep their order in the index, which keeps runs of them in cache; the rest of the hash is mixed in.
#[inline(always)]
fn home(hash: u64) -> usize {
    hash.wrapping_add((hash >> 8).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
}

/// Triangular steps visit every slot of a power-of-two table.
#[inline(always)]
fn slot(hash: u64, step: usize, slots: usize) -> usize {
    home(hash).wrapping_add(step * (step + 1) / 2) & slots.wrapping_sub(1)
}

/// A copy is often written to next, so it keeps the room.
impl Clone for Table {
    fn clone(&self) -> Self {
        let mut entries = new_buf(self.entries.capacity());
        entries.extend(self.entries.iter().cloned());
        Self { entries, index: self.index.clone(), ..*self }
    }
}

impl Table {
    #[inline]
    pub fn new() -> Self {
        Self { entries: new_buf(0), index: new_buf(0), room: 0, live: 0 }
    }

    /// The position of the next entry with the probe's hash.
    #[inline(always)]
    pub fn next_match(&self, probe: &mut Probe) -> Option<usize> {
        if self.index.is_empty() {
            let is_match = |entry: &Entry| entry.hash == probe.hash && !entry.key.is_unset();
            probe.step += self.entries.get(probe.step..)?.iter().position(is_match)? + 1;
            return Some(probe.step - 1);
        }
        loop {
            let position = *self.index.get(slot(probe.hash, probe.step, self.index.len()))?;
            probe.step += 1;
            match self.entries.get(position as usize) {
                Some(entry) if entry.hash == probe.hash => return Some(position as usize),
                None if position == EMPTY => return None,
                _ => {}
            }
        }
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, mut matches: impl FnMut(&Value) -> bool) -> Option<usize> {
        let mut probe = Probe::new(hash);
        std::iter::from_fn(|| self.next_match(&mut probe)).find(|&position| matches(&self.entries[position].key))
    }

    #[inline]
    pub fn find_str(&self, key: &Str) -> Option<usize> {
        // Most keys are the very same string, and nearly all others that share its hash are equal to it.
        let (hash, address) = (key.hash_code(), key.address() as u64);
        match self.next_match(&mut Probe::new(hash)) {
            Some(at) if self.entries[at].key.bits() != address || self.entries[at].key.tag() != Tag::Str => {
                self.find_equal(key)
            }
            found => found,
        }
    }

    #[inline(never)]
    fn find_equal(&self, key: &Str) -> Option<usize> {
        self.find(key.hash_code(), |other| other.as_str() == Some(key))
    }

    #[inline]
    pub fn find_int(&self, key: i64) -> Option<usize> {
        self.find(key as u64, |other| other.tag() == Tag::Int)
    }

    /// Whether the next push rebuilds the table.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.room == 0
    }

    /// Adds a key that is absent, and gives its position.
    #[inline]
    pub fn push(&mut self, hash: u64, key: Value, value: Value) -> usize {
        if self.is_full() {
            self.rebuild(self.live as usize + self.live as usize / 2 + 1);
        }
        let position = self.entries.len();
        self.entries.push(Entry { key, value, hash });
        if !self.index.is_empty() {
            self.link(position);
        }
        (self.live, self.room) = (self.live + 1, self.room - 1);
        position
    }

    #[inline]
    fn link(&mut self, position: usize) {
        let free = self.slot_holding(self.entries[position].hash, EMPTY);
        self.index[free] = position as u32;
    }

    #[inline]
    fn slot_holding(&self, hash: u64, content: u32) -> usize {
        let mut step = 0;
        while self.index[slot(hash, step, self.index.len())] != content {
            step += 1;
        }
        slot(hash, step, self.index.len())
    }

    /// Closes the gaps, and makes room for `capacity` entries.
    #[inline(never)]
    pub fn rebuild(&mut self, capacity: usize) {
        if self.live as usize != self.entries.len() {
            self.entries.retain(|entry| !entry.key.is_unset());
        }
        let capacity = capacity.max(4).next_power_of_two();
        self.entries.reserve_exact(capacity - self.entries.len());
        self.room = (capacity - self.entries.len()) as u32;
        self.index = new_buf(if capacity > MOST_UNINDEXED { capacity * 2 } else { 0 });
        if capacity <= MOST_UNINDEXED {
            return;
        }
        self.index.resize(capacity * 2, EMPTY);

        (0..self.entries.len()).for_each(|position| self.link(position));
    }

    /// Removes the entry at a position that holds one.
    pub fn remove(&mut self, position: usize) -> (Value, Value) {
        if !self.index.is_empty() {
            let slot = self.slot_holding(self.entries[position].hash, position as u32);
            self.index[slot] = REMOVED;
        }
        self.live -= 1;
        let removed = (self.entries[position].key.take(), self.entries[position].value.take());
        while self.entries.last().is_some_and(|entry| entry.key.is_unset()) {
            self.entries.pop();
        }
        removed
    }

    /// The first entry at or after a position.
    #[inline]
    pub fn next_from(&self, position: usize) -> Option<(usize, &Entry)> {
        (position..).zip(self.entries.get(position..)?).find(|(_, entry)| !entry.key.is_unset())
    }

    /// The last entry before a position.
    pub fn previous_from(&self, position: usize) -> Option<(usize, &Entry)> {
        self.entries.iter().enumerate().take(position).rfind(|(_, entry)| !entry.key.is_unset())
    }
}
