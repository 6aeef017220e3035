//! The names in Python's expressions and annotations, and what is known of their values.

use super::{Walk, last_name};
use crate::outline::{Access, Kind, LITERAL_CLASSES, Role, ScopeKind, Term};
use crate::text::is_word;
use creole_bytecode::Span;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, ExprContext};

/// The generic classes whose one argument is the type of what a loop over them gives.
const COLLECTIONS: [&str; 10] =
    ["list", "set", "frozenset", "deque", "List", "Set", "Sequence", "Iterable", "Iterator", "Collection"];

fn literal(class: &str) -> Option<Term> {
    LITERAL_CLASSES.iter().position(|&own| own == class).map(|index| Term::Literal(index as u8))
}

impl Walk<'_, '_> {
    /// What a value with this annotation may be.
    pub fn annotated(&mut self, annotation: &Expr) -> Vec<Term> {
        let class = match annotation {
            Expr::BinOp(union) => return [self.annotated(&union.left), self.annotated(&union.right)].concat(),
            Expr::Tuple(types) => return types.iter().flat_map(|it| self.annotated(it)).collect(),
            Expr::Subscript(generic) => {
                let (mut values, arguments) = (self.annotated(&generic.value), self.annotated(&generic.slice));
                match last_name(&generic.value) {
                    "Optional" | "Union" | "Annotated" | "Final" | "ClassVar" => return arguments,
                    name if COLLECTIONS.contains(&name) => {
                        values.extend(arguments.into_iter().filter_map(|it| self.builder.wrap(Term::Many, Some(it))));
                    }
                    _ => {}
                }
                return values;
            }
            Expr::StringLiteral(quoted) => {
                let whole = self.span(quoted);
                let span = Span { start: whole.start + 1, end: whole.end.saturating_sub(1) };
                let is_name = self.builder.text(span).chars().all(is_word);
                is_name.then(|| self.builder.mention(span, Role::Name { is_callee: false })).flatten()
            }
            Expr::NoneLiteral(_) => None,
            _ => self.value(annotation),
        };
        match last_name(annotation) {
            "Self" => vec![Term::Receiver],
            "Callable" => vec![Term::Callable],
            _ => self.builder.wrap(Term::Called, class).into_iter().collect(),
        }
    }

    fn call(&mut self, call: &ast::ExprCall) -> Option<Term> {
        let callee = match &*call.func {
            Expr::Name(name) => self.name(name, true),
            other => self.value(other),
        };
        call.arguments.args.iter().for_each(|argument| self.visit_expr(argument));
        for keyword in &call.arguments.keywords {
            if let (Some(name), Some(callee)) = (&keyword.arg, callee) {
                self.builder.mention(self.span(name), Role::Argument(callee));
            }
            self.visit_expr(&keyword.value);
        }
        match last_name(&call.func) {
            "super" => self.builder.outline.class_around(self.builder.scope).map(Term::Parent),
            _ => self.builder.wrap(Term::Called, callee),
        }
    }

    fn comprehension(&mut self, loops: &[ast::Comprehension], key: Option<&Expr>, element: &Expr) {
        let outer = self.builder.scope;
        for (index, each) in loops.iter().enumerate() {
            let collection = self.value(&each.iter);
            if index == 0 {
                self.open(ScopeKind::Inline, None);
            }
            self.assign_element(&each.target, collection, self.span(&each.iter).end);
            each.ifs.iter().for_each(|condition| self.visit_expr(condition));
        }
        key.into_iter().chain([element]).for_each(|part| self.visit_expr(part));
        self.builder.scope = outer;
    }

    /// `:=` binds in the scope around any comprehensions.
    fn named(&mut self, named: &ast::ExprNamed) -> Option<Term> {
        let (value, inner) = (self.value(&named.value), self.builder.scope);
        let outer = self.builder.outline.outward(inner).find(|(_, scope)| scope.kind != ScopeKind::Inline);
        self.builder.scope = outer.map_or(inner, |(id, _)| id);
        self.assign(&named.target, self.span(named), value.into_iter().collect());
        self.builder.scope = inner;
        value
    }

    /// Walks an expression, and gives what is known of its value.
    pub fn value(&mut self, expression: &Expr) -> Option<Term> {
        match expression {
            Expr::Name(name) if name.ctx == ExprContext::Store => {
                self.bind(Kind::Variable, name, self.span(name), Vec::new())
            }
            Expr::Name(name) => return self.name(name, false),
            Expr::Attribute(attribute) => {
                let receiver = self.value(&attribute.value);
                return self.builder.mention(self.span(&attribute.attr), Role::Member(receiver, Access::Attribute));
            }
            Expr::Call(call) => return self.call(call),
            Expr::Await(awaited) => return self.value(&awaited.value),
            Expr::Named(named) => return self.named(named),
            Expr::Subscript(subscript) => {
                let collection = self.value(&subscript.value);
                self.visit_expr(&subscript.slice);
                let is_slice = subscript.slice.is_slice_expr();
                return if is_slice { collection } else { self.builder.wrap(Term::Element, collection) };
            }
            Expr::BoolOp(choice) => return choice.values.iter().fold(None, |known, it| self.value(it).or(known)),
            Expr::If(choice) => {
                self.visit_expr(&choice.test);
                return self.value(&choice.body).or(self.value(&choice.orelse));
            }
            Expr::Lambda(lambda) => {
                let outer = self.open_function(lambda.parameters.as_deref(), None, None);
                self.visit_expr(&lambda.body);
                self.builder.scope = outer;
                return Some(Term::Callable);
            }
            Expr::ListComp(it) => self.comprehension(&it.generators, None, &it.elt),
            Expr::SetComp(it) => self.comprehension(&it.generators, None, &it.elt),
            Expr::Generator(it) => self.comprehension(&it.generators, None, &it.elt),
            Expr::DictComp(it) => self.comprehension(&it.generators, it.key.as_deref(), &it.value),
            _ => visitor::walk_expr(self, expression),
        }
        literal(match expression {
            Expr::StringLiteral(_) | Expr::FString(_) => "str",
            Expr::BytesLiteral(_) => "bytes",
            Expr::NumberLiteral(number) if number.value.is_int() => "int",
            Expr::NumberLiteral(number) if number.value.is_float() => "float",
            Expr::List(_) | Expr::ListComp(_) => "list",
            Expr::Tuple(_) => "tuple",
            Expr::Dict(_) | Expr::DictComp(_) => "dict",
            Expr::Set(_) | Expr::SetComp(_) => "set",
            _ => "",
        })
    }
}
