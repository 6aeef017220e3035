//! Reading an instruction's operands as the profile says they will be, and writing its result.

use super::guards::Question;
use super::registers::ALIASES;
use super::state::{Hold, Operand, Place, UNCOUNTED, Val};
use super::{Attempt, Builder, Declined};
use crate::profile::{LEVELS, Seen};
use creole_bytecode::{Instruction, Role, Tag, Tags};

/// The containers that change their form when they cross.
pub const ARRAYS: Tags = Tags::of(&[Tag::Array, Tag::DictView]);
/// With more tags than this, a value is not worth a guard on them.
const MAX_GUARDED_TAGS: u32 = 2;

/// The tags to guard on, out of those that are allowed.
pub fn likely(seen: Tags, allowed: Tags) -> Tags {
    if (1..=MAX_GUARDED_TAGS).contains(&(seen & allowed).0.count_ones()) { seen & allowed } else { allowed }
}

impl Builder<'_> {
    pub(super) fn seen(&self, index: usize) -> Seen {
        self.profile().map_or(Seen::default(), |profile| profile.operands[self.state.scope().pc + 1 + index])
    }

    /// The tags to expect of the result that goes to an operand.
    pub(super) fn likely_result(&self, index: usize, crosses: bool) -> Tags {
        likely(self.seen(index).results, if crosses { Tags::PLAIN.without(ARRAYS) } else { Tags::PLAIN })
    }

    /// Splits the instruction by a value's tag: one case for each that was seen and is `apart`, and one for the
    /// rest that is allowed.
    pub(super) fn sort_by_tag(
        &mut self,
        question: Question,
        val: Val,
        seen: Tags,
        apart: Tags,
        allowed: Tags,
    ) -> Attempt<Val> {
        let possible = if val.tags.meets(seen) { val.tags & seen } else { val.tags };
        let (together, is_blind) =
            (allowed.without(apart), possible.0.count_ones() > LEVELS as u32 && !val.tags.meets(seen));
        let rest = possible
            .meets(together)
            .then(|| if val.tags.within(together) { together } else { likely(possible, together) });
        let singles = (possible & apart & allowed).iter().filter(|_| !is_blind).map(Tags::from);
        let groups = rest.into_iter().chain(singles).map(|tags| (tags.0 as usize, tags));
        let tags =
            self.choose(question, groups, !possible.within(allowed), |builder, tags| builder.has_tag(val, tags))?;
        Ok(self.learn_tags(val, tags))
    }

    /// An operand's value, borrowed, behind the cells whose tags are `through`.
    pub(super) fn peek_through(&mut self, index: usize, through: Tags, apart: Tags, allowed: Tags) -> Attempt<Operand> {
        let word = self.it().word(index);
        if let Some(constant) = word.constant() {
            let operand = self.constant(&self.code().constants()[constant], Hold::Pinned);
            return if operand.val.tags.within(allowed) { Ok(operand) } else { Err(Declined) };
        }
        let (slot, seen, apart, allowed) = (self.slot_of(word), self.seen(index), apart | through, allowed | through);
        let val = self.tagged(slot);
        self.sort_by_tag(Question::Tag(index, 0), val, seen.levels[0], apart, allowed)?;
        let mut operand = self.lend(slot);
        for level in 1..LEVELS {
            if !operand.val.tags.within(through) {
                break;
            }
            let (cell, place) = (operand.val.bits, Place::in_cell(operand.val.bits));
            let val = self.tag_at(place);
            let val = self.sort_by_tag(Question::Tag(index, level), val, seen.levels[level], apart, allowed)?;
            operand = Operand { cell: Some(cell), ..Operand::new(self.with_bits(place, val), operand.hold.inside()) };
        }
        if operand.val.tags.meets(through) { Err(Declined) } else { Ok(operand) }
    }

    /// An operand that is set, with each of the tags that are `apart` in a case of its own.
    pub(super) fn peek_apart(&mut self, index: usize, apart: Tags) -> Attempt<Operand> {
        self.peek_through(index, Tags::INDIRECT, apart, Tags::PLAIN)
    }

    pub(super) fn peek(&mut self, index: usize) -> Attempt<Operand> {
        self.peek_apart(index, Tags::NONE)
    }

    /// An operand that has exactly one of the tags. Any other is declined.
    pub(super) fn peek_one_of(&mut self, index: usize, tags: Tags) -> Attempt<(Tag, Operand)> {
        let operand = self.peek_through(index, Tags::INDIRECT, tags, tags)?;
        Ok((operand.val.tags.single().ok_or(Declined)?, operand))
    }

    /// Finds out whether each result's register is a cell, so that assigning needs no guard.
    pub(super) fn prepare_results(&mut self, it: &Instruction) -> Attempt {
        for (index, (_, out)) in it.operands().enumerate().filter(|(_, (role, _))| *role == Role::Out) {
            let is_read = |(role, word): (Role, creole_bytecode::Word)| {
                matches!(role, Role::In | Role::Any | Role::Place)
                    && word.is_taken()
                    && word.register() == out.register()
            };
            let (slot, seen) = (self.slot_of(out), self.seen(index).levels[0]);
            let tags = self.state.slots[slot].val.tags;
            if it.operands().any(is_read) || tags.within(ALIASES) || !tags.meets(ALIASES) {
                continue;
            }
            let plain = if seen.without(ALIASES).within(UNCOUNTED) { UNCOUNTED } else { Tags::ALL.without(ALIASES) };
            let groups = [plain, Tag::Var.into(), Tag::Ref.into()].into_iter().filter(|tags| tags.meets(seen));
            let (val, groups) = (self.tagged(slot), groups.map(|tags| (tags.0 as usize, tags)));
            let tags =
                self.choose(Question::Tag(index, LEVELS), groups, false, |builder, tags| builder.has_tag(val, tags))?;
            self.learn_tags(val, tags);
        }
        Ok(())
    }

    /// The operand that was peeked, moved out of its register if that is a temporary.
    pub(super) fn acquire(&mut self, index: usize, peeked: Operand) -> Operand {
        let word = self.it().word(index);
        if !word.is_taken() {
            return peeked;
        }
        if peeked.cell.is_none() {
            return self.move_out(self.slot_of(word));
        }
        self.carry(peeked);
        self.discard(self.slot_of(word));
        self.put_down()
    }

    /// Releases those of the operands that are temporaries.
    pub(super) fn consume(&mut self, indexes: impl IntoIterator<Item = usize>) {
        let it = self.it();
        for word in indexes.into_iter().map(|index| it.word(index)).filter(|word| word.is_taken()) {
            self.discard(self.slot_of(word));
        }
    }

    /// Consumes operands, writes the result to the first, and goes on.
    pub(super) fn give(&mut self, result: impl Into<Operand>, consumed: impl IntoIterator<Item = usize>) -> Attempt {
        self.carry(result.into());
        self.consume(consumed);
        let result = self.put_down();
        self.assign(self.slot_of(self.it().word(0)), result);
        self.go_on()
    }
}
