//! A set's hash table. It probes and grows as CPython's does, since programs print sets of small integers.

use crate::{mapping, protocol};
use creole_heap::{Buf, Heap, Locked, Trace, Value, new_buf};
use creole_vm::{Cx, Result};

const FEWEST_SLOTS: usize = 8;
/// The neighbours that a probe visits before it jumps.
const NEIGHBOURS: usize = 9;
/// A larger set doubles when it grows; a smaller one quadruples.
const LARGE: usize = 50_000;
/// The hash of a slot whose member was removed. No member has it.
const REMOVED: i64 = -1;

/// A key with its hash. In a free slot the key is unset.
#[derive(Clone, Default, Trace)]
pub struct Member {
    pub key: Value,
    pub hash: i64,
}

impl Member {
    #[inline]
    pub fn of(cx: &mut Cx, key: Value) -> Result<Self> {
        Ok(Self { hash: mapping::hash_for(cx, &key, "set element")?, key })
    }
}

struct Probe {
    mask: usize,
    base: usize,
    offset: usize,
    unused_bits: usize,
}

impl Probe {
    #[inline]
    fn new(hash: i64, slots: usize) -> Self {
        Self { mask: slots - 1, base: hash as usize & (slots - 1), offset: 0, unused_bits: hash as usize }
    }

    #[inline]
    fn slot(&self) -> usize {
        self.base + self.offset
    }

    #[inline]
    fn advance(&mut self) {
        if self.offset < NEIGHBOURS && self.base + NEIGHBOURS <= self.mask {
            self.offset += 1;
        } else {
            self.unused_bits >>= 5;
            (self.base, self.offset) = ((self.base * 5 + 1).wrapping_add(self.unused_bits) & self.mask, 0);
        }
    }
}

#[derive(Clone, Trace)]
struct Slots {
    /// A power of two long, and never full.
    slots: Buf<Member>,
    len: usize,
    /// The slots that hold a member or once did.
    touched: usize,
    /// Where `pop` looks first.
    finger: usize,
}

impl Slots {
    fn new(count: usize) -> Self {
        let mut slots = new_buf(count);
        slots.resize(count, Member::default());
        Self { slots, len: 0, touched: 0, finger: 0 }
    }

    /// Adds a member that is absent, to a table with room and no removed slots.
    fn place(&mut self, member: Member) {
        let mut probe = Probe::new(member.hash, self.slots.len());
        while !self.slots[probe.slot()].key.is_unset() {
            probe.advance();
        }
        self.slots[probe.slot()] = member;
        (self.len, self.touched) = (self.len + 1, self.touched + 1);
    }

    fn resize(&mut self, more_than: usize) {
        let new = Self { finger: self.finger, ..Self::new((more_than + 1).next_power_of_two().max(FEWEST_SLOTS)) };
        let old = std::mem::replace(self, new).slots;
        old.into_iter().filter(|member| !member.key.is_unset()).for_each(|member| self.place(member));
    }

    fn is_crowded_by(&self, more: usize) -> bool {
        (self.touched + more) * 5 >= (self.slots.len() - 1) * 3
    }

    fn grow(&mut self) {
        self.resize(self.len * if self.len > LARGE { 2 } else { 4 });
    }

    fn take(&mut self, slot: usize) -> Value {
        self.len -= 1;
        std::mem::replace(&mut self.slots[slot], Member { key: Value::UNSET, hash: REMOVED }).key
    }
}

#[derive(Trace)]
pub struct Table(Locked<Slots>);

impl Default for Table {
    fn default() -> Self {
        Self(Locked::new(Slots::new(FEWEST_SLOTS)))
    }
}

impl Table {
    #[inline]
    pub fn len(&self, heap: &Heap) -> usize {
        self.0.get(heap).len
    }

    /// The slot that holds an equal member, or else the one where it would go.
    #[inline]
    fn search(&self, cx: &mut Cx, key: &Value, hash: i64) -> Result<std::result::Result<usize, usize>> {
        'again: loop {
            let count = self.0.get(cx).slots.len();
            let (mut probe, mut removed) = (Probe::new(hash, count), None);
            loop {
                let slots = &self.0.get(cx).slots;
                let found = &slots[probe.slot()];
                if found.key.is_unset() && found.hash == REMOVED {
                    removed = Some(probe.slot());
                } else if found.key.is_unset() {
                    return Ok(Err(removed.filter(|&slot| slots[slot].key.is_unset()).unwrap_or(probe.slot())));
                } else if found.key.is(key) {
                    return Ok(Ok(probe.slot()));
                } else if found.hash == hash {
                    let candidate = found.key.clone();
                    let is_equal = protocol::equal(cx, &candidate, key)?;
                    let slots = &self.0.get(cx).slots;
                    if slots.len() != count || !slots[probe.slot()].key.is(&candidate) {
                        continue 'again;
                    } else if is_equal {
                        return Ok(Ok(probe.slot()));
                    }
                }
                probe.advance();
            }
        }
    }

    pub fn contains(&self, cx: &mut Cx, member: &Member) -> Result<bool> {
        Ok(self.search(cx, &member.key, member.hash)?.is_ok())
    }

    #[inline]
    pub fn contains_quickly(&self, cx: &mut Cx, key: &Value, hash: i64) -> Option<bool> {
        let mut probe = Probe::new(hash, self.0.get(cx).slots.len());
        loop {
            let found = &self.0.get(cx).slots[probe.slot()];
            if found.key.is_unset() && found.hash != REMOVED {
                return Some(false);
            }
            if let Some(candidate) = (found.hash == hash).then(|| found.key.clone())
                && crate::quick::values::equal(cx, &candidate, key)?
            {
                return Some(true);
            }
            probe.advance();
        }
    }

    pub fn add(&self, cx: &mut Cx, member: Member) -> Result<()> {
        let Err(slot) = self.search(cx, &member.key, member.hash)? else { return Ok(()) };
        let table = self.0.get_mut(cx);
        let was_untouched = std::mem::replace(&mut table.slots[slot], member).hash != REMOVED;
        (table.len, table.touched) = (table.len + 1, table.touched + usize::from(was_untouched));
        if was_untouched && table.is_crowded_by(0) {
            table.grow();
        }
        Ok(())
    }

    /// Says whether the member was there.
    pub fn discard(&self, cx: &mut Cx, member: &Member) -> Result<bool> {
        Ok(self.search(cx, &member.key, member.hash)?.map(|slot| self.0.get_mut(cx).take(slot)).is_ok())
    }

    pub fn pop(&self, heap: &mut Heap) -> Option<Value> {
        let table = self.0.get_mut(heap);
        let (count, start) = (table.slots.len(), table.finger % table.slots.len());
        let slot = (start..count).chain(0..start).find(|&slot| !table.slots[slot].key.is_unset())?;
        table.finger = slot + 1;
        Some(table.take(slot))
    }

    /// The first member at or after a slot, and its own slot.
    #[inline]
    pub fn at<'a>(&'a self, heap: &'a Heap, slot: usize) -> Option<(usize, &'a Member)> {
        (slot..).zip(self.0.get(heap).slots.get(slot..)?).find(|(_, member)| !member.key.is_unset())
    }

    pub fn members<'a>(&'a self, heap: &'a Heap) -> impl Iterator<Item = &'a Member> {
        self.0.get(heap).slots.iter().filter(|member| !member.key.is_unset())
    }

    /// Whether a test holds for every member. The test may change the table.
    pub fn all(&self, cx: &mut Cx, mut test: impl FnMut(&mut Cx, Member) -> Result<bool>) -> Result<bool> {
        let mut next = 0;
        while let Some((slot, member)) = self.at(cx, next).map(|(slot, member)| (slot, member.clone())) {
            if !test(cx, member)? {
                return Ok(false);
            }
            next = slot + 1;
        }
        Ok(true)
    }

    pub fn make_room(&self, heap: &mut Heap, more: usize) {
        let table = self.0.get_mut(heap);
        if table.is_crowded_by(more) {
            table.resize((table.len + more) * 2);
        }
    }

    /// Adds the members of another table.
    pub fn merge(&self, cx: &mut Cx, other: &Self) -> Result<()> {
        let more = other.len(cx);
        if std::ptr::eq(self, other) || more == 0 {
            return Ok(());
        }
        self.make_room(cx, more);
        let (own, source) = (self.0.get(cx), other.0.get(cx));
        if own.touched > 0 {
            return other.all(cx, |cx, member| self.add(cx, member).map(|()| true)).map(drop);
        }
        let merged = if own.slots.len() == source.slots.len() && source.touched == source.len {
            Slots { finger: 0, ..source.clone() }
        } else {
            let mut merged = Slots::new(own.slots.len());
            other.members(cx).for_each(|member| merged.place(member.clone()));
            merged
        };
        self.0.set(cx, merged);
        Ok(())
    }

    /// Drops the removed slots, if there are many.
    pub fn tidy(&self, heap: &mut Heap) {
        let table = self.0.get_mut(heap);
        if table.touched - table.len > (table.slots.len() - 1) / 4 {
            table.grow();
        }
    }

    /// Takes the contents of another table.
    pub fn replace(&self, heap: &mut Heap, other: Self) {
        let contents = other.0.replace(heap, Slots::new(FEWEST_SLOTS));
        self.0.set(heap, contents);
    }
}
