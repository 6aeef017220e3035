//! Elements of containers, whichever language keeps them. Those of another language pass only if they are neutral.

use super::state::{Hold, Operand, Place, Region, Slot, Val};
use super::{Attempt, Builder, Declined};
use crate::ir::{Binary, Ref, Test, Width};
use crate::runtime::{self, function};
use creole_bytecode::{Instruction, Op, Tag, Tags, Word, aux};
use creole_heap::{Value, layout};

pub const VIEWS: Tags = Tags::of(&[Tag::DictView, Tag::ListView]);
pub const KEYS: Tags = Tags::of(&[Tag::Int, Tag::Str]);
/// Every container, and strings.
pub const INDEXABLE: Tags =
    Tags::of(&[Tag::Str, Tag::Array, Tag::List, Tag::Tuple, Tag::Dict, Tag::DictView, Tag::ListView]);

/// A container, or the array behind a view.
#[derive(Clone, Copy)]
pub struct Container {
    /// As the program sees it.
    pub seen_as: Tag,
    pub tag: Tag,
    pub operand: Operand,
    pub crosses: bool,
}

impl Container {
    pub fn block(&self) -> Ref {
        self.operand.val.bits
    }
}

impl Builder<'_> {
    pub(super) fn container(&mut self, operand: Operand) -> Attempt<Container> {
        let seen_as = operand.val.tags.single().ok_or(Declined)?;
        let (tag, operand) = match VIEWS.has(seen_as) {
            true => {
                let array = self.value_at(Place::in_cell(operand.val.bits), Tag::Array.into())?;
                (Tag::Array, Operand { cell: Some(operand.val.bits), ..Operand::new(array, operand.hold.inside()) })
            }
            false => (seen_as, operand),
        };
        Ok(Container { seen_as, tag, operand, crosses: tag != Tag::Str && !self.code().language.containers.has(tag) })
    }

    fn peek_container(&mut self, index: usize, tags: Tags) -> Attempt<Container> {
        let operand = self.peek_one_of(index, tags)?.1;
        self.container(operand)
    }

    /// How many items a sequence has. A hashed array has none.
    pub(super) fn item_count(&mut self, tag: Tag, block: Ref) -> Ref {
        match tag {
            Tag::Str => self.read(Region::Frozen, block, layout::STR_LEN),
            Tag::Tuple => self.read(Region::Frozen, block, layout::TUPLE_LEN),
            _ => self.read(Region::Extents, block, layout::items().len),
        }
    }

    pub(super) fn length(&mut self, tag: Tag, block: Ref) -> Ref {
        if tag == Tag::Dict {
            return self.ir.call::<1>(function!(runtime::dict_length), &[self.worker(), block])[0];
        }
        let count = self.item_count(tag, block);
        if tag != Tag::Array {
            return count;
        }
        self.ir.unless(count, [count], |ir| ir.call(function!(runtime::array_length), &[block]))[0]
    }

    pub(super) fn expect_packed(&mut self, array: Ref) -> Attempt {
        self.expect_word(Place::new(Region::Extents, array, layout::ARRAY_HASHED), Ref::Int(0))
    }

    /// The place of an item whose index is within the sequence.
    pub(super) fn item_place(&mut self, tag: Tag, block: Ref, index: Ref) -> Place {
        if let (Tag::Tuple, Some(index @ 0..0x1_0000)) = (tag, index.constant()) {
            return Place::new(Region::Volatile, block, layout::TUPLE_ITEMS + index as usize * size_of::<Value>());
        }
        let (items, offset) = match tag {
            Tag::Tuple => (block, layout::TUPLE_ITEMS),
            _ => (self.read(Region::Extents, block, layout::items().pointer), 0),
        };
        let distance = self.ir.binary(Binary::Shl, index, i64::from(size_of::<Value>().ilog2()));
        Place::new(Region::Volatile, self.ir.binary(Binary::Add, items, distance), offset)
    }

    /// Guards an index. Once that has failed, an item's may count from the end.
    fn index_within(
        &mut self,
        it: &Instruction,
        container: &Container,
        tag: Tag,
        block: Ref,
        mut index: Ref,
    ) -> Attempt<Ref> {
        let count = self.item_count(tag, block);
        let wraps = matches!(it.op, Op::Item | Op::SetItem) && container.seen_as != Tag::DictView;
        if wraps && (self.is_careful() || index.constant().is_some()) {
            let sign = self.ir.binary(Binary::Shr, index, 63);
            let correction = self.ir.binary(Binary::And, sign, count);
            index = self.ir.binary(Binary::Add, index, correction);
        }
        self.require(Test::Below, index, count).map(|()| index)
    }

    /// Whether the key is an index into items, and not something to hash.
    fn is_indexed(&self, container: &Container, key: Val) -> Attempt<bool> {
        let hashes = matches!(container.seen_as, Tag::Array | Tag::DictView);
        match container.tag {
            Tag::Dict => Ok(false),
            _ if hashes => Ok(key.is(Tag::Int) && !self.record().irregular && !self.is_careful()),
            _ if key.is(Tag::Int) => Ok(true),
            _ => Err(Declined),
        }
    }

    /// Guards that a key means the same to the running language as to the container's.
    pub(super) fn expect_plain_key(&mut self, container: &Container, key: Val) -> Attempt {
        if container.crosses && container.tag == Tag::Dict {
            let text = self.expect(key, Tag::Str)?.bits;
            let [is_name] = self.ir.call(function!(runtime::is_name), &[text]);
            self.guard(is_name)?;
        }
        if container.crosses { self.expect_neutral_text(key) } else { Ok(()) }
    }

    /// Looks a key up in a hashed container, and lends the value or else the default.
    pub(super) fn find(&mut self, container: &Container, key: Val, default: Val, result: usize) -> Attempt<Val> {
        self.expect_plain_key(container, key)?;
        let find = if container.tag == Tag::Dict {
            function!(runtime::find_in_dict)
        } else {
            function!(runtime::find_in_array)
        };
        let found =
            self.ir.call(find, &[self.worker(), container.block(), key.tag, key.bits, default.tag, default.bits]);
        let val = self.expect(Val::returned(Tags::ALL, found), self.likely_result(result, container.crosses))?;
        if container.crosses {
            self.expect_neutral_text(val)?;
        }
        Ok(val)
    }

    pub(super) fn element(&mut self, it: &Instruction) -> Attempt {
        let container =
            self.peek_container(1, if it.op == Op::Item { INDEXABLE.without(Tag::Array.into()) } else { INDEXABLE })?;
        let (key, block, hold) = (self.peek_one_of(2, KEYS)?.1.val, container.block(), container.operand.hold.inside());
        if !self.is_indexed(&container, key)? {
            let found = self.find(&container, key, if it.has(aux::QUIET) { Val::NULL } else { Val::UNSET }, 0)?;
            return self.give(Operand::new(found, hold), [1, 2]);
        }
        if container.tag == Tag::Str && it.has(aux::PAIRS) {
            return Err(Declined);
        }
        if container.tag == Tag::Str && it.op == Op::Item {
            self.expect_ascii(block)?;
        }
        let index = self.index_within(it, &container, container.tag, block, key.bits)?;
        let result = if container.tag == Tag::Str {
            let byte = self.byte_at(block, index);
            self.character(byte)
        } else {
            let place = self.item_place(container.tag, block, index);
            self.result_at(place, hold, 0, container.crosses)?
        };
        self.give(result, [1, 2])
    }

    /// Makes the count of a string or an array say truly whether it is shared.
    pub(super) fn before_changing(&mut self, word: Word, operand: Operand, tag: Tag) {
        self.own_where(|slot| {
            slot.val.tags.has(tag) || (tag == Tag::Array && matches!(slot.hold, Hold::Borrowed { deep: true, .. }))
        });
        if operand.cell.is_none() {
            self.own_slot(self.slot_of(word));
        }
    }

    /// Records that the count of what an operand held has passed to another block.
    pub(super) fn changed(&mut self, word: Word, operand: Operand, bits: Ref) {
        match operand.cell {
            Some(cell) => self.write(Place::in_cell(cell).payload(), bits),
            None => {
                let slot = self.slot_of(word);
                let stale = self.state.slots[slot].in_memory();
                self.state.slots[slot] = Slot { val: Val { bits, ..operand.val }, hold: Hold::Owned, stale };
            }
        }
    }

    /// The block to write a value to: an array is copied if it is shared. A failed guard after this does no harm.
    fn writable(&mut self, it: &Instruction, container: &Container, value: Val) -> Attempt<Ref> {
        let (block, word) = (container.block(), it.word(0));
        if container.tag != Tag::Array {
            if matches!(it.op, Op::SetElement | Op::PushElement) {
                let cell = container.operand.cell.ok_or(Declined)?;
                let flags = match self.state.unborn_at(cell) {
                    Some(cell) => Ref::Int(-i64::from(cell.kind == crate::exit::Kind::AliasingCell)),
                    None => self.ir.load(Width::Byte, cell, layout::FLAGS),
                };
                let is_aliasing = self.ir.binary(Binary::And, flags, i64::from(layout::CELL_ALIASING_FLAG));
                self.guard(is_aliasing)?;
            }
            return Ok(block);
        }
        if value.tags.has(Tag::Array) {
            self.require(Test::NotEqual, value.bits, block)?;
        }
        self.before_changing(word, container.operand, Tag::Array);
        let count = self.ir.load(Width::Half, block, layout::COUNT);
        let is_unique = self.ir.test(Test::Equal, count, 1);
        if !self.is_careful() && !self.record().shared {
            return self.guard(is_unique).map(|()| block);
        }
        let [unique] = self.ir.unless(is_unique, [block], |ir| ir.call(function!(runtime::separate), &[block]));
        self.changed(word, container.operand, unique);
        Ok(unique)
    }

    fn peek_written(&mut self, it: &Instruction) -> Attempt<Container> {
        let by_value = matches!(it.op, Op::SetElement | Op::PushElement);
        self.peek_container(0, Tags::of(&[Tag::List, Tag::Dict]) | if by_value { Tag::Array.into() } else { VIEWS })
    }

    pub(super) fn set_element(&mut self, it: &Instruction) -> Attempt {
        let (container, key) = (self.peek_written(it)?, self.peek_one_of(1, KEYS)?.1.val);
        let (value, is_indexed) =
            (self.peek_stored(2, Tags::NONE, container.crosses)?, self.is_indexed(&container, key)?);
        if !is_indexed {
            self.expect_plain_key(&container, key)?;
        }
        let block = self.writable(it, &container, value.val)?;
        let place = if is_indexed {
            let index = self.index_within(it, &container, container.tag, block, key.bits)?;
            self.item_place(container.tag, block, index)
        } else {
            let [place] = match container.tag {
                Tag::Dict => {
                    self.ir.call(function!(runtime::place_in_dict), &[self.worker(), block, key.tag, key.bits])
                }
                _ => self.ir.call(function!(runtime::place_in_array), &[block, key.tag, key.bits]),
            };
            self.forget(Region::Extents);
            self.guard(place)?;
            Place::new(Region::Volatile, place, 0)
        };
        self.store(place, Tags::ALL, 2, value)?;
        self.consume(usize::from(it.op == Op::SetElement)..2);
        self.go_on()
    }

    /// Appends to a list, or to a packed array that is not shared.
    pub(super) fn append_item(&mut self, tag: Tag, block: Ref, item: Operand) {
        let (items, worker) = (layout::items(), self.worker());
        let (count, capacity) = (self.item_count(tag, block), self.ir.word(block, items.capacity));
        let has_room = self.ir.test(Test::Below, count, capacity);
        let [] = self.ir.unless(has_room, [], |ir| ir.call(function!(runtime::grow), &[worker, tag.into(), block]));
        self.state.memory.retain(|(place, _)| place.region != Region::Extents || place.offset != items.pointer);
        let (place, val) = (self.item_place(tag, block, count), self.own(item));
        self.write_value(place, val, Tags::ALL);
        let count = self.ir.binary(Binary::Add, count, 1);
        self.write(Place::new(Region::Extents, block, items.len), count);
    }

    pub(super) fn push_element(&mut self, it: &Instruction) -> Attempt {
        let container = self.peek_written(it)?;
        let value = self.peek_stored(1, Tags::NONE, container.crosses)?;
        match container.seen_as {
            Tag::Array => self.expect_packed(container.block())?,
            Tag::List => {}
            _ => return Err(Declined),
        }
        let block = self.writable(it, &container, value.val)?;
        let value = self.acquire(1, value);
        self.append_item(container.tag, block, value);
        self.consume((it.op == Op::PushItem).then_some(0));
        self.go_on()
    }

    pub(super) fn pack(&mut self, it: &Instruction) -> Attempt {
        let (tag, indexes) = (Tag::ALL[it.aux as u8 as usize], 2..2 + it.rest().len());
        if indexes.len() > 64 {
            return Err(Declined);
        }
        let items = indexes.clone().map(|index| self.peek(index)).collect::<Attempt<Vec<_>>>()?;
        let mut vals = Vec::new();
        for (index, item) in indexes.zip(items) {
            let item = self.acquire(index, item);
            vals.push(self.own(item));
        }
        if let Some(tuple) = (tag == Tag::Tuple).then(|| self.unborn_tuple(&vals)).flatten() {
            return self.give(Val::of(tag, tuple), []);
        }
        let [items, count] = self.fill_buffer(&vals);
        let [block] = self.ir.call(function!(runtime::pack), &[tag.into(), items, count]);
        if tag != Tag::Dict {
            let (region, offset) = if tag == Tag::Tuple {
                (Region::Frozen, layout::TUPLE_LEN)
            } else {
                (Region::Extents, layout::items().len)
            };
            self.remember(Place::new(region, block, offset), count);
        }
        self.give(Val::of(tag, block), [])
    }
}
