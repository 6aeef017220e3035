//! Python's imports.

use super::Walk;
use crate::outline::builder::Builder;
use crate::outline::{Access, Kind, Role, Term};
use creole_bytecode::Span;
use ruff_python_ast as ast;

impl Walk<'_, '_> {
    fn bind_import(&mut self, alias: &ast::Alias, name: Span, value: Option<Term>, whole: Span) {
        let renamed = alias.asname.as_ref().map(|renamed| self.span(renamed));
        self.builder.outline.aliases.extend(renamed.map(|renamed| (name, renamed)));
        let id = self.builder.define(Kind::Import, renamed.unwrap_or(name), whole);
        self.builder.definition(id).values.extend(value);
        renamed.inspect(|&renamed| _ = self.builder.mention(renamed, Role::Name { is_callee: false }));
    }

    pub fn import(&mut self, alias: &ast::Alias, whole: Span) {
        let parts = self.builder.dotted_name(self.span(&alias.name), None);
        if let Some(&(name, module)) = if alias.asname.is_some() { parts.last() } else { parts.first() } {
            self.bind_import(alias, name, module, whole);
        }
    }

    pub fn import_from(&mut self, import: &ast::StmtImportFrom) {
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
