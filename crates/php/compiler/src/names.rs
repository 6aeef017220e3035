//! Namespaces, imports, and what a name links to.

use crate::{CLASSES, CONSTANTS, Compiler, Expr, FUNCTIONS, LANGUAGE, Result};
use creole_bytecode::{Link, Reg, Src, Usage, aux, emit};
use php_ast::{ExprKind, Name, UseDecl, UseKind};
use std::collections::HashMap;

#[derive(Clone, Default)]
pub struct Namespace {
    pub name: String,
    /// Full names, by space and alias. An alias is in lower case unless it is a constant's.
    imports: HashMap<(&'static str, String), String>,
    /// The aliases as they are written.
    pub aliases: std::collections::HashSet<String>,
    /// The full names that have been declared since it was opened, as keys with their spaces.
    pub declared: std::collections::HashSet<(&'static str, String)>,
}

/// The space, the alias and the full name of each import.
pub fn imports_of<'d>(declaration: &'d UseDecl<'_, '_>) -> impl Iterator<Item = (&'static str, &'d str, String)> {
    declaration.uses.iter().map(|item| {
        let space = match item.kind.unwrap_or(declaration.kind) {
            UseKind::Function => FUNCTIONS,
            UseKind::Const => CONSTANTS,
            _ => CLASSES,
        };
        let alias = item
            .alias
            .as_ref()
            .map_or(item.name.parts_slice().last().copied().unwrap_or_default(), |alias| alias.or_error());
        (space, alias, item.name.join_parts().into())
    })
}

pub fn alias_key(space: &'static str, alias: &str) -> (&'static str, String) {
    (space, if space == CONSTANTS { alias.into() } else { alias.to_ascii_lowercase() })
}

impl Namespace {
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn import(&mut self, declaration: &UseDecl<'_, '_>) {
        self.aliases.extend(imports_of(declaration).map(|(_, alias, _)| alias.into()));
        self.imports.extend(imports_of(declaration).map(|(space, alias, full)| (alias_key(space, alias), full)));
    }

    pub fn imported(&self, space: &'static str, alias: &str) -> Option<&String> {
        self.imports.get(&alias_key(space, alias))
    }

    pub fn qualify(&self, name: &str) -> String {
        if self.name.is_empty() { name.into() } else { format!("{}\\{name}", self.name) }
    }

    /// The full names that a name may stand for, in order.
    pub fn resolve(&self, space: &'static str, written: &str) -> Vec<String> {
        match written.split_once('\\') {
            Some(("", rest)) => vec![rest.into()],
            Some((first, rest)) if first.eq_ignore_ascii_case("namespace") => vec![self.qualify(rest)],
            Some((first, rest)) => vec![
                self.imported(CLASSES, first).map_or_else(|| self.qualify(written), |full| format!("{full}\\{rest}")),
            ],
            None => match self.imported(space, written) {
                Some(full) => vec![full.clone()],
                None if space == CLASSES || self.name.is_empty() => vec![self.qualify(written)],
                None => vec![self.qualify(written), written.into()],
            },
        }
    }
}

pub fn spelled(name: &Name<'_, '_>) -> String {
    match name.kind() {
        php_ast::NameKind::Relative => format!("namespace\\{}", name.join_parts()),
        _ => name.to_string_repr().into(),
    }
}

/// The text of an expression that is only a name.
pub fn written(expression: &Expr<'_>) -> Option<String> {
    match &expression.kind {
        ExprKind::Identifier(name) => Some(name.to_string()),
        ExprKind::Name(name) => Some(spelled(name)),
        _ => None,
    }
}

pub fn is_relative_class(name: &str) -> bool {
    ["self", "parent", "static"].iter().any(|keyword| name.eq_ignore_ascii_case(keyword))
}

impl Compiler<'_> {
    pub fn links(&self, space: &'static str, written: &str) -> Vec<Link> {
        let mut full = self.namespace.resolve(space, written);
        // A hoisted box may not have run yet, and its function must still hide one of the root namespace.
        if self.box_binding(written) == Some(creole_bytecode::Binding::Function) {
            full.truncate(1);
        }
        let foreign = full.last().and_then(|name| self.boxes.foreign_link(LANGUAGE, name));
        let own = full.into_iter().map(|name| Link::new(space, name)).chain(foreign);
        let usage = if space == FUNCTIONS { Usage::Callee } else { Usage::Class };
        match self.around.as_ref().filter(|_| space != CONSTANTS && !written.contains('\\')) {
            Some(around) => around
                .links(written, usage)
                .into_iter()
                .chain(own)
                .chain(self.boxes.foreign_links(LANGUAGE, written, usage))
                .collect(),
            None => own.collect(),
        }
    }

    pub fn load_links(&mut self, links: Vec<Link>, flags: u32, out: Reg) -> Src {
        // A class of another language may have instances before it is loaded here.
        let is_foreign = flags & aux::QUIET != 0 && links.iter().any(|link| !link.space.starts_with(LANGUAGE));
        let flags = if is_foreign { flags | aux::LOADS } else { flags };
        let site = self.code().global_site(links);
        emit!(self.code(), Global[flags], out, site);
        Src::Take(out)
    }

    pub fn load_name(&mut self, space: &'static str, written: &str, flags: u32, out: Reg) -> Src {
        let usage = if space == FUNCTIONS { Usage::Callee } else { Usage::Class };
        match (space != CONSTANTS).then(|| self.outer_variable(written, usage)).flatten() {
            Some(variable) => (self.code().copy(out, Src::Keep(variable)), Src::Take(out)).1,
            None => self.load_links(self.links(space, written), flags, out),
        }
    }

    /// What `self` or `parent` links to, where that is the same whenever the code runs.
    fn relative_links(&self, keyword: &str) -> Option<Vec<Link>> {
        let class =
            self.class.as_ref().filter(|_| !self.functions[self.class_floor..].iter().any(|it| it.is_closure))?;
        match keyword {
            "self" => class.own.clone(),
            "parent" => class.parent.clone(),
            _ => None,
        }
    }

    pub fn relative_name(&self, keyword: &str) -> Option<String> {
        crate::class::declared_name(&self.relative_links(keyword)?).map(String::from)
    }

    /// A class by its name, in a new temporary.
    pub fn named_class(&mut self, name: &str, flags: u32) -> Src {
        // A class in a box is bound to a variable of the host, which its members cannot capture.
        let is_own = self.around.is_some() && self.class.as_ref().is_some_and(|class| class.name == name);
        let name = if is_own { "self" } else { name };
        let (out, keyword) = (self.code().temp(), name.to_ascii_lowercase());
        if is_relative_class(name)
            && let Some(class) = self.class_of_host(&keyword, out)
        {
            return class;
        }
        match (keyword.as_str(), self.relative_links(&keyword), self.function().receiver) {
            (_, Some(links), _) => return self.load_links(links, flags, out),
            ("self", ..) => self.code().extension(out, "php.self", &[]),
            ("parent", ..) => self.code().extension(out, "php.parent", &[]),
            ("static", _, Some(receiver)) if self.code().proto.flags.implicit_receiver => {
                let site = self.code().member_site("class");
                emit!(self.code(), Member[aux::CONSTANT | aux::SHARED], out, receiver, site);
            }
            ("static", ..) => self.code().extension(out, "php.static", &[]),
            _ => return self.load_name(CLASSES, name, flags, out),
        }
        Src::Take(out)
    }

    /// The class that a name, an object or a string stands for, in a new temporary.
    pub fn class_of(&mut self, expression: &Expr<'_>, flags: u32) -> Result<Src> {
        if let Some(name) = written(expression) {
            return Ok(self.named_class(&name, flags));
        }
        let mark = self.code().mark();
        let (value, quiet) = (self.chain_link(expression, false, 0)?, self.code().bool(flags != 0));
        let out = self.code().result(mark, None);
        self.code().extension(out, "php.class_of", &[value, quiet]);
        Ok(Src::Take(out))
    }
}
