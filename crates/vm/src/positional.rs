//! The short way for a call within one language whose arguments are all positional values: straight into the frame.

use crate::frame::{FrameRef, exit};
use crate::{Arguments, Bound, Code, Cx, Function, Language, Result};
use creole_heap::{Dict, Object, Tuple, Value};

/// A function, alone or bound, that takes a call's arguments as they are.
pub(crate) struct Plain<'a> {
    object: &'a Object,
    function: &'a Function,
    receiver: Option<&'a Value>,
    given: usize,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    pub fn of(from: &Language, callee: &'a Value, count: usize) -> Option<Self> {
        let (callee, receiver) =
            callee.payload::<Bound>().map_or((callee, None), |it| (&it.function, Some(&it.receiver)));
        let (object, given) = (callee.as_object()?, count + usize::from(receiver.is_some()));
        let function = object.payload::<Function>()?;
        (function.code.language == from && function.code.takes_plainly(given)).then_some(Self {
            object,
            function,
            receiver,
            given,
        })
    }

    #[inline(always)]
    pub fn is_builtin(&self) -> bool {
        self.function.code.builtin.is_some()
    }
}

impl Code {
    #[inline(always)]
    fn takes_plainly(&self, given: usize) -> bool {
        given >= self.fewest_plain_arguments as usize
            && (given <= self.most_arguments as usize || self.proto.signature.takes_rest)
    }
}

impl Cx {
    /// Pushes the callee's frame. `next` gives each argument in turn, and runs no guest code.
    #[inline(always)]
    pub(crate) fn push_plain(
        &mut self,
        callee: &Plain<'_>,
        mut next: impl FnMut(&mut Cx) -> Value,
    ) -> Result<FrameRef> {
        let &Plain { object, function, mut receiver, given } = callee;
        let (code, signature) = (function.code, &function.code.proto.signature);
        let fixed = given.min(code.most_arguments as usize);
        let unpacked = if callee.is_builtin() { given - fixed } else { 0 };
        let frame = self.push_frame(object, code, code.registers as usize + unpacked)?;
        frame.header().arguments = given.min(u16::MAX.into()) as u16;

        let mut next = |cx: &mut Cx| receiver.take().map_or_else(|| next(cx), Value::clone);
        // SAFETY: the frame has a register for each parameter, for the keywords and for the rest, and each is unset.
        let fill = |index: usize, value: Value| unsafe { frame.register(index).write(value) };
        (0..fixed).for_each(|index| fill(index, next(self)));
        let defaults = function.defaults.get(self).iter().enumerate().take(signature.parameters.len());
        defaults.skip(fixed).for_each(|(index, default)| fill(index, default.clone()));
        let rest = signature.parameters.len() + usize::from(signature.takes_keywords);
        if callee.is_builtin() {
            (rest..rest + unpacked).for_each(|index| fill(index, next(self)));
            return Ok(frame);
        }
        if signature.takes_keywords {
            fill(rest - 1, Dict::new().into());
        }
        if signature.takes_rest {
            fill(rest, Tuple::new((fixed..given).map(|_| next(self))).into());
        }
        Ok(frame)
    }

    /// [`Cx::call_from`] with positional arguments, of which the first may stand apart.
    pub fn call_positional(
        &mut self,
        from: &'static Language,
        callee: &Value,
        first: Option<&Value>,
        others: &[Value],
    ) -> Result<Value> {
        let mut arguments = first.into_iter().chain(others);
        match Plain::of(from, callee, usize::from(first.is_some()) + others.len()) {
            Some(plain) if !arguments.clone().any(Value::is_unset) => {
                self.check_depth()?;
                // The frame does not count its function, and guest code may drop the caller's last hold on it.
                let kept = callee.clone();
                let frame = self.push_plain(&plain, |cx| arguments.next().map(|it| it.resolve(cx).clone()).into())?;
                let result = if plain.is_builtin() {
                    self.run_builtin()
                } else {
                    frame.header().exit = exit::TO_NATIVE;
                    self.run()
                }?;
                drop(kept);
                self.serve().map(|()| result)
            }
            _ => self.call_generally(from, callee, Arguments::new(arguments)),
        }
    }
}
