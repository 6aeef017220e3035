//! Functions, classes and ops that an embedder writes in Rust.

mod binding;
mod signature;

pub(crate) use binding::{install, overrider};
pub use signature::{Function, Method, Outcome};

use crate::Value;
use signature::{Failure, Parameter};
use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

/// Takes the Rust value of an instance, which a constructor sets, and the arguments.
type Body = dyn Fn(&mut Option<Box<dyn Any>>, Vec<Value>) -> Result<Value, Failure> + Send + Sync;

#[derive(Clone)]
struct Routine {
    name: &'static str,
    parameters: Vec<(&'static str, Parameter)>,
    body: Arc<Body>,
}

fn identifier(name: &'static str) -> &'static str {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    assert!(is_word && name.starts_with(|first: char| !first.is_ascii_digit()), "{name:?} is not an identifier");
    name
}

impl Routine {
    fn new(name: &'static str, names: &[&'static str], types: Vec<Parameter>, body: Arc<Body>) -> Self {
        assert_eq!(names.len(), types.len(), "{name} needs one name for each parameter");
        Self { name, parameters: names.iter().copied().map(identifier).zip(types).collect(), body }
    }

    fn of_function<A, F: Function<A, Output: Outcome>>(
        name: &'static str,
        names: &[&'static str],
        function: F,
    ) -> Self {
        Self::new(
            name,
            names,
            F::parameters(),
            Arc::new(move |_, arguments| function.call(arguments)?.into_value().map_err(Failure::Refused)),
        )
    }
}

/// Rust for both languages. Add it to [`Settings::extensions`](crate::Settings::extensions).
///
/// PHP gets its functions and classes as global ones, and Python as the members of a module with the extension's name.
/// Parameters are of types that implement [`FromValue`](crate::FromValue), and an `Option` may be left out. A result is
/// an [`Outcome`]. Nothing in an extension may panic, since that ends the process.
///
/// # Panics
/// Each method panics if a name is not an identifier, or the parameters and their names differ in number.
#[derive(Clone)]
#[must_use]
pub struct Extension {
    name: &'static str,
    functions: Vec<Routine>,
    classes: Vec<(&'static str, Vec<Routine>)>,
    ops: Vec<Routine>,
}

impl Extension {
    pub fn new(name: &'static str) -> Self {
        Self { name: identifier(name), functions: Vec::new(), classes: Vec::new(), ops: Vec::new() }
    }

    /// Adds a function, whose parameters have these names.
    pub fn function<A>(
        mut self,
        name: &'static str,
        parameters: &[&'static str],
        function: impl Function<A, Output: Outcome>,
    ) -> Self {
        self.functions.push(Routine::of_function(identifier(name), parameters, function));
        self
    }

    pub fn class<T>(mut self, class: Class<T>) -> Self {
        self.classes.push((class.name, class.methods));
        self
    }

    /// Adds an extension op. In either language, `__creole_op__("name", operand, …)` compiles to one instruction that runs
    /// it, with no lookup and no frame. It can also [override](crate::Module::overriding) one of a language's own ops.
    pub fn op<A, F: Function<A, Output: Outcome>>(mut self, name: &'static str, function: F) -> Self {
        self.ops.push(Routine::of_function(name, &vec!["operand"; F::parameters().len()], function));
        self
    }
}

/// A final class whose instances each hold a `T`.
#[must_use]
pub struct Class<T> {
    name: &'static str,
    methods: Vec<Routine>,
    held: PhantomData<T>,
}

impl<T: 'static> Class<T> {
    /// A class with a constructor, whose parameters have these names.
    pub fn new<A, F: Function<A, Output = T>>(name: &'static str, parameters: &[&'static str], constructor: F) -> Self {
        let construct = move |held: &mut Option<Box<dyn Any>>, arguments| {
            *held = Some(Box::new(constructor.call(arguments)?));
            Ok(Value::Null)
        };
        let methods = vec![Routine::new("__construct", parameters, F::parameters(), Arc::new(construct))];
        Self { name: identifier(name), methods, held: PhantomData }
    }

    /// Adds a method, which takes `&mut T` and then parameters with these names.
    pub fn method<A, F: Method<T, A, Output: Outcome>>(
        mut self,
        name: &'static str,
        parameters: &[&'static str],
        method: F,
    ) -> Self {
        let call = move |held: &mut Option<Box<dyn Any>>, arguments| {
            let this = held.as_mut().and_then(|held| held.downcast_mut());
            let this = this.ok_or_else(|| Failure::Refused("The object has not been constructed".into()))?;
            method.call(this, arguments)?.into_value().map_err(Failure::Refused)
        };
        self.methods.push(Routine::new(identifier(name), parameters, F::parameters(), Arc::new(call)));
        self
    }
}
