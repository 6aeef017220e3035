//! A loaded unit, whose ops an embedder may override for it alone.

use crate::{Environment, Error, Value};
use creole_bytecode::Unit;
use creole_php_runtime::PHP;
use std::sync::Arc;

/// An op that a [`Module`] can override. Each has one operand that is text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overridable {
    /// PHP's `echo`, `print` and text outside the tags. The operand is what is printed.
    Echo,
    /// PHP's `include`, `require` and their `_once` forms. The operand is the path.
    Include,
    /// PHP's `eval`. The operand is the code.
    Eval,
    /// Python's `import` statements. The operand is the module's name.
    Import,
}

impl Overridable {
    /// The ops that it compiles to, each with the position of the operand.
    fn ops(self) -> &'static [(&'static str, usize)] {
        match self {
            Self::Echo => &[("php.echo", 0)],
            Self::Include => &[("php.include", 2)],
            Self::Eval => &[("php.eval", 1)],
            Self::Import => &[("py.import", 0), ("py.import_for_names", 0)],
        }
    }
}

/// A source or a compiled file that [`Environment::load`] has loaded. Any environment of any worker can run it.
#[derive(Clone)]
pub struct Module {
    unit: Arc<Unit>,
    overrides: Vec<(Overridable, String)>,
}

impl Module {
    pub(crate) fn new(unit: Unit) -> Self {
        Self { unit: Arc::new(unit), overrides: Vec::new() }
    }

    /// Has this module, its functions and its boxes run an [op of an extension](crate::Extension::op) in place of one
    /// of their own. That takes the operand, and gives the one to go on with, or fails. No other code is affected.
    #[must_use]
    pub fn overriding(mut self, overridden: Overridable, op: &str) -> Self {
        self.overrides.retain(|(earlier, _)| *earlier != overridden);
        self.overrides.push((overridden, op.into()));
        self
    }
}

impl Environment<'_> {
    /// Runs PHP as `require` does, and gives its result. Runs Python as `__main__`, and gives null.
    pub fn run(&mut self, module: &Module) -> Result<Value, Error> {
        self.attempt(|cx| {
            let mut unit = module.unit.clone();
            for (overridden, op) in &module.overrides {
                for &(own, operand) in overridden.ops() {
                    let name = crate::extension::overrider(cx, own, operand, op)?;
                    Arc::make_mut(&mut unit).extensions.iter_mut().filter(|it| **it == own).for_each(|it| *it = name);
                }
            }
            if creole_compose::units::is_php(&unit) {
                return creole_compose::units::run(cx, unit).and_then(|result| Value::from_guest(cx, &PHP, &result));
            }
            let names = creole_python_runtime::import::call(cx, "_guest", "names", &[])?;
            creole_python_runtime::import::run_unit(cx, unit, &names.as_dict().cloned().unwrap_or_default())
                .map(|()| Value::Null)
        })
    }
}
