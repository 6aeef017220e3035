//! What a class has under the names that are spelled in Rust, by the spelling's address and length.

use creole_heap::Value;
use std::cell::RefCell;

/// A member, and whether it is another than that of `object` or `type`.
type Found = Option<(Value, bool)>;
type Entry = (&'static str, Found);

/// An open table, whose size is a power of two and which is at most half full.
#[derive(Default)]
pub(crate) struct Lookups(RefCell<Vec<Option<Entry>>>);

#[inline(always)]
fn place(table: &[Option<Entry>], spelling: &str) -> usize {
    let (mask, mut at) = (table.len().wrapping_sub(1), spelling.as_ptr().addr().wrapping_mul(0x9E37_79B9) >> 24);
    while table.get(at & mask).is_some_and(|entry| entry.as_ref().is_some_and(|(own, _)| !std::ptr::eq(*own, spelling)))
    {
        at += 1;
    }
    at & mask
}

impl Lookups {
    #[inline(always)]
    pub fn get(&self, spelling: &'static str) -> Option<Found> {
        let table = self.0.borrow();
        Some(table.get(place(&table, spelling))?.as_ref()?.1.clone())
    }

    pub fn insert(&self, spelling: &'static str, found: Found) {
        let mut table = self.0.borrow_mut();
        let entries: Vec<_> = table.drain(..).flatten().chain([(spelling, found)]).collect();
        table.resize((2 * entries.len()).next_power_of_two(), None);
        for entry in entries {
            let at = place(&table, entry.0);
            table[at] = Some(entry);
        }
    }

    pub fn clear(&self) {
        self.0.take();
    }
}
