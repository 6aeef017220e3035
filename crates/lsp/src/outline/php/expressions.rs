//! The names in PHP's expressions, and what is known of their values.

use super::declarations::Signature;
use super::{Expr, Walk};
use crate::outline::{Access, Kind, Role, ScopeKind, Space, Term, short_name};
use creole_bytecode::Span;
use php_ast::visitor;
use php_ast::{Arg, AssignOp, BinaryOp, CallableCreateKind, ExprKind};

fn is_name(expression: &Expr<'_>) -> bool {
    matches!(expression.kind, ExprKind::Identifier(_) | ExprKind::Name(_))
}

impl Walk<'_, '_> {
    fn variable(&mut self, span: php_ast::Span, is_bound: bool) -> Option<Term> {
        let span = self.span(span);
        let name = short_name(self.builder.text(span));
        if name != "this" && !creole_php_compiler::is_superglobal(name) {
            self.builder.name_variable(span, is_bound);
        }
        self.builder.mention(span, Role::Php(Space::Variable))
    }

    pub fn bind(&mut self, kind: Kind, name: php_ast::Span, whole: php_ast::Span, values: Vec<Term>) {
        let id = self.builder.define(kind, self.text.span(name), self.text.span(whole));
        self.builder.definition(id).values = values;
        self.variable(name, true);
    }

    pub fn assign(&mut self, target: &Expr<'_>, whole: php_ast::Span, value: Option<Term>) {
        let values = value.into_iter().collect();
        match &target.kind {
            ExprKind::Variable(_) => self.bind(Kind::Variable, target.span, whole, values),
            ExprKind::Array(elements) => elements.iter().for_each(|element| {
                element.key.iter().for_each(|key| _ = self.value(key));
                self.assign(element.value(), whole, None);
            }),
            ExprKind::PropertyAccess(access)
                if access.object.name_str() == Some("this") && is_name(access.property) =>
            {
                self.builder.assign_member(self.text.span(access.property.span), self.text.span(whole), values);
                self.value(target);
            }
            _ => _ = self.value(target),
        }
    }

    fn class(&mut self, class: &Expr<'_>) -> Option<Term> {
        if is_name(class) { self.class_named(self.span(class.span)) } else { self.value(class) }
    }

    fn function(&mut self, function: &Expr<'_>) -> Option<Term> {
        if is_name(function) { self.mention(function.span, Role::Php(Space::Function)) } else { self.value(function) }
    }

    fn member(&mut self, holder: &Expr<'_>, member: &Expr<'_>, access: Access) -> Option<Term> {
        let is_static = !matches!(access, Access::Property | Access::Method);
        let receiver = if is_static { self.class(holder) } else { self.value(holder) };
        if is_name(member) || (access == Access::StaticProperty && member.name_str().is_some()) {
            self.mention(member.span, Role::Member(receiver, access))
        } else {
            self.value(member).and(None)
        }
    }

    fn call(&mut self, callee: Option<Term>, arguments: &[Arg<'_, '_>]) -> Option<Term> {
        for argument in arguments {
            if let (Some(name), Some(callee)) = (&argument.name, callee) {
                self.mention(name.span(), Role::Argument(callee));
            }
            argument.value().inspect(|value| _ = self.value(value));
        }
        self.builder.wrap(Term::Called, callee)
    }

    /// Walks a call of a function. Two of them take a name in a string.
    fn function_call(&mut self, call: &php_ast::FunctionCallExpr<'_, '_>, whole: php_ast::Span) -> Option<Term> {
        let callee = self.function(call.name);
        let result = self.call(callee, &call.args);
        let first = call.args.first().and_then(Arg::value).filter(|first| matches!(first.kind, ExprKind::String(_)));
        let Some(quoted) = first.filter(|_| is_name(call.name)).map(|first| self.span(first.span)) else {
            return result;
        };
        let name = Span { start: quoted.start + 1, end: quoted.end.saturating_sub(1) };
        match self.text.slice(call.name.span).trim_start_matches('\\') {
            "import_py_mod" => return self.builder.dotted_name(name, None).last()?.1,
            "define" => {
                let id = self.builder.describe(Kind::Constant, name, self.text.span(whole));
                self.builder.mention(name, Role::Declares(id));
                self.builder.export(Space::Constant, &self.builder.text(name).replace("\\\\", "\\"), id);
            }
            _ => {}
        }
        result
    }

    fn closure(&mut self, closure: &php_ast::ClosureExpr<'_, '_>) {
        closure.use_vars.iter().for_each(|used| _ = self.variable(used.name.span, false));
        let signature = Signature(&closure.attributes, &closure.params, closure.return_type.as_ref());
        let outer = self.open_function(ScopeKind::Function, None, signature);
        self.builder.current().nonlocals = closure.use_vars.iter().map(|used| used.name.or_error().into()).collect();
        self.statements(&closure.body.stmts);
        self.builder.scope = outer;
    }

    /// Walks an expression, and gives what is known of its value.
    pub fn value(&mut self, expression: &Expr<'_>) -> Option<Term> {
        (!self.builder.is_too_deep()).then_some(())?;
        self.builder.depth += 1;
        let value = self.value_of_kind(expression);
        self.builder.depth -= 1;
        value
    }

    fn value_of_kind(&mut self, expression: &Expr<'_>) -> Option<Term> {
        use ExprKind as E;
        match &expression.kind {
            E::Int(_) if let Some(embedded) = self.text.box_at(expression.span) => self.builder.walk_box(embedded),
            E::Variable(_) => self.variable(expression.span, false),
            E::Identifier(_) | E::Name(_) => self.mention(expression.span, Role::Php(Space::Constant)),
            E::Parenthesized(inner) | E::Clone(inner) | E::ErrorSuppress(inner) => self.value(inner),
            E::Assign(assignment) if assignment.op == AssignOp::Assign => {
                let value = self.value(assignment.value);
                self.assign(assignment.target, expression.span, value);
                value
            }
            E::Binary(test) if test.op == BinaryOp::Instanceof => {
                self.value(test.left);
                self.class(test.right).and(Some(Term::Plain))
            }
            E::NullCoalesce(choice) => self.value(choice.left).or(self.value(choice.right)),
            E::Ternary(choice) => {
                let condition = self.value(choice.condition);
                let first = choice.then_expr.map_or(condition, |first| self.value(first));
                first.or(self.value(choice.else_expr))
            }
            E::ArrayAccess(access) => {
                let collection = self.value(access.array);
                access.index.inspect(|index| _ = self.value(index));
                self.builder.wrap(Term::Element, collection)
            }
            E::FunctionCall(call) => self.function_call(call, expression.span),
            E::New(new) => {
                let class = self.class(new.class);
                self.call(class, &new.args)
            }
            E::PropertyAccess(it) | E::NullsafePropertyAccess(it) => {
                self.member(it.object, it.property, Access::Property)
            }
            E::StaticPropertyAccess(it) => self.member(it.class, it.member, Access::StaticProperty),
            E::ClassConstAccess(it) => self.member(it.class, it.member, Access::Constant),
            E::MethodCall(call) | E::NullsafeMethodCall(call) => {
                let method = self.member(call.object, call.method, Access::Method);
                self.call(method, &call.args)
            }
            E::StaticMethodCall(call) => {
                let method = self.member(call.class, call.method, Access::StaticMethod);
                self.call(method, &call.args)
            }
            E::StaticMethodCallDynamic(call) => {
                self.class(call.class).or(self.value(call.method));
                self.call(None, &call.args)
            }
            E::ClassConstAccessDynamic { class, member } | E::StaticPropertyAccessDynamic { class, member } => {
                self.class(class).and(self.value(member)).and(None)
            }
            E::CallableCreate(creation) => match &creation.kind {
                CallableCreateKind::Function(function) => self.function(function),
                CallableCreateKind::Method { object, method }
                | CallableCreateKind::NullsafeMethod { object, method } => self.member(object, method, Access::Method),
                CallableCreateKind::StaticMethod { class, method } => self.member(class, method, Access::StaticMethod),
                _ => None,
            }
            .or(Some(Term::Callable)),
            E::Closure(closure) => (self.closure(closure), Some(Term::Callable)).1,
            E::ArrowFunction(arrow) => {
                let signature = Signature(&arrow.attributes, &arrow.params, arrow.return_type.as_ref());
                let outer = self.open_function(ScopeKind::Arrow, None, signature);
                self.value(arrow.body);
                self.builder.scope = outer;
                Some(Term::Callable)
            }
            E::AnonymousClass(class) => self.class_declaration(class, expression.span).map(Term::Class),
            kind => {
                _ = visitor::walk_expr(self, expression);
                matches!(kind, E::Int(_) | E::Float(_) | E::String(_) | E::InterpolatedString(_) | E::Array(_))
                    .then_some(Term::Plain)
            }
        }
    }
}
