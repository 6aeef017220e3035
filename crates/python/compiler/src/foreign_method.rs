//! A `def` among the members of another language's class.

use crate::{Compiler, Result, span};
use creole_bytecode::{
    Constant, Constraint, DeclaredParameter, DefaultValue, Diagnostic, Initial, Modifiers, Reg, SitePlan, Src, Tag,
    Tags, Usage, emit,
};
use ruff_python_ast::{Decorator, Expr, Number, Operator, StmtFunctionDef};
use ruff_text_size::Ranged;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Instance,
    /// The host passes the class or an instance first, which the `def` does not list.
    Static,
    Class,
}

/// The decorators that are matched by their spelling, and are not called.
const MODIFIERS: [&str; 4] = ["staticmethod", "classmethod", "private", "protected"];

fn word(decorator: &Decorator) -> &str {
    match &decorator.expression {
        Expr::Name(name) => &name.id,
        Expr::Attribute(it) if it.value.as_name_expr().is_some_and(|module| module.id == "creole") => &it.attr,
        _ => "",
    }
}

pub fn is_modifier(decorator: &Decorator) -> bool {
    MODIFIERS.contains(&word(decorator))
}

fn has(definition: &StmtFunctionDef, wanted: &str) -> bool {
    definition.decorator_list.iter().any(|decorator| word(decorator) == wanted)
}

fn literal(expression: &Expr) -> Option<Constant> {
    Some(match expression {
        Expr::NoneLiteral(_) => Constant::Null,
        Expr::BooleanLiteral(it) => Constant::Bool(it.value),
        Expr::StringLiteral(it) => Constant::text(it.value.to_str()),
        Expr::NumberLiteral(it) => match &it.value {
            Number::Int(int) => Constant::Int(int.as_i64()?),
            Number::Float(float) => Constant::float(*float),
            Number::Complex { .. } => return None,
        },
        _ => return None,
    })
}

impl Compiler<'_> {
    /// The form of the method, if a `def` that stands here is one.
    pub fn method_form(&self, definition: &StmtFunctionDef) -> Result<Option<Form>> {
        Ok(match () {
            () if self.functions.len() > 1 || self.around.as_ref().is_none_or(|around| !around.is_class_body()) => None,
            () if has(definition, "property") => {
                let message = "a PHP class cannot have a Python property; write a property hook that calls a method";
                return Err(Diagnostic::meaning(message, span(definition)));
            }
            () if has(definition, "staticmethod") => Some(Form::Static),
            () if has(definition, "classmethod") => Some(Form::Class),
            () => Some(Form::Instance),
        })
    }

    /// Adds the alternatives that an annotation names. Fails if one is neither a scalar type nor a class of the host.
    fn add_alternatives(&self, annotation: &Expr, constraint: &mut Constraint, words: &mut Vec<String>) -> Option<()> {
        let name = match annotation {
            Expr::BinOp(union) if union.op == Operator::BitOr => {
                self.add_alternatives(&union.left, constraint, words)?;
                return self.add_alternatives(&union.right, constraint, words);
            }
            Expr::Subscript(it) if it.value.as_name_expr().is_some_and(|name| name.id == "Optional") => {
                self.add_alternatives(&it.slice, constraint, words)?;
                "None"
            }
            Expr::NoneLiteral(_) => "None",
            Expr::Name(name) => &name.id,
            Expr::StringLiteral(quoted) => quoted.value.to_str(),
            _ => return None,
        };
        let (tags, word) = match name {
            "None" => (Tag::Null.into(), "null"),
            "int" => (Tag::Int.into(), name),
            "float" => (Tag::Float.into(), name),
            "bool" => (Tag::Bool.into(), name),
            "str" => (Tags::of(&[Tag::Str, Tag::Bytes]), "string"),
            _ => {
                let around = self.around.as_ref()?;
                let is_class = (name.starts_with(char::is_uppercase) || name == "stdClass")
                    && name.chars().all(|it| it.is_alphanumeric() || it == '_');
                (is_class && name != "Ref" && !around.is_imported(name)).then_some(())?;
                let imported = around.links(name, Usage::Callee).into_iter().find(|link| link.name.contains('\\'));
                words.push(
                    imported.map(|link| link.name).or_else(|| around.qualified(name)).unwrap_or_else(|| name.into()),
                );
                constraint.classes.push(vec![self.outer_links(name, Usage::Callee, true)]);
                return Some(());
            }
        };
        constraint.tags = constraint.tags | tags;
        words.push(word.into());
        Some(())
    }

    fn declared_type(&self, annotation: Option<&Expr>, is_nullable: bool) -> Option<Constraint> {
        let (mut constraint, mut words) = (Constraint::default(), Vec::new());
        self.add_alternatives(annotation?, &mut constraint, &mut words)?;
        words.retain(|word| word != "null");
        constraint.tags = constraint.tags | if is_nullable { Tag::Null.into() } else { Tags::NONE };
        constraint.spelling = match (&words[..], constraint.tags.has(Tag::Null)) {
            ([], _) => "null".into(),
            ([only], true) => format!("?{only}"),
            (_, true) => words.join("|") + "|null",
            (_, false) => words.join("|"),
        };
        Some(constraint)
    }

    fn check(&mut self, variable: Reg, constraint: Constraint, parameter: Option<u32>) {
        let site = self.code().site(SitePlan::Check(constraint.into(), parameter));
        emit!(self.code(), Check, variable, site);
    }

    /// Describes the method that has been begun to its host, and checks its arguments.
    pub fn begin_method(&mut self, definition: &StmtFunctionDef, form: Form) {
        let (mut declared, listed) = (Vec::new(), &definition.parameters);
        for (index, it) in listed.iter_non_variadic_params().skip(usize::from(form != Form::Static)).enumerate() {
            let constant = it.default.as_deref().and_then(literal);
            let constraint = self.declared_type(it.annotation(), constant == Some(Constant::Null));
            constraint
                .clone()
                .into_iter()
                .for_each(|constraint| self.check(Reg::Local(index as u32 + 1), constraint, Some(index as u32)));
            let spelling = match &constant {
                Some(Constant::Null) => "null".into(),
                Some(Constant::Bool(truth)) => truth.to_string(),
                _ => it.default.as_ref().map(|default| self.source[default.range()].into()).unwrap_or_default(),
            };
            let default = constant.map(|constant| DefaultValue {
                initial: Initial::Constant(constant),
                spelling,
                is_name: false,
            });
            let by_reference = self.code().proto.signature.parameters[index + 1].by_reference;
            declared.push(DeclaredParameter {
                name: it.name().to_string(),
                constraint,
                default,
                optional: it.default.is_some(),
                by_reference,
                ..Default::default()
            });
        }
        declared.extend(listed.vararg.iter().map(|rest| DeclaredParameter {
            name: rest.name.to_string(),
            optional: true,
            variadic: true,
            ..Default::default()
        }));
        let is_plain =
            !self.function().scope.facts.yields && !definition.is_async && definition.name.as_str() != "__init__";
        let mut result = self.declared_type(definition.returns.as_deref().filter(|_| is_plain), false);
        result.iter_mut().filter(|result| result.spelling == "null").for_each(|result| result.spelling = "void".into());
        let end_line = self.unit.unit.source.lines().line(span(definition).end);
        let proto = &mut self.code().proto;
        proto.flags.implicit_receiver = true;
        let declaration = &mut *proto.declaration;
        (declaration.parameters, declaration.result, declaration.end_line) = (declared, result, end_line);
        declaration.is_shared = form != Form::Instance;
        declaration.visibility = Modifiers::PRIVATE.when(has(definition, "private"))
            | Modifiers::PROTECTED.when(has(definition, "protected"));
        if form == Form::Class && !proto.signature.parameters.is_empty() {
            self.code().extension(Reg::Local(0), "compose.class_of", &[Src::Keep(Reg::Local(0))]);
        }
    }

    /// A result, checked against the type that the running method declares.
    pub fn checked_result(&mut self, value: Src) -> Src {
        let Some(constraint) = self.code().proto.declaration.result.clone() else { return value };
        let result = self.code().temp();
        self.code().copy(result, value);
        self.check(result, constraint, None);
        Src::Take(result)
    }
}
