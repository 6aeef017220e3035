//! PHP's scopes, definitions and mentions.

mod declarations;
mod expressions;
mod repair;
mod types;

use super::boxes::Lenient;
use super::builder::{Builder, MAX_REPAIRS, Walked};
use super::{Id, Kind, Language, Role, ScopeKind, Space, Term};
use creole_bytecode::{Embedded, Span};
use creole_php_compiler::{Namespace, Text};
use php_ast::visitor::{self, Visitor};
use php_ast::{Name, NamespaceBody, StmtKind};
use std::convert::Infallible;
use std::ops::ControlFlow;

type Expr<'a> = php_ast::Expr<'a, 'a>;
type Stmt<'a> = php_ast::Stmt<'a, 'a>;
type Flow = ControlFlow<Infallible>;

struct Walk<'b, 's> {
    builder: &'b mut Builder<'s>,
    text: &'b Text,
    /// The scope of the file or the box, in which namespaces open.
    outermost: Id,
}

/// Walks a file or a box.
pub fn walk(builder: &mut Builder<'_>, inside: Option<Embedded>) -> Walked {
    walk_repaired(builder, builder.source.as_bytes(), inside, MAX_REPAIRS)
}

fn walk_repaired(builder: &mut Builder<'_>, source: &[u8], inside: Option<Embedded>, repairs: u32) -> Walked {
    let Ok(text) = Text::new(source, inside.map(|embedded| embedded.inner), &Lenient) else {
        return (None, Vec::new());
    };
    let text = if inside.is_some() { text.of_box() } else { text.with_short_tags() };
    let arena = php_rs_parser::bumpalo::Bump::new();
    let options = php_rs_parser::ParseOptions::default().version(php_rs_parser::PhpVersion::Php85).source_map(false);
    let php_rs_parser::ArenaParseResult { program, errors, .. } =
        php_rs_parser::parse_arena_with(&arena, &text.text, &options);
    if let Some((at, byte)) = (repairs > 0 && !errors.is_empty()).then(|| repair::find(&text.text)).flatten() {
        let mut repaired = source[..inside.map_or(source.len(), |embedded| embedded.inner.end as usize)].to_vec();
        let at = text.span(php_ast::Span::new(at as u32, at as u32)).start as usize;
        if let Some(space) = repaired.get_mut(at).filter(|space| space.is_ascii_whitespace()) {
            *space = byte;
            return walk_repaired(builder, &repaired, inside, repairs - 1);
        }
    }
    let mut walk = Walk { outermost: builder.scope, builder, text: &text };
    walk.open_namespace(String::new());
    let value = match (inside, &program.stmts[..]) {
        (Some(Embedded { is_expression: true, .. }), [Stmt { kind: StmtKind::Expression(value), .. }, ..]) => {
            walk.value(value)
        }
        (_, statements) => (walk.statements(statements), None).1,
    };
    (value, text.boxes_within(Span { start: 0, end: u32::MAX }).to_vec())
}

impl Walk<'_, '_> {
    fn span(&self, span: php_ast::Span) -> Span {
        self.text.span(span)
    }

    fn mention(&mut self, span: php_ast::Span, role: Role) -> Option<Term> {
        self.builder.mention(self.text.span(span), role)
    }

    fn open_namespace(&mut self, name: String) {
        let index = self.builder.outline.namespaces.len() as Id;
        self.builder.outline.namespaces.push(Namespace::named(name));
        self.builder.scope = self.outermost;
        self.builder.open(ScopeKind::Namespace(index), Language::Php, None);
    }

    /// Notes a place that a box may be put before.
    fn note_statement(&mut self, span: php_ast::Span, doc: Option<&php_ast::Comment<'_>>) {
        let start = doc.map_or(span.start, |doc| doc.span.start.min(span.start));
        self.builder.outline.statements.push((self.text.span(php_ast::Span { start, ..span }), Language::Php));
    }

    fn statements(&mut self, statements: &[Stmt<'_>]) {
        for statement in statements {
            if !matches!(statement.kind, StmtKind::Namespace(_) | StmtKind::Declare(_) | StmtKind::InlineHtml(_)) {
                self.note_statement(statement.span, statement.leading_doc_comment());
            }
            _ = self.visit_stmt(statement);
        }
    }

    fn import(&mut self, declaration: &php_ast::UseDecl<'_, '_>) {
        if let ScopeKind::Namespace(index) = self.builder.current().kind {
            self.builder.outline.namespaces[index as usize].import(declaration);
        }
        for (item, (space, _, full_name)) in declaration.uses.iter().zip(creole_php_compiler::imports_of(declaration)) {
            let space = [Space::Function, Space::Constant].into_iter().find(|own| own.php_name() == space);
            let role = Role::Used(space.unwrap_or(Space::Class), self.builder.outline.full_names.len() as Id);
            self.builder.outline.full_names.push(full_name);
            // In a group, the name's span starts with the prefix.
            let name = php_ast::Span { start: item.span.start.max(item.name.span().start), ..item.name.span() };
            self.mention(name, role);
            if let Some(alias) = &item.alias {
                self.mention(alias.span, role);
                self.builder.outline.aliases.push((self.text.span(name), self.text.span(alias.span)));
            }
        }
    }

    fn statement(&mut self, statement: &Stmt<'_>) {
        if let Some(doc) = statement.doc_comment {
            self.read_doc(self.span(doc.span));
        }
        match &statement.kind {
            StmtKind::StaticVar(_) if let Some(embedded) = self.text.box_at(statement.span) => {
                self.builder.walk_box(embedded);
            }
            StmtKind::StaticVar(variables) => variables.iter().for_each(|variable| {
                let value = variable.default.as_ref().and_then(|default| self.value(default));
                self.bind(Kind::Variable, variable.name.span, variable.span, value.into_iter().collect());
            }),
            StmtKind::Global(variables) => variables.iter().for_each(|variable| {
                self.builder.current().globals.extend(variable.name_str().map(Into::into));
                self.value(variable);
            }),
            StmtKind::Foreach(each) => {
                let collection = self.value(&each.expr);
                let element = self.builder.wrap(Term::Element, collection);
                each.key.iter().for_each(|key| self.assign(key, key.span, None));
                self.assign(&each.value, each.value.span, element);
                _ = self.visit_stmt(each.body);
            }
            StmtKind::Switch(switch) => {
                self.value(&switch.expr);
                for case in switch.body.cases.iter() {
                    case.value.iter().for_each(|value| _ = self.value(value));
                    self.statements(&case.body);
                }
            }
            StmtKind::Return(Some(value)) => {
                let result = self.value(value);
                let is_this = value.name_str() == Some("this");
                self.builder.add_result(if is_this { Some(Term::Receiver) } else { result });
            }
            StmtKind::Namespace(namespace) => {
                self.open_namespace(namespace.name.as_ref().map(|name| name.join_parts().into()).unwrap_or_default());
                if let NamespaceBody::Braced(block) = &namespace.body {
                    self.statements(&block.stmts);
                }
            }
            StmtKind::Use(declaration) => self.import(declaration),
            _ if self.declaration(statement) => {}
            _ => _ = visitor::walk_stmt(self, statement),
        }
    }
}

impl<'a> Visitor<'a, 'a> for Walk<'_, '_> {
    type Break = Infallible;

    fn visit_stmt(&mut self, statement: &Stmt<'a>) -> Flow {
        self.statement(statement);
        Flow::Continue(())
    }

    fn visit_block(&mut self, block: &php_ast::Block<'a, 'a>) -> Flow {
        self.statements(&block.stmts);
        Flow::Continue(())
    }

    fn visit_expr(&mut self, expression: &Expr<'a>) -> Flow {
        self.value(expression);
        Flow::Continue(())
    }

    fn visit_arg(&mut self, argument: &php_ast::Arg<'a, 'a>) -> Flow {
        argument.value().map_or(Flow::Continue(()), |value| self.visit_expr(value))
    }

    fn visit_name(&mut self, name: &Name<'a, 'a>) -> Flow {
        self.class_named(self.span(name.span()));
        Flow::Continue(())
    }

    fn visit_catch_clause(&mut self, catch: &php_ast::CatchClause<'a, 'a>) -> Flow {
        let values = catch.types.iter().filter_map(|name| self.instance_of(self.span(name.span()))).collect();
        catch.var.as_ref().inspect(|name| self.bind(Kind::Variable, name.span, name.span, values));
        self.visit_block(catch.body)
    }
}
