//! The layout: counters, then the heads of the chains, then the records in the order of their writing.
//!
//! A record is only ever appended. When there is no room, the live ones are moved together and the oldest dropped.

use std::hash::BuildHasher;
use std::sync::atomic::{Ordering, compiler_fence};
use twox_hash::XxHash3_128;

const WORD: usize = 8;
const BYTES_PER_CHAIN: usize = 256;

#[derive(Clone, Copy)]
pub enum Counter {
    /// 1 unless the table is new or being changed. One that a process has died in is emptied.
    IsWhole,
    Seed,
    /// The offset past the last record.
    End,
    Started,
    Entries,
    LiveBytes,
    Hits,
    Misses,
    Inserts,
    Evictions,
}

const CHAINS: usize = 16 * WORD;

/// The words of a record, which its key and its value follow.
#[derive(Clone, Copy)]
enum Field {
    Next,
    KeyLength,
    ValueLength,
    /// 0 once it has been removed.
    Created,
    Lifetime,
}

const RECORD: usize = 5 * WORD;

pub struct Entry<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    pub created: u64,
    /// In seconds; 0 for no limit.
    pub lifetime: u64,
}

pub struct Table<'a> {
    bytes: &'a mut [u8],
    now: u64,
}

impl<'a> Table<'a> {
    pub(crate) fn open(bytes: &'a mut [u8], now: u64) -> Self {
        let mut table = Self { bytes, now };
        if table.counter(Counter::IsWhole) != 1 {
            table.clear();
        }
        table
    }

    fn word(&self, at: usize) -> usize {
        self.bytes[at..].first_chunk().map_or(0, |&word| usize::from_ne_bytes(word))
    }

    fn set_word(&mut self, at: usize, value: usize) {
        self.bytes[at..at + WORD].copy_from_slice(&value.to_ne_bytes());
    }

    pub fn counter(&self, counter: Counter) -> usize {
        self.word(counter as usize * WORD)
    }

    fn set_counter(&mut self, counter: Counter, value: usize) {
        self.set_word(counter as usize * WORD, value);
    }

    fn count(&mut self, counter: Counter, change: isize) {
        self.set_counter(counter, self.counter(counter).wrapping_add_signed(change));
    }

    fn field(&self, record: usize, field: Field) -> usize {
        self.word(record + field as usize * WORD)
    }

    fn change<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.set_counter(Counter::IsWhole, 0);
        compiler_fence(Ordering::SeqCst);
        let result = work(self);
        compiler_fence(Ordering::SeqCst);
        self.set_counter(Counter::IsWhole, 1);
        result
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn chains(&self) -> usize {
        self.size() / BYTES_PER_CHAIN
    }

    fn first_record(&self) -> usize {
        CHAINS + self.chains() * WORD
    }

    /// How many bytes records may take in all.
    pub fn capacity(&self) -> usize {
        self.size() - self.first_record()
    }

    fn chain(&self, key: &[u8]) -> usize {
        CHAINS + XxHash3_128::oneshot_with_seed(self.counter(Counter::Seed) as u64, key) as usize % self.chains() * WORD
    }

    fn entry(&self, record: usize) -> Entry<'_> {
        let (key, rest) = self.bytes[record + RECORD..].split_at(self.field(record, Field::KeyLength));
        let [created, lifetime] = [Field::Created, Field::Lifetime].map(|field| self.field(record, field) as u64);
        Entry { key, value: &rest[..self.field(record, Field::ValueLength)], created, lifetime }
    }

    fn length(&self, record: usize) -> usize {
        RECORD + self.field(record, Field::KeyLength) + self.field(record, Field::ValueLength)
    }

    fn is_live(&self, entry: &Entry<'_>) -> bool {
        entry.created != 0 && (entry.lifetime == 0 || self.now <= entry.created.saturating_add(entry.lifetime))
    }

    /// The word that points to the record of a key, and that record.
    fn find(&self, key: &[u8]) -> Option<(usize, usize)> {
        let links = std::iter::successors(Some(self.chain(key)), |&link| Some(self.word(link)));
        let mut pairs = links.map(|link| (link, self.word(link))).take_while(|&(_, record)| record != 0);
        pairs.find(|&(_, record)| self.entry(record).key == key)
    }

    /// Looks without counting a hit or a miss.
    pub fn peek(&self, key: &[u8]) -> Option<Entry<'_>> {
        self.find(key).map(|(_, record)| self.entry(record)).filter(|entry| self.is_live(entry))
    }

    pub fn get(&mut self, key: &[u8]) -> Option<Entry<'_>> {
        let record = self.find(key).map(|(_, record)| record).filter(|&record| self.is_live(&self.entry(record)));
        self.count(if record.is_some() { Counter::Hits } else { Counter::Misses }, 1);
        record.map(|record| self.entry(record))
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let within = |record: usize| (record < self.counter(Counter::End)).then_some(record);
        let records =
            std::iter::successors(within(self.first_record()), move |&record| within(record + self.length(record)));
        records.map(|record| self.entry(record)).filter(|entry| self.is_live(entry))
    }

    fn link(&mut self, record: usize) {
        let (chain, length) = (self.chain(self.entry(record).key), self.length(record));
        self.set_word(record + Field::Next as usize * WORD, self.word(chain));
        self.set_word(chain, record);
        self.count(Counter::Entries, 1);
        self.count(Counter::LiveBytes, length as isize);
        self.set_counter(Counter::End, record + length);
    }

    /// Says whether there was a live entry.
    pub fn remove(&mut self, key: &[u8]) -> bool {
        let Some((link, record)) = self.find(key) else { return false };
        let was_live = self.is_live(&self.entry(record));
        self.change(|table| {
            table.set_word(link, table.field(record, Field::Next));
            table.set_word(record + Field::Created as usize * WORD, 0);
            table.count(Counter::Entries, -1);
            table.count(Counter::LiveBytes, -(table.length(record) as isize));
        });
        was_live
    }

    fn forget_records(&mut self) {
        let first = self.first_record();
        self.bytes[CHAINS..first].fill(0);
        for (counter, value) in [(Counter::End, first), (Counter::Entries, 0), (Counter::LiveBytes, 0)] {
            self.set_counter(counter, value);
        }
    }

    /// Makes room for so many bytes and for an eighth of the table, so that this is seldom needed.
    fn compact(&mut self, wanted: usize) {
        let live: usize = self.entries().map(|entry| RECORD + entry.key.len() + entry.value.len()).sum();
        let mut excess = (live + wanted + self.capacity() / 8).saturating_sub(self.capacity());
        let (mut record, end) = (self.first_record(), self.counter(Counter::End));
        self.forget_records();
        while record < end {
            let (length, is_live) = (self.length(record), self.is_live(&self.entry(record)));
            if is_live && excess > 0 {
                excess = excess.saturating_sub(length);
                self.count(Counter::Evictions, 1);
            } else if is_live {
                let place = self.counter(Counter::End);
                self.bytes.copy_within(record..record + length, place);
                self.link(place);
            }
            record += length;
        }
    }

    /// Says whether the entry fits in the table at all. If not, nothing changes.
    pub fn set(&mut self, key: &[u8], value: &[u8], lifetime: u64) -> bool {
        let length = RECORD + key.len() + value.len();
        if length > self.capacity() {
            return false;
        }
        self.remove(key);
        self.change(|table| {
            if table.counter(Counter::End) + length > table.size() {
                table.compact(length);
            }
            let record = table.counter(Counter::End);
            let fields = [0, key.len(), value.len(), table.now as usize, lifetime as usize];
            fields.into_iter().enumerate().for_each(|(index, word)| table.set_word(record + index * WORD, word));
            let (own_key, own_value) = table.bytes[record + RECORD..record + length].split_at_mut(key.len());
            own_key.copy_from_slice(key);
            own_value.copy_from_slice(value);
            table.link(record);
            table.count(Counter::Inserts, 1);
        });
        true
    }

    /// Gives an entry another value of the same length, and leaves its age. Says whether it has.
    pub fn overwrite(&mut self, key: &[u8], value: &[u8]) -> bool {
        let fits = |&(_, record): &(usize, usize)| self.entry(record).value.len() == value.len();
        let start = self.find(key).filter(fits).map(|(_, record)| record + RECORD + key.len());
        start.map(|start| self.change(|table| table.bytes[start..start + value.len()].copy_from_slice(value))).is_some()
    }

    pub fn clear(&mut self) {
        self.change(|table| {
            table.bytes[WORD..CHAINS].fill(0);
            table.set_counter(Counter::Seed, std::hash::RandomState::new().hash_one(()) as usize);
            table.set_counter(Counter::Started, table.now as usize);
            table.forget_records();
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use std::collections::HashMap;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), cases: 64, failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_key_gives_its_last_value_or_has_been_evicted(steps in proptest::collection::vec((0..40u8, proptest::option::of(0..600usize)), 0..300)) {
            let (mut bytes, mut model) = (vec![0; 8192], HashMap::new());
            let mut table = Table::open(&mut bytes, 1);
            for (step, (key, length)) in steps.into_iter().enumerate() {
                match length.map(|length| vec![step as u8; length]) {
                    Some(value) => {
                        prop_assert!(table.set(&[key], &value, 0));
                        prop_assert_eq!(table.get(&[key]).unwrap().value, &value);
                        model.insert(key, value);
                    }
                    None => _ = (table.remove(&[key]), model.remove(&key)),
                }
                prop_assert!(table.entries().all(|entry| model[&entry.key[0]] == entry.value && table.peek(entry.key).is_some()));
                prop_assert_eq!(table.entries().count(), table.counter(Counter::Entries));
                prop_assert!(table.counter(Counter::Entries) + table.counter(Counter::Evictions) >= model.len());
            }
        }
    }

    #[test]
    fn entries_expire_and_one_that_is_too_large_changes_nothing() {
        let mut bytes = vec![0; 8192];
        assert!(Table::open(&mut bytes, 100).set(b"k", b"v", 5));
        assert!(!Table::open(&mut bytes, 100).set(b"k", &[0; 8192], 0));
        assert_eq!([105, 106].map(|now| Table::open(&mut bytes, now).peek(b"k").is_some()), [true, false]);
    }

    #[test]
    fn a_table_that_was_left_half_changed_is_emptied() {
        let mut bytes = vec![0; 8192];
        let mut table = Table::open(&mut bytes, 1);
        table.set(b"k", b"v", 0);
        table.set_counter(Counter::IsWhole, 0);
        assert_eq!(Table::open(&mut bytes, 1).entries().count(), 0);
    }
}
