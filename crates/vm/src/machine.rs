//! What the hot loop's handlers are made of: unchecked reads of operands, and the common cases that stay out of line.

use crate::frame::{Frame, FrameRef, exit};
use crate::{Code, Cx, Function, Generator, Result, Site, Type};
use creole_bytecode::{Word, aux};
use creole_heap::{Kind, Str, Tag, Value};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

/// Strings up to this size are joined without asking whether there is room.
const SMALL_JOIN: usize = 1 << 16;

/// The interpreter's own registers.
#[derive(Clone, Copy)]
pub struct Machine {
    pub frame: FrameRef,
    pub pc: *const u32,
}

// Every method needs `pc` to be at a verified instruction of the frame's code, and operands to have the right role.
#[expect(unsafe_op_in_unsafe_fn, reason = "one contract covers every line")]
impl Machine {
    #[inline(always)]
    pub unsafe fn word(self, index: usize) -> Word {
        Word(*self.pc.add(1 + index))
    }

    #[inline(always)]
    pub unsafe fn int(self, index: usize) -> i64 {
        (self.word(index).0 as i32).into()
    }

    #[inline(always)]
    pub unsafe fn aux(self) -> u32 {
        *self.pc >> 8
    }

    #[inline(always)]
    pub unsafe fn register<'a>(self, index: usize) -> &'a mut Value {
        &mut *self.frame.register(0).byte_add(*self.pc.add(1 + index).cast::<u16>() as usize * 8)
    }

    /// The register after an operand's, in a pair or a loop.
    #[inline(always)]
    pub unsafe fn after<'a>(self, index: usize, by: usize) -> &'a mut Value {
        &mut *std::ptr::from_mut(self.register(index)).add(by)
    }

    #[inline(always)]
    pub unsafe fn any<'a>(self, index: usize) -> &'a Value {
        match self.word(index).constant() {
            Some(constant) => self.frame.code().tables().0.get_unchecked(constant),
            None => self.register(index),
        }
    }

    #[inline(always)]
    pub unsafe fn site(self, index: usize) -> &'static Site {
        self.frame.code().tables().1.get_unchecked(self.word(index).0 as usize)
    }

    /// What an operand stands for, behind any cells. It may be unset.
    #[inline(always)]
    pub unsafe fn peek<'a>(self, index: usize) -> &'a Value {
        resolved(self.any(index))
    }

    /// Drops an operand if it is a temporary.
    #[inline(always)]
    pub unsafe fn consume(self, index: usize) {
        if self.word(index).is_taken() && self.register(index).tag().is_counted() {
            drop(self.register(index).take());
        }
    }

    /// The value of an operand that is set.
    #[inline(always)]
    pub unsafe fn own(self, index: usize) -> Value {
        let stored = self.any(index);
        if !stored.tag().is_counted() {
            stored.duplicate()
        } else if self.word(index).is_taken() && !stored.tag().is_indirect() {
            self.register(index).take()
        } else {
            let value = resolved(stored).clone();
            self.consume(index);
            value
        }
    }

    /// Copies a call's arguments, unless one of them needs the slow path; then nothing has changed.
    #[inline(always)]
    pub unsafe fn pass(self, count: usize, to: *mut Value, by_reference: u32) -> bool {
        for index in 0..count {
            let stored = self.any(3 + index);
            let value = if by_reference.unbounded_shr(index as u32) & 1 != 0 {
                let (word, locals) = (self.word(3 + index), self.frame.code().proto.locals.len());
                if self.aux() & aux::PLACES == 0 || word.constant().is_some() || word.register() >= locals {
                    return self.take_back(index, to);
                }
                Value::cell(Tag::Ref, (*Value::end_of_chain(self.register(3 + index), Tag::Var)).make_reference())
            } else if (Tag::Null..Tag::Str).contains(&stored.tag()) {
                stored.duplicate()
            } else if resolved(stored).is_unset() {
                return self.take_back(index, to);
            } else {
                self.own(3 + index)
            };
            to.add(index).write(value);
        }
        true
    }

    #[cold]
    pub unsafe fn take_back(self, passed: usize, from: *mut Value) -> bool {
        for index in 0..passed {
            let value = from.add(index).read();
            if self.word(3 + index).is_taken() {
                *self.register(3 + index) = value;
            }
        }
        false
    }

    /// Whether the call has a receiver in its callee's pair.
    #[inline(always)]
    pub unsafe fn has_receiver(self) -> bool {
        self.aux() & aux::RECEIVER != 0 && !self.after(1, 1).is_unset()
    }

    /// Builds the callee's frame, except for its first `leading` registers, if the arguments bind simply.
    #[inline(always)]
    pub unsafe fn push(
        self,
        cx: &mut Cx,
        callee: &Value,
        function: &Function,
        leading: usize,
        how: u8,
    ) -> Option<FrameRef> {
        let (code, count, caller) = (function.code, self.word(2).0 as usize, self.frame.header());
        let (frame, given) = (FrameRef(NonNull::new_unchecked(caller.top)), leading + count);
        let (top, depth) = (frame.register(code.registers as usize), caller.depth + code.frame_weight);
        let fits = code.binds_simply(given) && top as usize <= cx.stack.end && depth <= cx.depth_limit;
        if !fits || !self.pass(count, frame.register(leading), code.by_reference >> leading) {
            return None;
        }
        let mut register = frame.register(given);
        while register < top {
            register.cast::<Tag>().write_volatile(Tag::Unset);
            register = register.add(1);
        }
        for (index, default) in function.defaults.get(cx).iter().enumerate().skip(given) {
            frame.register(index).write(default.clone());
        }
        let (pc, function, arguments) = (code.instructions(), callee.bits(), given as u16);
        frame.0.write(Frame { code, pc, caller, top: top.cast(), function, depth, arguments, exit: how });
        Some(frame)
    }

    /// Calls a builtin, if its arguments bind simply.
    #[inline(never)]
    pub unsafe fn call_builtin(self, cx: &mut Cx, function: &Function, leading: usize) -> Result<Value> {
        let (code, count): (&Code, _) = (function.code, self.word(2).0 as usize);
        let builtin = code.builtin.unwrap_unchecked();
        let argument = |index: usize| match index.checked_sub(leading) {
            None => Some(&*self.after(1, 1)),
            Some(index) => (index < count).then(|| self.peek(3 + index)),
        };
        if let Some(intrinsic) = builtin.intrinsic
            && (1..=3).contains(&(leading + count))
            && (0..count).all(|index| !self.peek(3 + index).is_unset())
            && let Some(result) = intrinsic.apply(cx, argument(0).unwrap_unchecked(), argument(1), argument(2))
        {
            (0..count).for_each(|index| self.consume(3 + index));
            if leading > 0 {
                drop(self.after(1, 1).take());
            }
            return Ok(result);
        }
        let answer = builtin.quick.map(|quick| self.ask(cx, quick, leading, count)).unwrap_or_default();
        if !answer.is_unset() {
            if leading > 0 {
                drop(self.after(1, 1).take());
            }
            return Ok(answer);
        }
        let Some(frame) = self.push(cx, self.register(1), function, leading, 0) else { return Ok(Value::UNSET) };
        if leading > 0 {
            frame.register(0).write(self.after(1, 1).take());
        }
        cx.frame = frame;
        cx.run_builtin()
    }

    /// A quick builtin's answer to the receiver, if `leading`, and the operands. Those are consumed if there is one.
    #[inline(always)]
    pub unsafe fn ask(self, cx: &mut Cx, quick: crate::Quick, leading: usize, count: usize) -> Value {
        let mut lent = [const { std::mem::MaybeUninit::<Value>::uninit() }; 6];
        if leading + count > lent.len() {
            return Value::UNSET;
        }
        if leading > 0 {
            lent[0].write(self.after(1, 1).duplicate());
        }
        for index in 0..count {
            if lent[leading + index].write(self.peek(3 + index).duplicate()).is_unset() {
                return Value::UNSET;
            }
        }
        let answer = quick(cx, crate::Lent::new(std::slice::from_raw_parts(lent.as_ptr().cast(), leading + count)));
        if !answer.is_unset() {
            (0..count).for_each(|index| self.consume(3 + index));
        }
        answer
    }

    /// Runs a call to its end, if it is of a function with instructions whose arguments bind simply. Says whether it was.
    #[inline(always)]
    pub unsafe fn call_function(self, cx: &mut Cx) -> Result<bool> {
        let (callee, leading) = (self.register(1), usize::from(self.has_receiver()));
        let is_plain = |it: &&Function| it.code.language == self.frame.code().language && it.code.builtin.is_none();
        let function = callee.payload().filter(is_plain).filter(|_| self.aux() & (aux::SHAPED | aux::RAW) == 0);
        let Some(frame) = function.and_then(|function| self.push(cx, callee, function, leading, exit::TO_NATIVE))
        else {
            return Ok(false);
        };
        if leading > 0 {
            frame.register(0).write(self.after(1, 1).take());
        }
        cx.frame = frame;
        let result = cx.run()?;
        drop(self.register(1).take());
        replace(self.register(0), result);
        cx.serve()?;
        self.frame.header().pc = self.pc.add(4 + self.word(2).0 as usize);
        Ok(true)
    }

    /// Advances a loop over an iterator of its own language that is no generator. Says whether it is such a loop.
    #[inline(always)]
    pub unsafe fn advance_iterator(self, cx: &mut Cx) -> Result<bool> {
        let (subject, language) = (self.register(1), self.frame.code().language);
        if subject.payload::<Generator>().is_some() || Type::of(subject).is_none_or(|class| class.ruler != language) {
            return Ok(false);
        }
        let next = match language.rules.next(cx, &subject.clone())? {
            Some(value) => (replace(self.register(2), value), self.pc.offset(self.int(0) as isize)).1,
            None => (drop(self.register(1).take()), self.pc.add(4)).1,
        };
        cx.serve()?;
        self.frame.header().pc = next;
        Ok(true)
    }

    /// Runs an extension op that takes a few values which are set, and assigns its result. Says whether it has.
    #[inline(never)]
    pub unsafe fn extend(self, cx: &mut Cx) -> Result<bool> {
        let (extension, count) =
            (self.frame.code().unit().extensions[self.word(1).0 as usize], self.word(2).0 as usize);
        if self.aux() & (aux::RAW | aux::PLACES) != 0 {
            return Ok(false);
        }
        self.frame.header().pc = self.pc;
        cx.asker = Some(self.frame.code());
        let answer = extension.quick.map(|quick| self.ask(cx, quick, 0, count));
        let result = match answer.and_then(|answer| cx.noted(Some(answer).filter(|it| !it.is_unset()))) {
            Some(answer) => answer,
            None => {
                let (mut arguments, length) =
                    (ManuallyDrop::new([const { Value::UNSET }; 4]), count.max(extension.parameters.len()));
                if length > arguments.len() || (0..count).any(|index| self.peek(3 + index).is_unset()) {
                    return Ok(false);
                }
                (0..count).for_each(|index| std::ptr::write(&raw mut arguments[index], self.own(3 + index)));
                let result = (extension.run)(cx, &arguments[..length]);
                std::ptr::drop_in_place(&raw mut arguments[..count]);
                result?
            }
        };
        replace(self.register(0), result);
        cx.serve()?;
        self.frame.header().pc = self.pc.add(4 + count);
        Ok(true)
    }

    /// Makes a container of operands that are set.
    #[inline(never)]
    pub unsafe fn pack(self, count: usize) -> Option<Value> {
        let items = (2..2 + count).map(|index| self.own(index));
        (2..2 + count).all(|index| !self.peek(index).is_unset()).then(|| crate::quick::pack(self.aux() as u8, items))
    }

    /// Joins strings and integers, into the first of them if that is the result too.
    #[inline(never)]
    pub unsafe fn join(self, first: usize, count: usize) -> Option<Value> {
        let size = |index: usize| match self.peek(index).kind() {
            Kind::Str(text) => Some(text.len()),
            Kind::Int(number) => Some(2 + number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize),
            _ => None,
        };
        let parts = first + 1..first + count;
        let more =
            parts.clone().try_fold(0, |total, index| Some(total + size(index)?)).filter(|&more| more <= SMALL_JOIN)?;
        let is_ours = |index| self.word(index) == self.word(0);
        let grows = (is_ours(first) && !parts.clone().any(is_ours)) || self.word(first).is_taken();
        // A variable may be a reference, and another part an alias of it.
        let is_alone =
            || !self.word(first).is_taken() && !parts.clone().any(|it| std::ptr::eq(self.peek(it), self.peek(first)));
        let reused = grows && (self.any(first).tag() == Tag::Str || (self.peek(first).tag() == Tag::Str && is_alone()));
        let mut joined = match reused {
            true => (*Value::end_of_chain(self.register(first), Tag::Tie)).take(),
            false => Str::with_capacity(size(first).filter(|&size| size <= SMALL_JOIN)? + more).into(),
        };
        let text = joined.as_str_mut().unwrap_unchecked();
        text.reserve(more);
        for index in first + usize::from(reused)..first + count {
            match self.peek(index).kind() {
                Kind::Str(part) => text.append(part),
                _ => text.push_int(self.peek(index).bits() as i64),
            }
            self.consume(index);
        }
        Some(joined)
    }
}

/// # Safety
/// The caller holds the token, and uses the result before it changes any cell.
#[inline(always)]
pub unsafe fn resolved<'a>(value: &Value) -> &'a Value {
    // SAFETY: the chain is only read.
    unsafe { &*Value::end_of_chain(std::ptr::from_ref(value).cast_mut(), Tag::Tie) }
}

/// Assigns to a place that holds something counted.
///
/// # Safety
/// The caller holds the token, and keeps the place alive.
#[inline(always)]
pub unsafe fn replace(place: *mut Value, value: Value) {
    // SAFETY: the old value is dropped after the last use of the place.
    unsafe {
        let place = Value::end_of_chain(place, Tag::Ref);
        let old = (*place).duplicate();
        place.write(value);
        drop(old);
    }
}
