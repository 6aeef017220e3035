//! Scopes, and reading, writing and deleting names.
//!
//! A variable moves into a cell when a closure first captures it, and instructions look through cells. So captures
//! are found while the inner function is compiled, and need no pass of their own.

use crate::scan::Facts;
use crate::{BUILTINS, Compiler, GLOBALS, LANGUAGE, Result};
use creole_bytecode::{Builder, Diagnostic, Link, Reg, Src, Tag, Usage, emit};
use std::collections::{HashMap, HashSet};

/// The variable of a class body that holds its names, and later its members.
pub const CLASS_NAMES: &str = "__classdict__";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    Function,
    /// Its names live in the mapping in this register: a class body, or code for `exec`.
    Mapping(Reg),
}

pub struct Scope {
    pub kind: ScopeKind,
    pub facts: Facts,
    pub variables: HashMap<String, Reg>,
    captures: HashMap<String, (Reg, &'static str)>,
    /// The variables of the comprehensions that are open, innermost last.
    pub shadows: Vec<(String, Reg)>,
    bound: HashSet<String>,
    /// The class whose name goes into private names.
    pub class: Option<String>,
    pub is_class: bool,
    /// It evaluates annotations or type parameters, and so sees the names of a class around it.
    pub is_annotation: bool,
    pub stores_annotations: bool,
    /// It evaluates the type parameters and the bases of a class.
    pub is_class_heading: bool,
}

#[derive(Clone, Copy)]
pub enum Home {
    /// `steady` if nothing can change it in the middle of an expression.
    Register {
        register: Reg,
        steady: bool,
    },
    /// A variable of another language, around a box.
    Foreign(Reg),
    Mapping(Reg),
    Global,
}

impl Scope {
    pub fn new(kind: ScopeKind, mut facts: Facts, class: Option<String>) -> Self {
        for declared in [&mut facts.globals, &mut facts.nonlocals] {
            let mangled: Vec<_> = declared.iter().map(|name| mangle(class.as_deref(), name)).collect();
            declared.extend(mangled);
        }
        let own = facts.bound.iter().filter(|name| !facts.globals.contains(*name) && !facts.nonlocals.contains(*name));
        let bound = own.map(|name| mangle(class.as_deref(), name)).collect();
        Self {
            kind,
            facts,
            variables: HashMap::new(),
            captures: HashMap::new(),
            shadows: Vec::new(),
            bound,
            class,
            is_class: false,
            is_annotation: false,
            stores_annotations: false,
            is_class_heading: false,
        }
    }

    /// The register of one of the scope's own variables.
    fn own(&mut self, code: &mut Builder, name: &str) -> Option<Reg> {
        if let Some((_, register)) = self.shadows.iter().rfind(|(shadow, _)| shadow == name) {
            return Some(*register);
        }
        if self.kind == ScopeKind::Function && self.bound.contains(name) && !self.variables.contains_key(name) {
            self.variables.insert(name.into(), code.local(name));
        }
        self.variables.get(name).copied()
    }
}

fn mangle(class: Option<&str>, name: &str) -> String {
    match class.map(|class| class.trim_start_matches('_')).filter(|class| !class.is_empty()) {
        Some(class) if name.starts_with("__") && !name.ends_with("__") && !name.contains('.') => {
            format!("_{class}{name}")
        }
        _ => name.into(),
    }
}

impl Compiler<'_> {
    pub fn mangled(&mut self, name: &str) -> String {
        // In the heading of a generic class, only its type parameters are private to it.
        let heading = self
            .functions
            .iter()
            .rfind(|it| it.scope.is_class || it.scope.is_class_heading)
            .filter(|it| it.scope.is_class_heading);
        if heading.is_some_and(|it| !it.scope.facts.bound.iter().any(|parameter| parameter == name)) {
            return name.into();
        }
        mangle(self.function().scope.class.as_deref(), name)
    }

    /// The register, in the function at a depth, of a variable that it or a scope around it owns, and its language.
    fn variable_at(&mut self, depth: usize, name: &str) -> Option<(Reg, &'static str)> {
        let function = &mut self.functions[depth];
        let own = function.scope.own(&mut function.code, name).map(|register| (register, LANGUAGE));
        if let Some(found) = own.or(function.scope.captures.get(name).copied()) {
            return Some(found);
        }
        if function.scope.kind == ScopeKind::Function && function.scope.facts.globals.contains(name) {
            return None;
        }
        let (outer, language) = match depth.checked_sub(1) {
            Some(depth) => self.variable_at(depth, name).map(|(register, language)| (Some(register), language))?,
            None => (None, self.around.as_mut()?.capture(name, Usage::Any)?),
        };
        let function = &mut self.functions[depth];
        let register = function.code.local(name);
        function.code.capture(register);
        function.captured.extend(outer);
        function.scope.captures.insert(name.into(), (register, language));
        Some((register, language))
    }

    pub fn variable(&mut self, name: &str) -> Option<(Reg, &'static str)> {
        self.variable_at(self.functions.len() - 1, name)
    }

    /// Where a name lives if a mapping does not have it.
    fn lexical_home(&mut self, name: &str) -> Home {
        let (register, language) = match self.variable(name) {
            Some((register, language)) if language != LANGUAGE => return Home::Foreign(register),
            Some(found) => found,
            None => return Home::Global,
        };
        let scope = &self.function().scope;
        let is_captured = scope.captures.get(name) == Some(&(register, language));
        Home::Register { register, steady: !scope.facts.volatile.contains(name) && !is_captured }
    }

    fn global_links(&self, name: &str) -> Vec<Link> {
        match &self.around {
            Some(_) => self.outer_links(name, Usage::Any, !self.is_outer_variable(name)),
            None => vec![Link::new(GLOBALS, name), Link::new(BUILTINS, name)],
        }
    }

    /// Where a name lives, if this is an annotation scope and a class around it decides.
    fn home_in_class(&mut self, name: &str) -> Option<Home> {
        self.function().scope.shadows.is_empty().then_some(())?;
        let hides =
            |scope: &Scope| scope.bound.contains(name) || scope.shadows.iter().any(|(shadow, _)| shadow == name);
        let mut scopes = self.functions.iter().rev().map(|function| &function.scope).peekable();
        scopes.peek().filter(|scope| scope.is_annotation)?;
        let class = scopes.find(|scope| !scope.is_annotation || hides(scope)).filter(|scope| scope.is_class)?;
        if class.facts.globals.contains(name) {
            return Some(Home::Global);
        }
        self.variable(CLASS_NAMES).map(|(names, _)| Home::Mapping(names))
    }

    pub fn home(&mut self, name: &str) -> Home {
        if let Some(home) = self.home_in_class(name) {
            return home;
        }
        let scope = &self.function().scope;
        let is_shadowed = scope.shadows.iter().any(|(shadow, _)| shadow == name);
        let is_in_class_comprehension = scope.is_class && !scope.shadows.is_empty();
        match scope.kind {
            _ if !is_shadowed && !is_in_class_comprehension && scope.facts.globals.contains(name) => Home::Global,
            ScopeKind::Mapping(_)
                if is_in_class_comprehension && !is_shadowed && ["__class__", CLASS_NAMES].contains(&name) =>
            {
                Home::Global
            }
            ScopeKind::Mapping(_) if scope.is_class && !scope.shadows.is_empty() => self.lexical_home(name),
            ScopeKind::Mapping(mapping) if !is_shadowed && !scope.facts.nonlocals.contains(name) => {
                Home::Mapping(mapping)
            }
            _ => self.lexical_home(name),
        }
    }

    pub fn check_nonlocal(&mut self, name: &str) -> Result<()> {
        let mangled = self.mangled(name);
        let binder = self
            .functions
            .iter()
            .rev()
            .skip(1)
            .find(|it| it.scope.kind == ScopeKind::Function && it.scope.bound.contains(&mangled));
        if binder.is_some_and(|it| it.scope.is_annotation) {
            return Err(Diagnostic::meaning(
                format!("nonlocal binding not allowed for type parameter '{name}'"),
                self.code().span,
            ));
        }
        let message = match (self.function().scope.kind, self.lexical_home(&mangled)) {
            (_, Home::Register { .. } | Home::Foreign(_)) => return Ok(()),
            (ScopeKind::Module, _) => "nonlocal declaration not allowed at module level".into(),
            _ => format!("no binding for nonlocal '{name}' found"),
        };
        Err(Diagnostic::meaning(message, self.code().span))
    }

    fn load_from(&mut self, home: Home, name: &str, out: Reg) {
        match home {
            Home::Register { register, .. } => self.code().copy(out, Src::Keep(register)),
            Home::Foreign(variable) => self.load_foreign(variable, name, out),
            Home::Global => {
                let links = self.global_links(name);
                self.load_unbound(name, links, out);
            }
            Home::Mapping(mapping) => {
                let (key, found) = (self.code().text(name), self.code().label());
                self.code().extension(out, "py.lookup", &[Src::Keep(mapping), key]);
                self.code().branch_tag(Tag::Unset.into(), false, found, Src::Keep(out), 0);
                let owner = self.functions.iter().rfind(|function| !function.scope.is_annotation);
                let is_own_cell = self.functions.last().is_some_and(|it| it.scope.is_class) && name == "__class__";
                let outer = if is_own_cell || owner.is_some_and(|owner| owner.scope.bound.contains(name)) {
                    Home::Global
                } else {
                    self.lexical_home(name)
                };
                self.load_from(outer, name, out);
                self.code().bind(found);
            }
        }
    }

    pub fn load_name(&mut self, name: &str, wanted: Option<Reg>) -> Src {
        let name = self.mangled(name);
        match self.home(&name) {
            Home::Register { register, steady: true } => Src::Keep(register),
            home => {
                let out = wanted
                    .filter(|_| !matches!(home, Home::Mapping(_)) && self.around.is_none())
                    .unwrap_or_else(|| self.code().temp());
                self.load_from(home, &name, out);
                Src::Take(out)
            }
        }
    }

    /// The register that an assignment to the name may write directly.
    pub fn register_of(&mut self, name: &str) -> Option<Reg> {
        let name = self.mangled(name);
        if let Home::Register { register, .. } = self.home(&name) { Some(register) } else { None }
    }

    pub fn store_name(&mut self, name: &str, value: Src) {
        let name = self.mangled(name);
        match self.home(&name) {
            Home::Register { register, .. } => self.code().copy(register, value),
            Home::Mapping(mapping) => {
                let key = self.code().text(name);
                emit!(self.code(), SetItem, mapping, key, value);
            }
            Home::Foreign(variable) => self.store_foreign(variable, value),
            Home::Global => {
                let link = self.link_to_bind(&name);
                let site = self.code().global_site(vec![link]);
                emit!(self.code(), SetGlobal, site, value);
            }
        }
    }

    pub fn delete_name(&mut self, name: &str) {
        let name = self.mangled(name);
        let (home, key) = (self.home(&name), self.code().text(&name));
        match home {
            Home::Register { register, .. } | Home::Foreign(register) => {
                // The read raises if the variable is unbound.
                let value = self.code().stable(Src::Keep(register));
                self.code().discard(value);
                emit!(self.code(), Unbind, register);
            }
            Home::Mapping(mapping) => self.code().perform("py.delete_name", &[key, Src::Keep(mapping)]),
            Home::Global => self.code().perform("py.delete_name", &[key]),
        }
    }
}
