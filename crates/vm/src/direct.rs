//! The short way for a call within one language whose parameters all take values: straight into the frame.
//!
//! It copies the arguments, so a call that turns out not to bind has changed nothing, and goes the long way for its
//! error.

use crate::frame::{FrameRef, exit};
use crate::{Arguments, Bound, Constructor, Cx, Function, Habits, Language, Lent, Result, Type};
use creole_heap::{Dict, Object, Tags, Tuple, Value};
use smallvec::SmallVec;
use std::mem::ManuallyDrop;

/// What a callee runs.
pub(crate) struct Direct<'a> {
    object: &'a Object,
    pub function: &'a Function,
    /// The instance that this makes is the first argument.
    pub constructor: Option<&'static Constructor>,
}

/// Arguments that are only lent. Each is set and no cell, and stays alive for as long as no guest code runs.
#[derive(Default)]
pub(crate) struct Given {
    positional: SmallVec<[ManuallyDrop<Value>; 8]>,
    named: SmallVec<[[ManuallyDrop<Value>; 2]; 4]>,
}

/// # Safety
/// The copy is not used once the original could have been dropped.
#[inline(always)]
unsafe fn lend(value: &Value) -> ManuallyDrop<Value> {
    // SAFETY: the copy is never dropped.
    ManuallyDrop::new(unsafe { value.duplicate() })
}

// Each method's caller keeps the values alive, and runs no guest code, until the arguments have been used.
#[expect(unsafe_op_in_unsafe_fn, reason = "one contract covers every line")]
impl Given {
    /// Gives `None` for a value that is unset.
    #[inline(always)]
    pub unsafe fn add(&mut self, value: &Value) -> Option<()> {
        self.positional.push(lend(crate::machine::resolved(value).if_set()?));
        Some(())
    }

    #[inline(always)]
    pub unsafe fn add_named(&mut self, name: &Value, value: &Value) -> Option<()> {
        name.as_str()?;
        self.named.push([lend(name), lend(crate::machine::resolved(value).if_set()?)]);
        Some(())
    }

    /// Finds what a callee runs, and adds the arguments that it brings itself.
    #[inline(always)]
    pub unsafe fn aim<'a>(&mut self, from: &Language, callee: &'a Value) -> Option<Direct<'a>> {
        let (mut object, mut constructor) = (callee.as_object()?, None);
        if object.payload::<Function>().is_none() {
            (object, constructor) = self.look_through(callee)?;
        }
        let function = object.payload::<Function>()?;
        (function.code.language == from && function.code.takes_values).then_some(Direct {
            object,
            function,
            constructor,
        })
    }

    #[inline]
    unsafe fn look_through<'a>(&mut self, callee: &'a Value) -> Option<(&'a Object, Option<&'static Constructor>)> {
        let bound = callee.payload::<Bound>();
        let callee = bound.map_or(callee, |bound| &bound.function);
        let mut function = callee;
        match Type::from_value(callee) {
            Some(class) if !class.has_habits(Habits::LACKS_CONSTRUCTOR) => {
                let constructor = class.constructor.get().filter(|it| it.prepare.is_none() && bound.is_none())?;
                let initialiser = constructor.initialiser.as_ref()?;
                initialiser
                    .payload::<Function>()
                    .filter(|it| it.code.builtin.is_none() && it.code.most_arguments > 0)?;
                self.add(&Value::NULL);
                return Some((initialiser.as_object()?, Some(constructor)));
            }
            _ if callee.payload::<Function>().is_some() => {}
            _ => {
                function = Type::of(callee)?.caller.get()?;
                self.add(callee);
            }
        }
        bound.map_or(Some(()), |bound| self.add(&bound.receiver))?;
        Some((function.as_object()?, None))
    }

    /// The callee's answer, if it is a builtin that may have a quick one.
    #[inline(always)]
    pub unsafe fn ask(&self, cx: &mut Cx, callee: &Direct<'_>) -> Option<Value> {
        let quick = callee.function.code.builtin?.quick.filter(|_| self.named.is_empty())?;
        Some(quick(cx, Lent::new(std::slice::from_raw_parts(self.positional.as_ptr().cast(), self.positional.len()))))
    }
}

impl Cx {
    /// Pushes the callee's frame, if the arguments bind. With `may_drop`, the callee may be given too many.
    #[inline(always)]
    pub(crate) fn push_direct(
        &mut self,
        callee: &Direct<'_>,
        given: &Given,
        may_drop: bool,
    ) -> Result<Option<FrameRef>> {
        let (code, count) = (callee.function.code, given.positional.len());
        let (signature, is_builtin) = (&code.proto.signature, code.builtin.is_some());
        let (fixed, rest) = given.positional.split_at(count.min(code.most_arguments as usize));
        let has_surplus = !rest.is_empty() && !signature.takes_rest;
        if !code.is_prepared() || (has_surplus && !(may_drop && code.proto.flags.drops_surplus)) {
            return Ok(None);
        }
        let unpacked = if is_builtin && signature.takes_rest { rest.len() } else { 0 };
        let frame = self.push_frame(callee.object, code, code.registers as usize + unpacked)?;
        frame.header().arguments = count.min(u16::MAX.into()) as u16;

        // SAFETY: the frame has a register for each parameter, for the keywords and for the rest, and each is unset.
        let fill = |index: usize, value: &Value| unsafe { frame.register(index).write(value.clone()) };
        fixed.iter().enumerate().for_each(|(index, value)| fill(index, value));
        let is_complete = fixed.len() == signature.parameters.len() && given.named.is_empty();
        if !is_complete && !self.bind_others(frame, callee.function, given) {
            self.pop_frame();
            return Ok(None);
        }
        let after = signature.parameters.len() + usize::from(signature.takes_keywords);
        if is_builtin {
            rest.iter().take(unpacked).enumerate().for_each(|(index, value)| fill(after + index, value));
        } else if signature.takes_keywords | signature.takes_rest {
            if signature.takes_keywords && frame.slot(self, after - 1).is_unset() {
                *frame.slot(self, after - 1) = Dict::new().into();
            }
            if signature.takes_rest {
                *frame.slot(self, after) = Tuple::new(rest.iter().map(|value| &**value)).into();
            }
        }
        if let Some(constructor) = callee.constructor {
            let instance = constructor.instantiate(self).into();
            if constructor.keeps_arguments {
                Constructor::keep_arguments(self, &instance, given.positional[1..].iter().map(|value| &**value));
            }
            *frame.slot(self, 0) = instance;
        }
        Ok(Some(frame))
    }

    /// Binds the named arguments and the defaults, and says whether every parameter then has what it needs.
    #[inline(never)]
    fn bind_others(&mut self, frame: FrameRef, function: &Function, given: &Given) -> bool {
        let (code, parameters) = (function.code, &function.code.proto.signature.parameters);
        for [name, value] in &given.named {
            let Some(text) = name.as_str() else { return false };
            match code.parameter_named(text) {
                Some(index) if frame.slot(self, index).is_unset() => {
                    *frame.slot(self, index) = Value::clone(value);
                    if index < code.most_arguments as usize {
                        frame.header().arguments = frame.header().arguments.max(index as u16 + 1);
                    }
                }
                None if code.proto.signature.takes_keywords => {
                    let keywords = frame.slot(self, parameters.len()).as_dict().cloned().unwrap_or_default();
                    if keywords.position_of(self, text).is_some() {
                        return false;
                    }
                    keywords.add(self, text.hash_code(), Value::clone(name), Value::clone(value));
                    *frame.slot(self, parameters.len()) = keywords.into();
                }
                _ => return false,
            }
        }
        for (index, parameter) in
            parameters.iter().enumerate().skip(given.positional.len().min(code.most_arguments as usize))
        {
            if frame.slot(self, index).is_unset() {
                match function.defaults.get(self).get(index).and_then(Value::if_set).cloned() {
                    Some(default) => *frame.slot(self, index) = default,
                    None if parameter.optional => {}
                    None => return false,
                }
            }
        }
        true
    }

    /// Makes a call for Rust, unless the arguments do not bind.
    #[inline(always)]
    fn call_directly(&mut self, callee: &Direct<'_>, given: &Given) -> Result<Option<Value>> {
        // SAFETY: no guest code has run since the arguments were gathered.
        if let Some(answer) = unsafe { given.ask(self, callee) }.filter(|answer| !answer.is_unset()) {
            return Ok(Some(answer));
        }
        self.check_depth()?;
        // The frame does not count its function, and guest code may drop the caller's last hold on it.
        let (kept, code) = (callee.object.clone(), callee.function.code);
        let Some(frame) = self.push_direct(callee, given, false)? else { return Ok(None) };
        let result = if code.builtin.is_some() {
            self.run_builtin()?
        } else {
            frame.header().exit = exit::TO_NATIVE;
            match callee.constructor {
                Some(_) => self.run_initialiser(frame)?,
                None => self.run()?,
            }
        };
        drop(kept);
        self.serve().map(|()| Some(result))
    }

    #[inline(never)]
    fn run_initialiser(&mut self, frame: FrameRef) -> Result<Value> {
        let (instance, language) = (frame.slot(self, 0).clone(), frame.code().language);
        let result = self.run()?;
        self.judge_initialiser(language, result).map(|()| instance)
    }

    /// [`Cx::call_from`] with positional arguments, of which the first may stand apart.
    #[inline]
    pub fn call_positional(
        &mut self,
        from: &'static Language,
        callee: &Value,
        first: Option<&Value>,
        others: &[Value],
    ) -> Result<Value> {
        self.call_with_keywords(from, callee, first, others, None)
    }

    /// Calls a function whose first registers are just these values, as most that Rust calls are.
    #[inline(always)]
    fn call_plainly(
        &mut self,
        callee: &Object,
        function: &Function,
        first: &[Value],
        others: &[Value],
    ) -> Result<Value> {
        let (code, count) = (function.code, first.len() + others.len());
        self.check_depth()?;
        let frame = self.push_frame(callee, code, code.registers as usize)?;
        (frame.header().arguments, frame.header().exit) = (count as u16, exit::TO_NATIVE);
        // SAFETY: the frame has a register for each parameter, and each is unset.
        let fill = |index: usize, value: &Value| unsafe { frame.register(index).write(value.clone()) };
        first.iter().for_each(|value| fill(0, value));
        (first.len()..).zip(others).for_each(|(index, value)| fill(index, value));
        function.defaults.get(self).iter().enumerate().skip(count).for_each(|(index, value)| fill(index, value));
        // The frame does not count its function, and guest code may drop the caller's last hold on it.
        let kept = callee.clone();
        let result = if code.builtin.is_some() { self.run_builtin() } else { self.run() }?;
        drop(kept);
        self.serve().map(|()| result)
    }

    /// The same, with the named arguments in a dict.
    pub fn call_with_keywords(
        &mut self,
        from: &'static Language,
        callee: &Value,
        first: Option<&Value>,
        others: &[Value],
        keywords: Option<&Dict>,
    ) -> Result<Value> {
        let leading = first.map_or(&[][..], std::slice::from_ref);
        let is_plain = |value: &Value| Tags::PLAIN.has(value.tag());
        if let Some(object) = callee.as_object().filter(|_| keywords.is_none())
            && let Some(function @ Function { code, .. }) = object.payload()
            && (code.language == from && code.takes_values && code.binds_simply(leading.len() + others.len()))
            && code.builtin.is_none_or(|builtin| builtin.quick.is_none())
            && (leading.iter().all(is_plain) && others.iter().all(is_plain))
        {
            return self.call_plainly(object, function, leading, others);
        }
        self.gather_and_call(from, callee, first, others, keywords)
    }

    #[inline(never)]
    fn gather_and_call(
        &mut self,
        from: &'static Language,
        callee: &Value,
        first: Option<&Value>,
        others: &[Value],
        keywords: Option<&Dict>,
    ) -> Result<Value> {
        let mut given = Given::default();
        // SAFETY: the caller holds the values, and nothing runs before they are copied into the frame.
        let direct = unsafe {
            given.aim(from, callee).filter(|_| {
                first.is_none_or(|first| given.add(first).is_some())
                    && others.iter().all(|value| given.add(value).is_some())
                    && keywords
                        .is_none_or(|it| it.iter(self).all(|(name, value)| given.add_named(name, value).is_some()))
            })
        };
        if let Some(direct) = direct
            && let Some(result) = self.call_directly(&direct, &given)?
        {
            return Ok(result);
        }
        self.call_slowly(from, callee, first, others, keywords)
    }

    #[cold]
    fn call_slowly(
        &mut self,
        from: &'static Language,
        callee: &Value,
        first: Option<&Value>,
        others: &[Value],
        keywords: Option<&Dict>,
    ) -> Result<Value> {
        let named = crate::Keywords(keywords.cloned()).pairs(self);
        self.call_generally(from, callee, Arguments::new(first.into_iter().chain(others)).with_named(named))
    }
}
