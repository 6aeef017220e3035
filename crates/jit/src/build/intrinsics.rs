//! The builtins that promise to agree with [`Intrinsic::apply`], as machine code.

use super::elements::KEYS;
use super::state::{Operand, Region, Val};
use super::{Attempt, Builder};
use crate::ir::{Ref, Test, Unary};
use creole_bytecode::Tag;
use creole_heap::layout;
use creole_vm::Intrinsic;

impl Builder<'_> {
    /// Gives `None`, having done nothing, if the builtin must be called.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Operand]) -> Attempt<Option<Operand>> {
        use Intrinsic::*;
        let Some((&first, rest)) = operands.split_first().filter(|_| !self.is_careful()) else { return Ok(None) };
        let (Some(tag), bits) = (first.val.tags.single(), first.val.bits) else { return Ok(None) };
        let integer = |bits| Operand::owned(Tag::Int, bits);
        Ok(Some(match (intrinsic, tag, rest) {
            (ByteLength | Length, Tag::Str, []) => {
                if intrinsic == Length {
                    self.expect_ascii(bits)?;
                }
                integer(self.read(Region::Frozen, bits, layout::STR_LEN))
            }
            (Count, Tag::Array, []) | (Count | Length, Tag::List | Tag::Tuple | Tag::Dict, []) => {
                integer(self.length(tag, bits))
            }
            (Count | Length, Tag::DictView | Tag::ListView, []) => {
                let array = self.container(first)?.block();
                if tag == Tag::ListView {
                    self.expect_packed(array)?;
                }
                integer(self.length(Tag::Array, array))
            }
            (CharacterCode, Tag::Str, []) => {
                let length = self.read(Region::Frozen, bits, layout::STR_LEN);
                self.require(Test::Equal, length, 1)?;
                let code = self.first_byte(bits);
                self.require(Test::Below, code, 128)?;
                integer(code)
            }
            (Character, Tag::Int, []) => {
                self.require(Test::Below, bits, 128)?;
                self.character(bits)
            }
            (SquareRoot, Tag::Float, []) => {
                self.require(Test::GreaterOrEqual, bits, Ref::Float(0))?;
                Operand::owned(Tag::Float, self.ir.unary(Unary::SquareRoot, bits))
            }
            (Absolute, Tag::Float, []) => Operand::owned(Tag::Float, self.ir.unary(Unary::Absolute, bits)),
            (Absolute, Tag::Int, []) => {
                let negated = self.checked(crate::ir::Binary::Sub, Ref::Int(0), bits)?;
                let is_negative = self.ir.test(Test::Less, bits, 0);
                integer(self.ir.select(is_negative, negated, bits))
            }
            (OfLength, Tag::Tuple, [length]) if length.val.is(Tag::Int) => {
                let count = self.item_count(tag, bits);
                self.require(Test::Equal, count, length.val.bits).map(|()| first)?
            }
            (Push, Tag::List, &[item]) => {
                self.append_item(tag, bits, item);
                Val::NULL.into()
            }
            (GetOr, Tag::Dict | Tag::DictView, [key] | [key, _]) if key.val.tags.within(KEYS) => {
                let (container, default) =
                    (self.container(first)?, rest.get(1).map_or(Val::NULL, |default| default.val));
                let found = self.find(&container, key.val, default, 0)?;
                // It may be the default's or the container's, so it cannot stay borrowed.
                self.own(Operand::new(found, super::state::Hold::FROM_HEAP)).into()
            }
            _ => return Ok(None),
        }))
    }
}
