//! Doc comments, attributes and the constant expressions that are evaluated on demand.

use crate::facts::Facts;
use crate::names::spelled;
use crate::{CLASSES, Compiler, Expr, Result};
use creole_bytecode::{Attribute, Constant, Initial, Notes, Src, Tag, emit};
use php_ast::{Arg, Comment};

impl Compiler<'_> {
    /// A function of the unit that gives a value.
    fn on_demand(&mut self, span: php_ast::Span, value: impl FnOnce(&mut Self) -> Result<Src>) -> Result<Initial> {
        self.begin_function("{constant expression}", span, Facts::default());
        (self.code().proto.flags.inline, self.function().is_constant) = (true, true);
        let value = value(self)?;
        self.code().return_value(value, 0);
        self.end_detached(span).map(Initial::Function)
    }

    /// An empty function of the unit, which keeps the notes of something that has no plan of its own.
    pub fn bearer_of(&mut self, notes: Notes, span: php_ast::Span) -> Result<u32> {
        self.begin_function("{attributes}", span, Facts::default());
        self.code().proto.declaration.notes = notes;
        self.end_detached(span)
    }

    /// Compiles a constant expression in place.
    pub fn constant_value(&mut self, value: &Expr<'_>) -> Result<Src> {
        self.function().is_constant = true;
        let value = self.value(value);
        self.function().is_constant = false;
        value
    }

    pub fn initial(&mut self, value: Option<&Expr<'_>>) -> Result<Initial> {
        match value.map(|value| (value, self.constant(value))) {
            None => Ok(Initial::None),
            Some((_, Some(constant))) => Ok(Initial::Constant(constant)),
            Some((value, None)) => self.on_demand(value.span, |this| this.value(value)),
        }
    }

    fn attribute_arguments(&mut self, arguments: &[Arg<'_, '_>], span: php_ast::Span) -> Result<Initial> {
        let key = |argument: &Arg<'_, '_>| argument.name.as_ref().map(|name| Constant::text(spelled(name)));
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(name) =
                argument.name.as_ref().filter(|_| arguments[..index].iter().any(|it| key(it) == key(argument)))
            {
                return self.refuse(format!("Duplicate named parameter ${}", spelled(name)), span);
            }
        }
        let constants = arguments.iter().map(|argument| Some((key(argument), self.constant(argument.value()?)?)));
        if let Some(elements) = constants.collect() {
            return Ok(Initial::Constant(Constant::Array(elements)));
        }
        self.on_demand(span, |this| {
            let array = this.code().temp();
            this.code().pack(Tag::Array, array, &[]);
            for (key, value) in arguments.iter().filter_map(|argument| Some((key(argument), argument.value()?))) {
                let value = this.value(value)?;
                match key.map(|key| this.code().constant(key)) {
                    Some(key) => emit!(this.code(), SetElement, array, key, value),
                    None => emit!(this.code(), PushElement, array, value),
                }
            }
            Ok(Src::Take(array))
        })
    }

    pub fn notes(&mut self, comment: Option<&Comment<'_>>, written: &[php_ast::Attribute<'_, '_>]) -> Result<Notes> {
        let attributes = written.iter().map(|attribute| {
            let name = self.namespace.resolve(CLASSES, &spelled(&attribute.name)).remove(0);
            Ok(Attribute { name, arguments: self.attribute_arguments(&attribute.args, attribute.span)? })
        });
        Ok(Notes { attributes: attributes.collect::<Result<_>>()?, documentation: comment.map(|it| it.text.into()) })
    }

    /// The parser gives a closure no doc comment. It has the last one since the statement or the argument began.
    pub fn closure_notes(&mut self, span: php_ast::Span, written: &[php_ast::Attribute<'_, '_>]) -> Result<Notes> {
        let before = self.text.slice(php_ast::Span::new(0, span.start));
        let stop = before.rfind([';', '{', '}', ',', '/']).filter(|&at| before[..=at].ends_with("*/"));
        let comment =
            stop.and_then(|end| before.get(before[..end].rfind("/*")?..=end)).filter(|it| it.starts_with("/**"));
        Ok(Notes { documentation: comment.map(String::from), ..self.notes(None, written)? })
    }

    /// A declaration without the attributes before it, whose line is the one that messages give.
    pub fn after_attributes(&self, span: php_ast::Span, attributes: &[php_ast::Attribute<'_, '_>]) -> php_ast::Span {
        let Some(last) = attributes.last().filter(|last| (span.start..span.end).contains(&last.span.end)) else {
            return span;
        };
        let rest = self.text.slice(php_ast::Span::new(last.span.end, span.end));
        let rest = rest.trim_start_matches(|it: char| it.is_whitespace() || it == ']' || it == ',');
        php_ast::Span::new(span.end - rest.len() as u32, span.end)
    }
}
