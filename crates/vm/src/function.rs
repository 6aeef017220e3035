//! The two kinds of callee that the VM calls without asking a language.

use crate::{Builtin, Code, Cx, Language, Role};
use creole_heap::{Locked, Object, Trace, Value};

#[derive(Trace)]
#[repr(C)]
pub struct Function {
    pub code: &'static Code,
    /// As many as the code declares: values, or the cells of shared variables.
    pub(crate) captures: Box<[Value]>,
    /// The values of missing arguments, by parameter. Where there is none, an optional parameter starts unset.
    pub defaults: Locked<Vec<Value>>,
    /// Whatever else its language records about this function.
    pub details: Locked<Option<creole_heap::Dict>>,
}

impl Function {
    pub fn new(code: &'static Code, captures: Vec<Value>) -> Self {
        assert_eq!(captures.len(), code.proto.captures as usize);
        Self { code, captures: captures.into(), defaults: Locked::default(), details: Locked::default() }
    }

    #[inline(always)]
    pub fn captures(&self) -> &[Value] {
        &self.captures
    }
}

/// A callee together with its first argument.
#[derive(Trace)]
#[repr(C)]
pub struct Bound {
    pub function: Value,
    pub receiver: Value,
}

impl Cx {
    #[inline]
    pub fn function(&mut self, code: &'static Code, captures: Vec<Value>) -> Value {
        let role = if code.builtin.is_some() { Role::Builtin } else { Role::Function };
        Object::with(code.shape_for(self, role), Function::new(code, captures)).into()
    }

    /// A builtin as a value. `prefix` goes before its name in messages, as `list.` does.
    pub fn builtin(&mut self, language: &'static Language, builtin: &'static Builtin, prefix: &str) -> Value {
        let code = self.builtin_code(language, builtin, prefix);
        self.function(code, Vec::new())
    }
}
