//! Code as PHP prints it back, which is how a failed `assert` describes itself and Reflection a default value.

mod declarations;
mod expressions;
mod statements;

use crate::source::Text;

/// Deeper code is shown as it is written.
const MAX_DEPTH: usize = 200;

struct Printer<'t> {
    text: &'t Text,
    /// Where the names of classes are resolved, if they are.
    namespace: Option<&'t crate::names::Namespace>,
    indentation: usize,
    depth: usize,
}

pub fn arguments(text: &Text, arguments: &[php_ast::Arg<'_, '_>]) -> String {
    Printer { text, namespace: None, indentation: 0, depth: 0 }.arguments(arguments)
}

/// A constant expression, with the full names of its classes.
pub fn constant(text: &Text, namespace: &crate::names::Namespace, value: &crate::Expr<'_>) -> String {
    Printer { text, namespace: Some(namespace), indentation: 0, depth: 0 }.expression(value)
}

impl Printer<'_> {
    fn list<T>(&mut self, items: &[T], mut print: impl FnMut(&mut Self, &T) -> String) -> String {
        items.iter().map(|item| print(self, item)).collect::<Vec<_>>().join(", ")
    }

    fn margin(&self) -> String {
        "    ".repeat(self.indentation)
    }

    /// Braces around lines, each of which ends itself.
    fn braced(&mut self, lines: impl FnOnce(&mut Self) -> String) -> String {
        self.indentation += 1;
        let inside = lines(self);
        self.indentation -= 1;
        format!("{{\n{inside}{}}}", self.margin())
    }
}
