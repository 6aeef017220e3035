//! Blocks that are not allocated until something could look at them: instances, tuples, the cells of variables and
//! views, closures and bound functions. Most that a loop makes never are.
//!
//! Such a block is a list of words in the state, and a [`Ref::Unborn`] is its address. If one gets into the graph
//! all the same, the function is built again without any.

use super::Builder;
use super::state::{Edge, Hold, Place, Region, State, Val};
use crate::exit::Kind;
use crate::ir::{Ref, Unary, Width};
use crate::runtime::{self, function};
use creole_bytecode::{Tag, Tags};
use creole_heap::{Shape, Value, layout};
use creole_vm::tier::layout::{BOUND_FUNCTION, FUNCTION_CODE};
use creole_vm::{Code, Constructor};

const MAX_VALUES: usize = 12;
const MAX_UNBORN: usize = 16;
/// The words before the values: the shape or the length, and the object's number.
const HEAD: usize = 2;
/// A closure's first value is an integer whose payload lies where its code would. The captures follow.
const CLOSURE_VALUES: usize = FUNCTION_CODE - layout::VALUE_PAYLOAD;

#[derive(Clone, PartialEq)]
pub struct Unborn {
    pub kind: Kind,
    count: u32,
    /// Empty once it has been born or has died. It refers only to older blocks.
    pub words: Vec<Ref>,
}

impl Unborn {
    /// The offsets of the first word and of the first value.
    fn offsets(&self) -> [usize; 2] {
        match self.kind {
            Kind::Tuple => [layout::TUPLE_LEN, layout::TUPLE_ITEMS],
            Kind::Instance => [layout::OBJECT_SHAPE, layout::OBJECT_PAYLOAD],
            Kind::Cell | Kind::AliasingCell => [usize::MAX, layout::CELL_VALUE],
            Kind::Bound => [layout::OBJECT_SHAPE, BOUND_FUNCTION],
            Kind::Closure => [layout::OBJECT_SHAPE, CLOSURE_VALUES],
        }
    }

    fn index_at(&self, offset: usize) -> Option<usize> {
        let [head, values] = self.offsets();
        let index = if offset == head { 0 } else { HEAD + offset.checked_sub(values)? / size_of::<u64>() };
        (index < self.words.len()).then_some(index)
    }

    fn is_float(&self, index: usize) -> bool {
        index > HEAD && (index - HEAD) % 2 == 1 && self.words[index - 1] == Tag::Float.into()
    }
}

impl State {
    pub(super) fn unborn_at(&self, address: Ref) -> Option<&Unborn> {
        self.unborn.get(address.unborn()?).filter(|block| !block.words.is_empty())
    }

    pub(super) fn unborn_word(&self, place: Place) -> Option<Ref> {
        self.unborn_at(place.base).and_then(|block| Some(block.words[block.index_at(place.offset)?]))
    }

    /// Says whether the place is in an unborn block that may hold the word.
    pub(super) fn set_unborn_word(&mut self, place: Place, word: Ref) -> bool {
        let index = self.unborn_at(place.base).and_then(|block| block.index_at(place.offset));
        let found = place.base.unborn().zip(index).filter(|_| word.unborn() < place.base.unborn());
        found.map(|(block, index)| self.unborn[block].words[index] = word).is_some()
    }

    /// Says whether the address is an unborn block's.
    pub(super) fn retain_unborn(&mut self, address: Ref) -> bool {
        let block = self.unborn_at(address).and(address.unborn());
        block.map(|block| self.unborn[block].count += 1).is_some()
    }

    fn holders(&mut self) -> impl Iterator<Item = &mut Ref> {
        let words = self.unborn.iter_mut().flat_map(|block| &mut block.words);
        self.slots.iter_mut().map(|slot| &mut slot.val.bits).chain(words)
    }

    /// Numbers the blocks in the order of the slots, so that states which are alike name them alike.
    pub(super) fn renumber_unborn(&mut self) {
        fn visit(state: &State, address: Ref, order: &mut Vec<Ref>) {
            if let Some(block) = state.unborn_at(address).filter(|_| !order.contains(&address)) {
                block.words.iter().for_each(|&word| visit(state, word, order));
                order.push(address);
            }
        }
        if self.unborn.is_empty() {
            return;
        }
        let mut order = Vec::new();
        self.slots.iter().for_each(|slot| visit(self, slot.val.bits, &mut order));
        self.unborn = order.iter().filter_map(|&address| self.unborn_at(address).cloned()).collect();
        for word in self.holders().filter(|word| word.unborn().is_some()) {
            *word = Ref::Unborn(order.iter().position(|address| address == word).map_or(u32::MAX, |it| it as u32));
        }
    }

    /// Whether both have blocks of the same sizes, in the same places.
    pub(super) fn has_unborn_like(&self, other: &Self) -> bool {
        let is_alike = |(own, other): (&Unborn, &Unborn)| {
            own.kind == other.kind
                && own.words.iter().map(|it| it.unborn()).eq(other.words.iter().map(|it| it.unborn()))
        };
        self.unborn.len() == other.unborn.len()
            && self.unborn.iter().zip(&other.unborn).all(is_alike)
            && (self.unborn.is_empty()
                || self
                    .slots
                    .iter()
                    .zip(&other.slots)
                    .all(|(own, other)| own.val.bits.unborn() == other.val.bits.unborn()))
    }

    pub(super) fn join_unborn(&mut self, other: &Self) {
        for (own, other) in self.unborn.iter_mut().zip(&other.unborn) {
            for index in 0..own.words.len().min(other.words.len()) {
                // A float whose tag varies is a word like any other.
                if own.words[index] != other.words[index] || (own.words[index].is_float() && !own.is_float(index)) {
                    own.words[index] = Ref::Varying;
                }
            }
        }
    }

    /// The words that vary in a template: each one's block and index, and whether it is a float.
    pub(super) fn varying_words(&self) -> Vec<(usize, usize, bool)> {
        let all = self.unborn.iter().enumerate().flat_map(|(number, block)| {
            let varying = (0..block.words.len()).filter(|&index| block.words[index] == Ref::Varying);
            varying.map(move |index| (number, index, block.is_float(index)))
        });
        all.collect()
    }

    /// Between instructions, only slots and other blocks hold counts.
    pub(super) fn recount_unborn(&mut self) {
        for number in 0..self.unborn.len() {
            let address = Ref::Unborn(number as u32);
            let in_slots =
                self.slots.iter().filter(|slot| slot.val.bits == address && slot.hold == Hold::Owned).count();
            let in_blocks = self.unborn.iter().flat_map(|block| &block.words).filter(|&&word| word == address).count();
            self.unborn[number].count = (in_slots + in_blocks) as u32;
        }
    }
}

impl Builder<'_> {
    fn may_delay(&mut self, values: usize) -> bool {
        self.delays_births
            && values <= MAX_VALUES
            && self.state.unborn.len() < MAX_UNBORN
            && !self.is_frugal()
            && !self.ir.is_cold()
    }

    fn is_in_loop(&mut self) -> bool {
        (0..self.state.scopes.len()).any(|depth| {
            let scope = self.state.scopes[depth];
            self.loops_of(scope.code.0).range(..=scope.pc).any(|(_, &end)| scope.pc < end)
        })
    }

    fn conceive(&mut self, kind: Kind, head: [Ref; HEAD], values: &[Val]) -> Ref {
        let words = head.into_iter().chain(values.iter().flat_map(|val| [val.tag, val.bits])).collect();
        self.state.unborn.push(Unborn { kind, count: 1, words });
        self.has_delayed = true;
        Ref::Unborn(self.state.unborn.len() as u32 - 1)
    }

    /// Programs can see the numbers of later objects, so an object takes its own at once.
    fn head_for(&mut self, shape: &Shape) -> [Ref; HEAD] {
        let [number] =
            if shape.plan().numbered { self.ir.call(function!(runtime::take_number), &[]) } else { [Ref::Int(0)] };
        [Ref::to(shape), number]
    }

    /// Takes the value's count if it gives a cell.
    pub(super) fn unborn_cell(&mut self, kind: Kind, value: Val) -> Option<Ref> {
        self.may_delay(1).then(|| self.conceive(kind, [Ref::Int(0); HEAD], &[value]))
    }

    /// Moves a variable's value into an unborn cell, and says whether it has.
    pub(super) fn enclose_unborn(&mut self, slot: usize, tag: Tag) -> bool {
        if self.state.slots[slot].val.tags.meets(Tags::INDIRECT) || !self.may_delay(1) {
            return false;
        }
        let value = self.move_out(slot);
        let value = self.own(value);
        let cell = self.conceive(Kind::Cell, [Ref::Int(0); HEAD], &[value]);
        self.set_slot(slot, Val::of(tag, cell).into());
        true
    }

    /// Takes the counts of both values.
    pub(super) fn bound_function(&mut self, shape: &Shape, function: Val, receiver: Val) -> Ref {
        let head = self.head_for(shape);
        let bound = self.conceive(Kind::Bound, head, &[function, receiver]);
        if self.may_delay(2) && !shape.finalized.get() { bound } else { self.born(bound) }
    }

    /// Takes the counts of the captures.
    pub(super) fn new_closure(&mut self, code: &'static Code, captures: &[Val]) -> Ref {
        let Some(shape) = code.function_shape().filter(|it| !it.finalized.get() && self.may_delay(1 + captures.len()))
        else {
            let [items, count] = self.fill_buffer(captures);
            return self.ir.call::<1>(function!(runtime::closure), &[self.worker(), Ref::to(code), items, count])[0];
        };
        let head = self.head_for(shape);
        self.conceive(Kind::Closure, head, &[&[Val::of(Tag::Int, Ref::to(code))], captures].concat())
    }

    pub(super) fn unborn_capture(closure: Ref, index: usize) -> Option<Place> {
        closure.unborn().map(|_| Place::new(Region::Frozen, closure, CLOSURE_VALUES + (1 + index) * size_of::<Value>()))
    }

    pub(super) fn unborn_instance(&mut self, constructor: &Constructor) -> Option<Ref> {
        let (shape, plan) = (constructor.shape, constructor.shape.plan());
        let is_plain = constructor.prepare.is_none() && !shape.finalized.get() && plan.payload.is::<()>();
        // Only in a loop is an instance likely enough to die here.
        if !is_plain || !self.may_delay(plan.declared + plan.spare) || !self.is_in_loop() {
            return None;
        }
        let mut values = vec![Val::UNSET; plan.declared + plan.spare];
        for (slot, value) in &constructor.defaults {
            let value = self.constant(value, Hold::Pinned);
            values[*slot] = self.own(value);
        }
        let head = self.head_for(shape);
        Some(self.conceive(Kind::Instance, head, &values))
    }

    /// Takes the counts of the items if it gives a tuple.
    pub(super) fn unborn_tuple(&mut self, items: &[Val]) -> Option<Ref> {
        let head = [Ref::Int(items.len() as i64), Ref::Int(0)];
        (!items.is_empty() && self.may_delay(items.len())).then(|| self.conceive(Kind::Tuple, head, items))
    }

    /// Takes an unborn block out of the state, and gives its values too.
    fn take_unborn(&mut self, address: Ref) -> Option<(Unborn, Vec<Val>)> {
        let block = self.state.unborn_at(address)?.clone();
        let values = (0..(block.words.len() - HEAD) / 2).map(|index| {
            let place = Place::new(Region::Values, address, block.offsets()[1] + index * size_of::<Value>());
            let val = self.tag_at(place);
            self.with_bits(place, val)
        });
        let values = values.collect();
        self.state.unborn[address.unborn()?].words.clear();
        Some((block, values))
    }

    /// Says whether the address is an unborn block's.
    pub(super) fn release_unborn(&mut self, address: Ref) -> bool {
        let Some(number) = self.state.unborn_at(address).and(address.unborn()) else { return false };
        self.state.unborn[number].count -= 1;
        if self.state.unborn[number].count == 0
            && let Some((block, values)) = self.take_unborn(address)
        {
            values.into_iter().for_each(|val| self.release(val));
            if block.words[1] != Ref::Int(0) {
                self.ir.call::<0>(function!(runtime::return_number), &[block.words[1]]);
            }
        }
        true
    }

    /// The word, or the real address of the block that it stands for, which is allocated now.
    pub(super) fn born(&mut self, word: Ref) -> Ref {
        while let Some(&inner) = self
            .state
            .unborn_at(word)
            .and_then(|block| block.words.iter().find(|&&inner| self.state.unborn_at(inner).is_some()))
        {
            self.born(inner);
        }
        let Some((block, values)) = self.take_unborn(word) else { return word };
        let (head, first) = (block.words[0], block.offsets()[1]);
        let [address] = match block.kind {
            Kind::Tuple => self.ir.call(function!(runtime::blank_tuple), &[head]),
            Kind::Instance => self.ir.call(function!(runtime::blank_object), &block.words[..HEAD]),
            Kind::Cell => self.ir.call(function!(runtime::blank_cell), &[]),
            Kind::AliasingCell => self.ir.call(function!(runtime::aliasing_cell), &[Tag::Unset.into(), Ref::Int(0)]),
            Kind::Bound => self.ir.call(function!(runtime::blank_bound), &block.words[..HEAD]),
            Kind::Closure => {
                let [items, count] = self.fill_buffer(&values);
                self.ir.call(function!(runtime::numbered_closure), &[head, block.words[1], items, count])
            }
        };
        match block.kind {
            Kind::Tuple => self.remember(Place::new(Region::Frozen, address, layout::TUPLE_LEN), head),
            Kind::Cell | Kind::AliasingCell => {}
            _ => self.remember(Place::new(Region::Shapes, address, layout::OBJECT_SHAPE), head),
        }
        if block.count != 1 {
            self.ir.store(Width::Half, address, layout::COUNT, i64::from(block.count));
        }
        let is_stored = |(_, val): &(usize, Val)| !val.is(Tag::Unset) && block.kind != Kind::Closure;
        for (index, val) in values.into_iter().enumerate().filter(is_stored) {
            let place = Place::new(Region::Values, address, first + index * size_of::<Value>());
            self.ir.set_word(address, place.offset, val.tag);
            self.ir.set_word(address, place.payload().offset, val.bits);
            if !matches!(block.kind, Kind::Tuple | Kind::Bound) {
                self.remember(place, val.tag);
            }
        }
        self.state.holders().filter(|holder| **holder == word).for_each(|holder| *holder = address);
        address
    }

    /// Allocates all of an edge's blocks.
    pub(super) fn with_all_born(&mut self, edge: Edge) -> Edge {
        if edge.state.unborn.is_empty() {
            return edge;
        }
        let is_backward = edge.is_backward;
        self.resume(edge);
        (0..self.state.unborn.len()).for_each(|number| _ = self.born(Ref::Unborn(number as u32)));
        self.state.unborn.clear();
        Edge { is_backward, ..self.suspend() }
    }

    /// What an edge passes for the words that vary in a template.
    pub(super) fn varying_arguments(&mut self, template: &State) -> Vec<Ref> {
        let argument = |(block, index, is_float): (usize, usize, bool)| {
            self.ir.unary(if is_float { Unary::FromBits } else { Unary::ToBits }, self.state.unborn[block].words[index])
        };
        template.varying_words().into_iter().map(argument).collect()
    }
}
