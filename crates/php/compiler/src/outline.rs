//! What a prompt must know of an input in order to show its value, and to carry its imports over to the next.

use crate::names::{imports_of, spelled};
use crate::{Result, source};
use creole_bytecode::{Boxes, Span};
use php_ast::{CastKind, ExprKind, NamespaceBody, StmtKind};
use php_rs_parser::bumpalo::Bump;

#[derive(Clone)]
pub struct Import {
    pub space: &'static str,
    pub alias: String,
    pub full_name: String,
}

#[derive(Default)]
pub struct Outline {
    /// Whether it has `declare` or `namespace` first, before which nothing may stand.
    pub must_lead: bool,
    /// The namespace that it leaves open.
    pub namespace: Option<String>,
    /// The imports that hold at its end.
    pub imports: Vec<Import>,
    /// Where its last statement starts, if that is an expression other than an assignment.
    pub shown: Option<usize>,
}

/// Takes source that starts as code.
pub fn outline(code: &[u8], boxes: &dyn Boxes) -> Result<Outline> {
    let (text, arena) = (source::Text::new(code, Some(Span::new(0, code.len())), boxes)?, Bump::new());
    let (program, mut outline) = (text.parse(&arena)?, Outline::default());
    for statement in program.stmts.iter().filter(|it| !matches!(it.kind, StmtKind::Nop)) {
        outline.shown = None;
        match &statement.kind {
            StmtKind::Declare(_) => outline.must_lead = true,
            StmtKind::Namespace(declaration) => {
                let is_open = !matches!(declaration.body, NamespaceBody::Braced(_));
                let namespace = declaration.name.as_ref().filter(|_| is_open).map(spelled);
                outline = Outline { must_lead: true, namespace, ..Outline::default() };
            }
            StmtKind::Use(declaration) => {
                outline.imports.extend(imports_of(declaration).map(|(space, alias, full_name)| Import {
                    space,
                    alias: alias.into(),
                    full_name,
                }))
            }
            StmtKind::Expression(expression)
                if !matches!(
                    expression.kind,
                    ExprKind::Assign(_) | ExprKind::Print(_) | ExprKind::Cast(CastKind::Void, _)
                ) =>
            {
                outline.shown = Some(text.span(statement.span).start as usize);
            }
            _ => {}
        }
    }
    Ok(outline)
}
