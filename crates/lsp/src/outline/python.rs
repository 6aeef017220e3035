//! Python's scopes, definitions and mentions.

use super::boxes::Lenient;
use super::builder::{Builder, MAX_REPAIRS, Walked};
use super::{Access, Id, Kind, LITERAL_CLASSES, Language, Role, ScopeKind, Term, Visibility};
use crate::text::is_word;
use creole_bytecode::{Embedded, Span};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, ExprContext, Mod, Pattern, Stmt};
use ruff_python_parser::{LexicalErrorType, ParseError, ParseErrorType, Parsed};
use ruff_text_size::Ranged;

/// How many bytes before a box's marker the compiler writes to, as it opens a block around the box.
const OPENING: u32 = 2;
/// The generic classes whose one argument is the type of what a loop over them gives.
const COLLECTIONS: [&str; 10] =
    ["list", "set", "frozenset", "deque", "List", "Set", "Sequence", "Iterable", "Iterator", "Collection"];

struct Walk<'b, 's> {
    builder: &'b mut Builder<'s>,
    /// Where the parsed text starts in the file, and where its code does.
    base: u32,
    code_start: u32,
    boxes: Vec<Embedded>,
}

fn moved(embedded: Embedded, by: impl Fn(u32) -> u32) -> Embedded {
    let [span, inner] = [embedded.span, embedded.inner].map(|span| Span { start: by(span.start), end: by(span.end) });
    Embedded { span, inner, ..embedded }
}

/// A string that is still open is blanked out, since the scanner would read on past its line, and miss later boxes.
fn parse(source: &mut [u8], inside: Option<Embedded>, repairs: u32) -> Option<(Parsed<Mod>, Vec<Embedded>)> {
    let (text, boxes) = creole_python_compiler::masked(source, inside, &Lenient).ok()?;
    let parsed = creole_python_compiler::within_limits(&text, inside.is_some_and(|it| it.is_expression)).ok()?;
    let is_open = |it: &&ParseError| it.error == ParseErrorType::Lexical(LexicalErrorType::UnclosedStringError);
    let open = parsed.errors().iter().find(is_open).filter(|_| repairs > 0);
    match open.and_then(|error| source.get_mut(std::ops::Range::<usize>::from(error.location))) {
        Some(string) => {
            string.iter_mut().take_while(|byte| **byte != b'\n').for_each(|byte| *byte = b'1');
            parse(source, inside, repairs - 1)
        }
        None => Some((parsed, boxes)),
    }
}

/// Walks a file or a box.
pub fn walk(builder: &mut Builder<'_>, inside: Option<Embedded>) -> Walked {
    let base = inside.map_or(0, |embedded| embedded.span.start.saturating_sub(OPENING));
    let end = inside.map_or(builder.source.len(), |embedded| embedded.inner.end as usize);
    let mut source = builder.source.as_bytes()[base as usize..end].to_vec();
    // The compiler takes returns out of a box's strings, which would move the names in their fields.
    for at in memchr::memmem::find_iter(&source, b"\r\n").collect::<Vec<_>>() {
        source[at] = b' ';
        if source[..at].ends_with(b"\\") {
            source.swap(at - 1, at);
        }
    }
    let own = inside.map(|embedded| moved(embedded, |offset| offset - base));
    let Some((parsed, boxes)) = parse(&mut source, own, MAX_REPAIRS) else { return (None, Vec::new()) };
    let boxes = boxes.into_iter().map(|embedded| moved(embedded, |offset| offset + base)).collect();
    let mut walk = Walk { builder, base, code_start: inside.map_or(0, |embedded| embedded.inner.start), boxes };
    let value = match parsed.syntax() {
        Mod::Expression(expression) => walk.value(&expression.body),
        Mod::Module(module) => (walk.visit_body(&module.body), None).1,
    };
    (value, walk.boxes)
}

fn literal(class: &str) -> Option<Term> {
    LITERAL_CLASSES.iter().position(|&own| own == class).map(|index| Term::Literal(index as u8))
}

fn last_name(expression: &Expr) -> &str {
    match expression {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        _ => "",
    }
}

impl Walk<'_, '_> {
    fn span(&self, node: &impl Ranged) -> Span {
        Span { start: self.base + node.start().to_u32(), end: self.base + node.end().to_u32() }
    }

    fn open(&mut self, kind: ScopeKind, owner: Option<Id>) -> Id {
        self.builder.open(kind, Language::Python, owner)
    }

    fn name(&mut self, name: &impl Ranged, is_callee: bool) -> Option<Term> {
        let span = self.span(name);
        match self.boxes.binary_search_by_key(&span.start, |embedded| embedded.span.start + 1) {
            Ok(index) => self.builder.walk_box(self.boxes[index]),
            Err(_) => self.builder.mention(span, Role::Name { is_callee }),
        }
    }

    fn bind(&mut self, kind: Kind, name: &impl Ranged, whole: Span, values: Vec<Term>) {
        let span = self.span(name);
        // A box's placeholder is a name too.
        if self.builder.text(span).starts_with(is_word) {
            let id = self.builder.define(kind, span, whole);
            self.builder.definition(id).values = values;
        }
        self.name(name, false);
    }

    fn capture(&mut self, name: Option<&ast::Identifier>, values: Vec<Term>) {
        name.inspect(|name| self.bind(Kind::Variable, name, self.span(name), values));
    }

    fn assign(&mut self, target: &Expr, whole: Span, values: Vec<Term>) {
        match target {
            Expr::Name(name) => self.bind(Kind::Variable, name, whole, values),
            Expr::Attribute(member) if member.value.is_name_expr() && last_name(&member.value) == "self" => {
                self.builder.assign_member(self.span(&member.attr), whole, values);
                self.visit_expr(target);
            }
            _ => self.visit_expr(target),
        }
    }

    fn assign_element(&mut self, target: &Expr, collection: Option<Term>, end: u32) {
        let element = self.builder.wrap(Term::Element, collection);
        self.assign(target, Span { end, ..self.span(target) }, element.into_iter().collect());
    }

    /// What a value with this annotation may be.
    fn annotated(&mut self, annotation: &Expr) -> Vec<Term> {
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
    fn value(&mut self, expression: &Expr) -> Option<Term> {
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

    /// Walks the parameters, enters the function's scope, and gives the one to return to.
    fn open_function(&mut self, parameters: Option<&ast::Parameters>, id: Option<Id>, mut first: Option<Term>) -> Id {
        let mut bound = Vec::new();
        for parameter in parameters.into_iter().flatten() {
            let mut values = parameter.annotation().map(|it| self.annotated(it)).unwrap_or_default();
            let default = parameter.default().and_then(|default| self.value(default));
            values.extend(first.take().or(default));
            bound.push((parameter, if parameter.is_variadic() { Vec::new() } else { values }));
        }
        let outer = self.open(ScopeKind::Function, id);
        for (parameter, values) in bound {
            self.bind(Kind::Parameter, parameter.name(), self.span(&parameter), values);
        }
        outer
    }

    /// Declares a function or a class. Its type parameters get a scope, which is left open.
    fn declare(
        &mut self,
        kind: Kind,
        statement: &Stmt,
        name: &ast::Identifier,
        end: Option<Span>,
        body: &[Stmt],
    ) -> Id {
        let (name, whole) = (self.span(name), self.span(statement));
        let id = self.builder.declare(kind, name, whole);
        let before = self.builder.text(Span { start: whole.start, end: name.start });
        let start = whole.start + before.rfind('\n').map_or(0, |at| at as u32 + 1);
        let doc = body.first().and_then(Stmt::as_expr_stmt).filter(|first| first.value.is_string_literal_expr());
        let doc = doc.map(|doc| self.span(doc)).unwrap_or_default();
        let definition = self.builder.definition(id);
        (definition.heading, definition.doc) = (Span { start, end: end.unwrap_or(name).end }, doc);
        id
    }

    fn open_type_parameters(&mut self, parameters: Option<&ast::TypeParams>) {
        if let Some(parameters) = parameters {
            self.open(ScopeKind::Inline, None);
            parameters.iter().for_each(|parameter| self.capture(Some(parameter.name()), Vec::new()));
            self.visit_type_params(parameters);
        }
    }

    fn function(&mut self, statement: &Stmt, function: &ast::StmtFunctionDef) {
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        let has = |name| function.decorator_list.iter().any(|decorator| last_name(&decorator.expression) == name);
        let (outer, holder) = (self.builder.scope, self.builder.holder(self.builder.scope));
        let class = Some(holder).filter(|&holder| self.builder.outline.scope(holder).kind == ScopeKind::Class);
        let is_property = class.is_some() && (has("property") || has("cached_property") || has("setter"));
        let end = function.returns.as_deref().map_or(self.span(&*function.parameters), |it| self.span(it));
        let kind = if is_property { Kind::Property } else { Kind::Function };
        let id = self.declare(kind, statement, &function.name, Some(end), &function.body);
        self.open_type_parameters(function.type_params.as_deref());
        let results = function.returns.as_deref().map(|it| self.annotated(it)).unwrap_or_default();
        let definition = self.builder.definition(id);
        (definition.values, definition.is_static) = (results, has("staticmethod") || has("classmethod"));
        let marks = [("private", Visibility::Private), ("protected", Visibility::Protected)];
        definition.visibility = marks.into_iter().find(|(name, _)| has(name)).unwrap_or_default().1;
        let receiver = if has("classmethod") { Term::Class } else { Term::Instance };
        self.open_function(Some(&function.parameters), Some(id), class.filter(|_| !has("staticmethod")).map(receiver));
        self.visit_body(&function.body);
        self.builder.scope = outer;
    }

    fn class(&mut self, statement: &Stmt, class: &ast::StmtClassDef) {
        class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        let (outer, end) = (self.builder.scope, class.arguments.as_deref().map(|it| self.span(it)));
        let id = self.declare(Kind::Class, statement, &class.name, end, &class.body);
        self.open_type_parameters(class.type_params.as_deref());
        for base in class.bases() {
            let generic = base.as_subscript_expr().inspect(|generic| self.visit_expr(&generic.slice));
            let base = self.value(generic.map_or(base, |generic| &generic.value));
            self.builder.definition(id).values.extend(base);
        }
        class.keywords().iter().for_each(|keyword| self.visit_keyword(keyword));
        self.open(ScopeKind::Class, Some(id));
        self.visit_body(&class.body);
        self.builder.scope = outer;
    }

    fn bind_import(&mut self, alias: &ast::Alias, name: Span, value: Option<Term>, whole: Span) {
        let renamed = alias.asname.as_ref().map(|renamed| self.span(renamed));
        self.builder.outline.aliases.extend(renamed.map(|renamed| (name, renamed)));
        let id = self.builder.define(Kind::Import, renamed.unwrap_or(name), whole);
        self.builder.definition(id).values.extend(value);
        renamed.inspect(|&renamed| _ = self.builder.mention(renamed, Role::Name { is_callee: false }));
    }

    fn import(&mut self, alias: &ast::Alias, whole: Span) {
        let parts = self.builder.dotted_name(self.span(&alias.name), None);
        if let Some(&(name, module)) = if alias.asname.is_some() { parts.last() } else { parts.first() } {
            self.bind_import(alias, name, module, whole);
        }
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let whole = self.span(import);
        let dots = self.builder.text(whole).find('.').filter(|_| import.level > 0).map(|at| whole.start + at as u32);
        let role = Role::Package { level: import.level };
        let mut module = dots.and_then(|start| self.builder.mention(Span { start, end: start + 1 }, role));
        if let Some(name) = &import.module {
            module = self.builder.dotted_name(self.span(name), module).last().and_then(|&(_, module)| module);
        }
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                self.builder.outline.star_imports.extend(module);
            } else {
                let name = self.span(&alias.name);
                let value = self.builder.mention(name, Role::Member(module, Access::Attribute));
                self.bind_import(alias, name, value, whole);
            }
        }
    }

    fn declare_outer(&mut self, names: &[ast::Identifier], is_global: bool) {
        for name in names {
            let scope = self.builder.current();
            if is_global { &mut scope.globals } else { &mut scope.nonlocals }.insert(name.as_str().into());
            self.name(name, false);
        }
    }
}

impl Builder<'_> {
    /// Mentions each part of a module's name, which is relative to a package if one is given.
    pub fn dotted_name(&mut self, span: Span, mut module: Option<Term>) -> Vec<(Span, Option<Term>)> {
        let (mut start, text) = (span.start as usize, self.text(span));
        let mention = |part: &str| {
            let span = Span::new(start, start + part.len());
            start += part.len() + 1;
            module = self.mention(span, module.map_or(Role::Module, |_| Role::Member(module, Access::Submodule)));
            (span, module)
        };
        text.split('.').map(mention).collect()
    }
}

impl<'a> Visitor<'a> for Walk<'_, '_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let whole = self.span(statement);
        self.builder.outline.statements.extend((whole.start >= self.code_start).then_some((whole, Language::Python)));
        match statement {
            Stmt::FunctionDef(function) => self.function(statement, function),
            Stmt::ClassDef(class) => self.class(statement, class),
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(alias, whole)),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(global) => self.declare_outer(&global.names, true),
            Stmt::Nonlocal(nonlocal) => self.declare_outer(&nonlocal.names, false),
            Stmt::Return(ast::StmtReturn { value: Some(value), .. }) => {
                let result = self.value(value);
                self.builder.add_result(result);
            }
            Stmt::Assign(assignment) => {
                let value = self.value(&assignment.value);
                assignment.targets.iter().for_each(|target| self.assign(target, whole, value.into_iter().collect()));
            }
            Stmt::AnnAssign(assignment) => {
                let mut values = self.annotated(&assignment.annotation);
                values.extend(assignment.value.as_deref().and_then(|value| self.value(value)));
                self.assign(&assignment.target, whole, values);
            }
            Stmt::For(each) => {
                let collection = self.value(&each.iter);
                self.assign_element(&each.target, collection, self.span(&*each.iter).end);
                self.visit_body(&each.body);
                self.visit_body(&each.orelse);
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.value(expression);
    }

    fn visit_with_item(&mut self, item: &'a ast::WithItem) {
        // Most managers give themselves.
        let manager = self.value(&item.context_expr);
        item.optional_vars
            .iter()
            .for_each(|target| self.assign(target, self.span(item), manager.into_iter().collect()));
    }

    fn visit_except_handler(&mut self, ast::ExceptHandler::ExceptHandler(handler): &'a ast::ExceptHandler) {
        let values = handler.type_.as_deref().map(|classes| self.annotated(classes)).unwrap_or_default();
        self.capture(handler.name.as_ref(), values);
        self.visit_body(&handler.body);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        match pattern {
            Pattern::MatchAs(ast::PatternMatchAs { name, .. })
            | Pattern::MatchStar(ast::PatternMatchStar { name, .. })
            | Pattern::MatchMapping(ast::PatternMatchMapping { rest: name, .. }) => {
                self.capture(name.as_ref(), Vec::new())
            }
            _ => {}
        }
        visitor::walk_pattern(self, pattern);
    }
}
