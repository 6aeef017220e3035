//! Python's scopes, definitions and mentions.

mod definitions;
mod expressions;
mod imports;

use super::boxes::Lenient;
use super::builder::{Builder, MAX_REPAIRS, Walked};
use super::{Id, Kind, Language, Role, ScopeKind, Term};
use crate::text::is_word;
use creole_bytecode::{Embedded, Span};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Mod, Pattern, Stmt};
use ruff_python_parser::{LexicalErrorType, ParseError, ParseErrorType, Parsed};
use ruff_text_size::Ranged;

/// How many bytes before a box's marker the compiler writes to, as it opens a block around the box.
const OPENING: u32 = 2;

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

    fn declare_outer(&mut self, names: &[ast::Identifier], is_global: bool) {
        for name in names {
            let scope = self.builder.current();
            if is_global { &mut scope.globals } else { &mut scope.nonlocals }.insert(name.as_str().into());
            self.name(name, false);
        }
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
