//! Receiving arguments.

use crate::names::{is_relative_class, written};
use crate::place::Place;
use crate::{CLASSES, CONSTANTS, Compiler, Expr, Result};
use creole_bytecode::{DeclaredParameter, DefaultValue, Parameter, Reg, Src, Tag, emit};
use php_ast::{Attribute, ExprKind, Param, TypeHint};

pub struct Formal<'b, 'a> {
    pub name: &'b str,
    pub hint: Option<&'b TypeHint<'a, 'a>>,
    pub default: Option<&'b Expr<'a>>,
    pub by_reference: bool,
    pub variadic: bool,
    pub promoted: bool,
    pub attributes: &'b [Attribute<'a, 'a>],
    pub span: php_ast::Span,
}

impl<'b, 'a> From<&'b Param<'a, 'a>> for Formal<'b, 'a> {
    fn from(parameter: &'b Param<'a, 'a>) -> Self {
        Self {
            name: parameter.name.or_error(),
            hint: parameter.type_hint.as_ref(),
            default: parameter.default.as_ref(),
            by_reference: parameter.by_ref,
            variadic: parameter.variadic,
            promoted: !parameter.modifiers.is_empty() || !parameter.hooks.is_empty(),
            attributes: &parameter.attributes,
            span: parameter.span,
        }
    }
}

/// How many arguments a call must pass.
fn required(parameters: &[Formal<'_, '_>]) -> usize {
    parameters.iter().rposition(|it| it.default.is_none() && !it.variadic).map_or(0, |last| last + 1)
}

impl Compiler<'_> {
    pub fn declare_parameters(&mut self, parameters: &[Formal<'_, '_>]) {
        let required = required(parameters);
        for (index, formal) in parameters.iter().enumerate().filter(|(_, formal)| !formal.variadic) {
            self.variable(formal.name);
            let (name, optional, by_reference) = (formal.name.into(), index >= required, formal.by_reference);
            let is_reassigned = self.function().facts.bound.contains(formal.name);
            let parameter = Parameter { name, optional, by_reference, is_reassigned, ..Parameter::default() };
            self.code().proto.signature.parameters.push(parameter);
        }
        let variadic = parameters.last().filter(|last| last.variadic);
        let takes_rest = variadic.is_some() || self.function().facts.reads_arguments;
        let signature = &mut self.code().proto.signature;
        (signature.takes_rest, signature.takes_keywords) = (takes_rest, variadic.is_some());
        signature.rest_by_reference = variadic.is_some_and(|formal| formal.by_reference);
        for (name, _) in [(".named", variadic.is_some()), (".rest", takes_rest)].into_iter().filter(|it| it.1) {
            self.variable(name);
        }
    }

    fn default_value(&mut self, value: &Expr<'_>) -> Result<DefaultValue> {
        let name = match &value.kind {
            ExprKind::ClassConstAccess(access) => {
                written(access.class).zip(written(access.member)).map(|(class, name)| {
                    let class = if is_relative_class(&class) {
                        class
                    } else {
                        self.namespace.resolve(CLASSES, &class).remove(0)
                    };
                    format!("{class}::{name}")
                })
            }
            _ => written(value).map(|name| self.namespace.resolve(CONSTANTS, &name).remove(0)),
        };
        let (is_name, spelling) =
            (name.is_some(), name.unwrap_or_else(|| crate::export::constant(self.text, &self.namespace, value)));
        Ok(DefaultValue { initial: self.initial(Some(value))?, spelling, is_name })
    }

    fn describe(
        &mut self,
        parameters: &[Formal<'_, '_>],
        index: usize,
        span: php_ast::Span,
    ) -> Result<DeclaredParameter> {
        let (formal, required) = (&parameters[index], required(parameters));
        let (function, name) = (self.code().proto.qualified_name.clone(), formal.name);
        let defaults_to_null = formal.default.is_some_and(|default| matches!(default.kind, ExprKind::Null));
        let mut constraint = formal.hint.map(|hint| self.constraint(hint, false));
        if defaults_to_null && constraint.as_ref().is_some_and(|it| !it.tags.has(Tag::Null)) {
            constraint = formal.hint.map(|hint| self.quietly(|this| this.constraint(hint, true)));
            let advice = "the explicit nullable type must be used instead";
            self.deprecate(
                format!("{function}(): Implicitly marking parameter ${name} as nullable is deprecated, {advice}"),
                span,
            );
        } else if formal.default.is_some() && index < required {
            let later = parameters[required - 1].name;
            let subject =
                format!("{function}(): Optional parameter ${name} declared before required parameter ${later}");
            self.deprecate(subject + " is implicitly treated as a required parameter", span);
        }
        Ok(DeclaredParameter {
            name: name.into(),
            constraint,
            default: formal.default.filter(|_| index >= required).map(|it| self.default_value(it)).transpose()?,
            optional: index >= required,
            by_reference: formal.by_reference,
            variadic: formal.variadic,
            promoted: formal.promoted,
            notes: self.notes(None, formal.attributes)?,
        })
    }

    /// Fills in defaults, checks types and sets promoted properties.
    pub fn receive(&mut self, parameters: &[Formal<'_, '_>], span: php_ast::Span) -> Result<()> {
        for (index, formal) in parameters.iter().enumerate() {
            let (declared, variable) = (self.describe(parameters, index, span)?, self.variable(formal.name));
            self.at(formal.span);
            if let Some(default) = formal.default.filter(|_| declared.optional) {
                let given = self.code().label();
                self.code().branch_tag(Tag::Unset.into(), false, given, Src::Keep(variable), 0);
                self.function().is_constant = true;
                self.value_into(default, variable)?;
                self.function().is_constant = false;
                self.at(formal.span).bind(given);
            }
            if formal.variadic {
                let surplus = [".named", ".rest"].map(|name| Src::Keep(self.variable(name)));
                self.code().extension(variable, "php.variadic", &surplus);
            } else if let Some(constraint) = &declared.constraint {
                self.check(variable, constraint.clone(), Some(index as u32));
            }
            self.code().proto.declaration.parameters.push(declared);
        }
        for formal in parameters.iter().filter(|formal| formal.promoted) {
            let (variable, name) = (self.variable(formal.name), self.literal(formal.name.as_bytes()));
            let place = Place::property(Src::Keep(Reg::Local(0)), name);
            if formal.by_reference {
                let reference = self.code().temp();
                emit!(self.code(), Refer, reference, variable);
                self.bind_place(&place, Src::Take(reference));
            } else {
                self.write_place(&place, Src::Keep(variable));
            }
            self.code().release(0);
        }
        Ok(())
    }
}
