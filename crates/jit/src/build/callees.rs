//! What a call will run: splitting it by its callees, and looking through bound functions, classes and callable objects.

use super::guards::Question;
use super::state::{Hold, Operand, Place, Region};
use super::{Attempt, Builder, Declined};
use crate::ir::{Ref, Test};
use crate::profile::Callee;
use creole_bytecode::{Instruction, Tag, Tags, aux};
use creole_heap::{Shape, layout::OBJECT_SHAPE};
use creole_vm::tier::{Frame, layout};
use creole_vm::{Code, Constructor, Function, Habits, Type};

/// What a call will run.
pub struct Target {
    /// `None` for a class without an initialiser.
    pub function: Option<(Ref, &'static Code)>,
    pub constructor: Option<&'static Constructor>,
    /// The first argument that a bound function brings.
    pub bound: Option<Operand>,
    /// Whether the call's pair has a receiver.
    pub has_receiver: bool,
}

impl Target {
    pub fn leading(&self) -> usize {
        usize::from(self.constructor.is_some()) + usize::from(self.bound.is_some()) + usize::from(self.has_receiver)
    }
}

impl Callee {
    fn shape(self) -> &'static Shape {
        match self {
            Self::Code(shape, _) | Self::Bound(shape, ..) | Self::Instance(shape) => shape,
            Self::Class(class) => class.value().as_object().expect("a class is an object").shape(),
        }
    }
}

impl Builder<'_> {
    /// Splits the instruction by what an object is, and gives the function or the generator's frame in it.
    pub(super) fn choose_callee(&mut self, object: Ref, is_generator: bool) -> Attempt<(Callee, Ref)> {
        let (record, shape) = (self.record(), self.shape_of(object));
        let is_kind = |callee: &Callee| callee.shape().plan().payload.is::<creole_vm::Generator>() == is_generator;
        let mut shapes: Vec<_> =
            record.callees.iter().copied().filter(is_kind).map(|it| (it.shape().address(), it)).collect();
        shapes.sort_by_key(|(shape, _)| record.callees.iter().position(|callee| callee.shape().address() == *shape));
        shapes.dedup_by_key(|(shape, _)| *shape);
        let has_shape =
            |builder: &mut Self, callee: Callee| builder.ir.test(Test::Equal, shape, Ref::to(callee.shape()));
        let is_open = record.has_other_callees || !record.callees.iter().all(is_kind);
        let sample = self.choose(Question::Shape, shapes, is_open, has_shape)?;
        self.learn_word(shape, Ref::to(sample.shape()));
        let (holder, offset) = match sample {
            Callee::Class(_) | Callee::Instance(_) => return Ok((sample, object)),
            Callee::Code(..) if is_generator => {
                (self.read(Region::Frozen, object, layout::GENERATOR_FRAME), std::mem::offset_of!(Frame, code))
            }
            Callee::Code(..) => (object, layout::FUNCTION_CODE),
            Callee::Bound(_, inner, _) => {
                let function =
                    self.value_at(Place::new(Region::Frozen, object, layout::BOUND_FUNCTION), Tag::Object.into())?.bits;
                self.expect_word(Place::new(Region::Shapes, function, OBJECT_SHAPE), Ref::to(inner))?;
                (function, layout::FUNCTION_CODE)
            }
        };
        let running = self.read(Region::Frozen, holder, offset);
        let code_of = |callee| {
            if let Callee::Code(_, code) | Callee::Bound(.., code) = callee { Ref::to(code) } else { Ref::Int(0) }
        };
        let alike = record
            .callees
            .iter()
            .filter(|callee| std::ptr::eq(callee.shape(), sample.shape()))
            .map(|&it| (it.key(), it));
        let runs = |builder: &mut Self, callee| builder.ir.test(Test::Equal, running, code_of(callee));
        let callee = self.choose(Question::Callee, alike, record.has_other_callees, runs)?;
        self.learn_word(running, code_of(callee));
        Ok((callee, holder))
    }

    /// What an operand is as a callee, and the function or the class in it.
    pub(super) fn callee(&mut self, index: usize) -> Attempt<(Callee, Ref)> {
        let object = self.peek_through(index, Tags::NONE, Tags::NONE, Tag::Object.into())?.val.bits;
        match self.constant_at(object).and_then(Callee::of) {
            Some(callee @ Callee::Class(_)) => Ok((callee, object)),
            Some(callee @ Callee::Code(shape, _)) if shape.plan().payload.is::<Function>() => Ok((callee, object)),
            // A call with this many callees is quicker without a case for each.
            _ if self.record().has_other_callees && self.record().callees.len() > 4 => Err(Declined),
            _ => self.choose_callee(object, false),
        }
    }

    pub(super) fn target(&mut self, it: &Instruction) -> Attempt<Target> {
        let ((callee, function), slot) = (self.callee(1)?, self.slot_of(it.word(1)));
        let has_receiver = it.has(aux::RECEIVER) && {
            let (val, unset) = (self.tagged(slot + 1), Tags::from(Tag::Unset));
            let forms = [Tags::PLAIN, unset]
                .into_iter()
                .filter(|&tags| tags != unset || self.record().irregular || val.is(Tag::Unset));
            let forms: Vec<_> = forms.map(|tags| (tags.0 as usize, tags)).collect();
            let tags = self.choose(Question::Receiver, forms, false, |builder, tags| builder.has_tag(val, tags))?;
            !self.learn_tags(val, tags).is(Tag::Unset)
        };
        let mut target = Target { function: None, constructor: None, bound: None, has_receiver };
        match callee {
            Callee::Code(_, code) => target.function = Some((function, code)),
            Callee::Bound(.., code) => {
                let bound = self.lend(slot);
                let receiver =
                    self.value_at(Place::new(Region::Frozen, bound.val.bits, layout::BOUND_RECEIVER), Tags::PLAIN)?;
                (target.function, target.bound) =
                    (Some((function, code)), Some(Operand::new(receiver, bound.hold.inside())));
            }
            Callee::Class(class) if class.has_habits(Habits::LACKS_CONSTRUCTOR) => {
                self.aim_at_caller(&mut target, callee, slot)?
            }
            Callee::Instance(_) => self.aim_at_caller(&mut target, callee, slot)?,
            Callee::Class(class) => {
                let constructor = class.constructor.get().ok_or(Declined)?;
                self.assume(constructor);
                target.constructor = Some(constructor);
                if let Some(initialiser) = &constructor.initialiser {
                    let code =
                        initialiser.payload::<Function>().map(|it| it.code).filter(|code| code.builtin.is_none());
                    target.function = Some((self.constant(initialiser, Hold::Pinned).val.bits, code.ok_or(Declined)?));
                }
            }
        }
        Ok(target)
    }

    /// Makes the target the function that the callee's type runs for a call.
    fn aim_at_caller(&mut self, target: &mut Target, callee: Callee, slot: usize) -> Attempt {
        let class = Type::of_shape(callee.shape());
        let (caller, code) =
            class.caller.get().and_then(|it| Some((it, it.payload::<Function>()?.code))).ok_or(Declined)?;
        self.assume(class);
        target.function = Some((self.constant(caller, Hold::Pinned).val.bits, code));
        target.bound = Some(self.lend(slot));
        Ok(())
    }

    pub(super) fn branch_on_place(&mut self, it: &Instruction) -> Attempt {
        let target = self.target(it)?;
        let position = target.leading() + it.index(2);
        let wants_place = target.function.is_some_and(|(_, code)| code.takes_reference(position, None));
        self.decide(it, Ref::Int(wants_place.into()), true)
    }
}
