//! Calling any callee with any arguments.

use crate::frame::{FrameRef, exit};
use crate::{Arguments, Bound, Code, Constructor, Cx, Function, Language, Result, Type};
use creole_heap::{Native, Value};

/// A callee, reduced to what will run.
pub(crate) struct Target {
    /// `None` for a class without an initialiser.
    pub function: Option<Native<Function>>,
    /// Arguments that go before the caller's, last first.
    pub receivers: smallvec::SmallVec<[Value; 2]>,
    pub constructor: Option<&'static Constructor>,
}

impl Target {
    pub fn code(&self) -> Option<&'static Code> {
        self.function.as_ref().map(|function| function.code)
    }

    /// The arguments that the function has no room for.
    fn surplus(&self, arguments: &Arguments) -> Option<Vec<Value>> {
        let code = self.code().filter(|code| !code.proto.signature.takes_rest)?;
        let surplus = arguments.positional.get((code.most_arguments as usize).saturating_sub(self.leading())..)?;
        (!surplus.is_empty()).then(|| surplus.to_vec())
    }

    /// How many arguments go before the caller's.
    pub fn leading(&self) -> usize {
        self.receivers.len() + usize::from(self.constructor.is_some())
    }
}

pub(crate) enum Started {
    Finished(Value),
    /// A frame is pushed. The value must be kept alive until it returns, and is the result if it constructs.
    Running(Value),
}

impl Cx {
    pub(crate) fn target(&mut self, from: &'static Language, callee: &Value) -> Result<Target> {
        let (mut callee, mut receivers) = (callee.clone(), smallvec::SmallVec::new());
        loop {
            if let Some(function) = callee.as_object().and_then(|object| object.native()) {
                return Ok(Target { function: Some(function), receivers, constructor: None });
            }
            if let Some(bound) = callee.payload::<Bound>() {
                receivers.push(bound.receiver.clone());
                callee = bound.function.clone();
                if receivers.len() > self.depth_limit.min(1 << 16) as usize {
                    return Err(self.fault(crate::Fault::TooDeep));
                }
                continue;
            }
            let class = Type::from_value(&callee);
            if let Some(constructor) = class.map(|class| self.constructor(class)).transpose()?.flatten() {
                let function = constructor.initialiser.as_ref().and_then(|function| function.as_object()?.native());
                return Ok(Target { function, receivers, constructor: Some(constructor) });
            }
            let owner = Type::of(&callee).map_or(from, |class| class.language);
            callee = owner.rules.callable(self, &callee)?;
        }
    }

    /// Runs a builtin, or pushes the frame of any other function.
    pub(crate) fn start(
        &mut self,
        from: &'static Language,
        target: Target,
        mut arguments: Arguments,
    ) -> Result<Started> {
        let instance = target.constructor.map(|constructor| Value::from(constructor.instantiate(self)));
        let Some(function) = target.function else { return Ok(Started::Finished(instance.into())) };
        for receiver in target.receivers.into_iter().chain(instance.clone()) {
            arguments.positional.insert(0, receiver);
        }
        let (code, mut given, any_named) = (function.code, arguments.positional.len(), !arguments.named.is_empty());
        if let Some(instance) = instance.as_ref().filter(|_| target.constructor.is_some_and(|it| it.keeps_arguments)) {
            let admit = |value: &Value| code.language.admit(self, from, value.resolve(self).clone());
            let admitted = arguments.positional[1..].iter().map(admit).collect::<Result<Vec<_>>>()?;
            Constructor::keep_arguments(self, instance, &admitted);
        }
        let bound = self.bind(from, &function, arguments)?;
        if any_named {
            let last = bound[..code.proto.signature.positional()].iter().rposition(|value| !value.is_unset());
            given = given.max(last.map_or(0, |last| last + 1));
        }
        let frame = self.push_frame(function.object(), code, bound.len().max(code.registers as usize))?;
        frame.header().arguments = given.min(u16::MAX.into()) as u16;
        bound.into_iter().enumerate().for_each(|(index, value)| *frame.slot(self, index) = value);
        if code.builtin.is_some() {
            let result = self.run_builtin()?;
            return Ok(Started::Finished(match instance {
                Some(instance) => instance,
                None => from.admit(self, code.language, result)?,
            }));
        }
        frame.header().exit = match instance {
            Some(_) => exit::CONSTRUCTS,
            None if from != code.language => exit::ADMITS,
            None => 0,
        };
        Ok(Started::Running(instance.unwrap_or_else(|| function.into())))
    }

    /// Runs the builtin whose frame is the current one, and pops that.
    #[inline(always)]
    pub(crate) fn run_builtin(&mut self) -> Result<Value> {
        let frame = self.frame;
        let builtin = frame.code().builtin.expect("the frame is a builtin's");
        // SAFETY: nothing writes a builtin's registers while it runs.
        let result = (builtin.run)(self, unsafe { &*frame.all() });
        self.pop_frame();
        result
    }

    /// Calls with arguments in the form of the running language, and gives the result in that form.
    #[inline]
    pub fn call(&mut self, callee: &Value, arguments: &[Value]) -> Result<Value> {
        self.call_positional(self.language(), callee, None, arguments)
    }

    /// Calls with arguments in the form of a language, and gives the result in that form.
    #[inline]
    pub fn call_from(&mut self, from: &'static Language, callee: &Value, arguments: Arguments) -> Result<Value> {
        let is_direct = |it: &Function| it.code.language == from && it.code.takes_values;
        match arguments.named.is_empty() && callee.payload().is_none_or(is_direct) {
            true => self.call_positional(from, callee, None, &arguments.positional),
            false => self.call_generally(from, callee, arguments),
        }
    }

    pub(crate) fn call_generally(
        &mut self,
        from: &'static Language,
        callee: &Value,
        arguments: Arguments,
    ) -> Result<Value> {
        self.check_depth()?;
        let target = self.target(from, callee)?;
        let (code, language) = (target.code(), target.code().map_or(from, |code| code.language));
        let surplus = target.surplus(&arguments);
        let result = match self.start(from, target, arguments)? {
            Started::Finished(result) => result,
            Started::Running(kept) => {
                let how = std::mem::replace(&mut self.frame.header().exit, exit::TO_NATIVE);
                let result = self.run_with_surplus(surplus)?;
                if how == exit::CONSTRUCTS {
                    self.judge_initialiser(language, result)?;
                    kept
                } else {
                    let result = from.admit(self, language, result)?;
                    if from == language { result } else { self.as_handed_by(code, result) }
                }
            }
        };
        self.serve().map(|()| result)
    }

    fn run_with_surplus(&mut self, surplus: Option<Vec<Value>>) -> Result<Value> {
        let Some(surplus) = surplus else { return self.run() };
        let frame = self.frame;
        self.surplus.push((frame, surplus));
        let result = self.run();
        // Coroutines end their calls in any order.
        self.surplus.iter().rposition(|(owner, _)| *owner == frame).map(|at| self.surplus.remove(at));
        result
    }

    /// The arguments that Rust has given a running function beyond its parameters.
    pub fn surplus(&self, frame: FrameRef) -> &[Value] {
        let is_from_rust = frame.header().exit == exit::TO_NATIVE;
        self.surplus.iter().rfind(|(owner, _)| is_from_rust && *owner == frame).map_or(&[], |(_, surplus)| surplus)
    }

    #[inline]
    pub(crate) fn judge_initialiser(&mut self, language: &Language, result: Value) -> Result<()> {
        if result.is_null() { Ok(()) } else { language.rules.initialiser_returned(self, result) }
    }
}
