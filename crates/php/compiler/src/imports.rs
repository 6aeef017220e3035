//! Collisions between the names that a file imports and those that it declares.

use crate::names::{alias_key, imports_of};
use crate::{CLASSES, CONSTANTS, Compiler, FUNCTIONS, Result, Stmt};
use php_ast::StmtKind;

fn declarations<'s>(statement: &'s Stmt<'_>) -> Vec<(&'static str, &'s str)> {
    match &statement.kind {
        StmtKind::Function(it) => vec![(FUNCTIONS, it.name.or_error())],
        StmtKind::Class(it) => it.name.iter().map(|name| (CLASSES, name.or_error())).collect(),
        StmtKind::Interface(it) => vec![(CLASSES, it.name.or_error())],
        StmtKind::Trait(it) => vec![(CLASSES, it.name.or_error())],
        StmtKind::Enum(it) => vec![(CLASSES, it.name.or_error())],
        StmtKind::Const(items) => items.iter().map(|it| (CONSTANTS, it.name.or_error())).collect(),
        _ => Vec::new(),
    }
}

impl Compiler<'_> {
    pub fn check_imports(&mut self, statement: &Stmt<'_>) -> Result<()> {
        if let StmtKind::Use(declaration) = &statement.kind {
            for (space, alias, full) in imports_of(declaration) {
                let own = self.namespace.qualify(alias);
                if self.namespace.declared.contains(&alias_key(space, &own)) && !own.eq_ignore_ascii_case(&full) {
                    let kind = match space {
                        FUNCTIONS => " function",
                        CONSTANTS => " const",
                        _ => "",
                    };
                    return self.refuse(
                        format!("Cannot use{kind} {full} as {alias} because the name is already in use"),
                        statement.span,
                    );
                }
            }
            self.namespace.import(declaration);
        }
        for (space, name) in declarations(statement) {
            let full = self.namespace.qualify(name);
            if self.namespace.imported(space, name).is_some_and(|imported| !imported.eq_ignore_ascii_case(&full)) {
                let message = match space {
                    CONSTANTS => format!("Cannot declare const {full} because the name is already in use"),
                    FUNCTIONS => format!("Cannot redeclare function {full}() (previously declared as local import)"),
                    _ => format!("Cannot redeclare class {full} (previously declared as local import)"),
                };
                return self.refuse(message, statement.span);
            }
            self.namespace.declared.insert(alias_key(space, &full));
        }
        Ok(())
    }
}
