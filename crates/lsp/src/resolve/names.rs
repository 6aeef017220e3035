//! Looks a name up as the compilers do: in the scopes around it, in its language's globals, and then in the other's.

use super::{MAX_BINDINGS, Resolver, Target, Value, nonempty, targets};
use crate::outline::{FILE_SCOPE, Id, Kind, Language, Names, ScopeKind, Space, short_name};
use crate::workspace::{File, Symbol};
use creole_bytecode::Usage;
use std::rc::Rc;

const DECLARED: [Space; 3] = [Space::Function, Space::Class, Space::Constant];

/// A walk outward through the scopes.
struct Search<'a> {
    file: &'a Rc<File>,
    name: &'a str,
    /// `Any` for Python's names.
    usage: Usage,
    /// Whether it has passed out of a box.
    has_left_box: bool,
    /// Whether it has left a PHP function, which does not see the variables of the PHP around it.
    is_sealed: bool,
}

/// What the scopes make of a name.
enum Found {
    /// Its meaning, and the language of the scope that has it.
    Bound(Vec<Target>, Language),
    Nothing,
}

impl Search<'_> {
    fn wants_variable(&self) -> bool {
        matches!(self.usage, Usage::Any | Usage::Variable)
    }

    fn bindings<'n>(&'n self, names: &'n Names, accepts: fn(Kind) -> bool) -> impl Iterator<Item = Id> + Clone + 'n {
        let is_offered = move |&id: &Id| match self.file.outline.definition(id).kind {
            kind if !accepts(kind) => false,
            // A box's imports are for Python code, and PHP reaches them only from inside it.
            Kind::Import if self.usage != Usage::Any => self.has_left_box,
            kind => self.wants_variable() || !kind.is_variable(),
        };
        names.get(self.name).into_iter().flatten().copied().take(MAX_BINDINGS).filter(is_offered)
    }
}

impl Resolver<'_> {
    fn among(&self, search: &Search<'_>, names: &Names, accepts: fn(Kind) -> bool) -> Option<Vec<Target>> {
        nonempty(self.bound(search.file, search.bindings(names, accepts)))
    }

    fn at_top_level(&self, search: &Search<'_>, is_declared_global: bool) -> Option<Vec<Target>> {
        let scope = search.file.outline.scope(FILE_SCOPE);
        let global = || vec![Target::Global(search.name.into())];
        let is_named = || {
            search.bindings(&scope.names, Kind::is_variable).next().is_some()
                || scope.fallbacks.contains_key(search.name)
        };
        match scope.language {
            Language::Python => self.among(search, &scope.names, |_| true),
            Language::Php if search.has_left_box => self
                .among(search, &scope.names, |kind| !kind.is_variable())
                .or_else(|| (search.wants_variable() && (is_declared_global || is_named())).then(global)),
            Language::Php => (is_declared_global || !search.is_sealed).then(global),
        }
    }

    /// The first step of a look-up: the scopes, inner to outer.
    fn in_scopes(&self, file: &Rc<File>, start: Id, name: &str, usage: Usage) -> Found {
        let outline = &file.outline;
        let (mut search, mut fallback) = (Search { file, name, usage, has_left_box: false, is_sealed: false }, None);
        // The language of the last function that was left.
        let mut function = None;
        for (id, scope) in outline.outward(start) {
            let (language, is_php) = (scope.language, scope.language == Language::Php);
            let is_receiver =
                search.wants_variable() && search.name == if search.has_left_box { "self" } else { "this" };
            let found = match scope.kind {
                ScopeKind::Function | ScopeKind::Arrow if search.is_sealed && is_php => None,
                _ if scope.globals.contains(search.name) && search.wants_variable() => {
                    search.has_left_box |= !is_php && outline.is_in_box(id);
                    let language = outline.scope(FILE_SCOPE).language;
                    return self.at_top_level(&search, true).map_or(Found::Nothing, |it| Found::Bound(it, language));
                }
                ScopeKind::File => self.at_top_level(&search, false),
                ScopeKind::Class if is_receiver && function == Some(Language::Php) => {
                    scope.owner.map(|class| vec![Target::This(Symbol::new(file, class))])
                }
                ScopeKind::Class if is_php => self.among(&search, &scope.names, |kind| kind == Kind::Import),
                ScopeKind::Class if function.is_some() => None,
                // A PHP box in a class body sees only what it assigns itself.
                ScopeKind::Class if search.has_left_box => self.among(&search, &scope.names, |it| it == Kind::Property),
                _ if is_php && !search.has_left_box && !search.wants_variable() => None,
                _ => self.among(&search, &scope.names, |_| true),
            };
            if let Some(found) = found {
                return Found::Bound(found, language);
            }
            let is_reached = !(search.is_sealed && is_php) || scope.is_box();
            if is_reached && !matches!(scope.kind, ScopeKind::Class | ScopeKind::File) {
                match self.among(&search, &scope.fallbacks, |_| true) {
                    _ if scope.nonlocals.contains(search.name) => {}
                    Some(named) if search.has_left_box && scope.kind == ScopeKind::Function => {
                        return Found::Bound(named, language);
                    }
                    named => fallback = named.map(|named| Found::Bound(named, language)).or(fallback),
                }
            }
            if scope.kind == ScopeKind::Function {
                // A closure's boxes see the variables around it without a `use`.
                let is_open = scope.nonlocals.contains(search.name) || (search.has_left_box && scope.owner.is_none());
                (function, search.is_sealed) = (Some(language), search.is_sealed || (is_php && !is_open));
            }
            if scope.is_box() {
                (search.has_left_box, search.is_sealed) = (true, false);
                search.name = if is_php && search.name == "this" { "self" } else { search.name };
            }
        }
        fallback.unwrap_or(Found::Nothing)
    }

    pub(super) fn php_variable(&self, file: &Rc<File>, scope: Id, name: &str) -> Vec<Target> {
        if creole_php_compiler::is_superglobal(name) {
            return vec![Target::Global(name.into())];
        }
        match self.in_scopes(file, scope, name, Usage::Variable) {
            Found::Bound(found, _) => found,
            Found::Nothing => Vec::new(),
        }
    }

    /// What a full name means in one of PHP's tables, or else under `Python\`.
    pub(super) fn php_global(&self, file: &Rc<File>, space: Space, full_name: &str) -> Vec<Target> {
        let declared = nonempty(targets(self.workspace.lookup(file, &space.key(full_name))));
        declared.or_else(|| Some(self.python_path(file, full_name.strip_prefix("Python\\")?))).unwrap_or_default()
    }

    /// What a `use` of the PHP around a box makes of a name.
    fn used_around(&self, file: &Rc<File>, scope: Id, name: &str) -> Option<Vec<Target>> {
        let innermost_box = file.outline.outward(scope).find(|(_, scope)| scope.is_box())?.0;
        let namespace = file.outline.namespaces_around(innermost_box).find(|it| it.aliases.contains(name))?;
        let meaning =
            |space: Space| nonempty(self.php_global(file, space, namespace.imported(space.php_name(), name)?));
        Some(DECLARED.into_iter().find_map(meaning).unwrap_or_default())
    }

    pub(super) fn php_name(&self, file: &Rc<File>, scope: Id, space: Space, written: &str) -> Vec<Target> {
        let sees_host = space != Space::Constant && !written.contains('\\') && file.outline.is_in_box(scope);
        if sees_host {
            let usage = if space == Space::Function { Usage::Callee } else { Usage::Class };
            if let Found::Bound(found, _) = self.in_scopes(file, scope, written, usage) {
                return found;
            } else if let Some(found) = self.used_around(file, scope, written) {
                return found;
            }
        }
        let namespace = file.outline.namespaces_around(scope).next();
        let full_names = namespace.map(|namespace| namespace.resolve(space.php_name(), written)).unwrap_or_default();
        let own = full_names.iter().find_map(|full_name| nonempty(self.php_global(file, space, full_name)));
        own.or_else(|| sees_host.then(|| self.python_builtin(written))).unwrap_or_default()
    }

    /// PHP's functions, classes, constants and variables, as Python sees them in the first namespace that has them.
    pub(super) fn php_for_python(&self, file: &Rc<File>, full_names: &[String]) -> Vec<Target> {
        let spaces = DECLARED.into_iter().chain([Space::Variable]);
        let meaning = |(space, full_name): (Space, &String)| {
            let declared = self.workspace.lookup(file, &space.key(full_name)).into_iter();
            let exact = nonempty(targets(declared.filter(|symbol| symbol.name() == short_name(full_name))))?;
            Some(if space == Space::Variable { vec![Target::Global(full_name.clone())] } else { exact })
        };
        spaces.flat_map(|space| full_names.iter().map(move |name| (space, name))).find_map(meaning).unwrap_or_default()
    }

    /// The steps after the scopes.
    fn beyond_scopes(&self, file: &Rc<File>, scope: Id, name: &str) -> Vec<Target> {
        let starred = || nonempty(self.star_imported(file, name));
        let foreign = || {
            let qualified = file.outline.namespaces_around(scope).next().map(|namespace| namespace.qualify(name));
            let full_names: Vec<_> = qualified.into_iter().chain([name.into()]).collect();
            file.outline.is_in_box(scope).then(|| self.php_for_python(file, &full_names))
        };
        let own = self.used_around(file, scope, name).or_else(starred).or_else(|| nonempty(self.python_builtin(name)));
        own.or_else(foreign).unwrap_or_default()
    }

    pub(super) fn python_name(&self, file: &Rc<File>, scope: Id, name: &str, is_callee: bool) -> Vec<Target> {
        let Found::Bound(found, language) = self.in_scopes(file, scope, name, Usage::Any) else {
            return self.beyond_scopes(file, scope, name);
        };
        let is_variable = |target: &Target| match target {
            Target::Symbol(symbol) => symbol.kind.is_variable() && Rc::ptr_eq(&symbol.file, file),
            other => matches!(other, Target::Global(_)),
        };
        // A call passes over a PHP variable that is not callable, and one of which nothing is known seldom is.
        let is_passed_over = |target: &Target| {
            is_variable(target) && !self.values_of(file, target, u32::MAX).iter().any(Value::is_callable)
        };
        if is_callee && language == Language::Php && found.iter().all(is_passed_over) {
            let top_level = Search { file, name, usage: Usage::Callee, has_left_box: true, is_sealed: false };
            let later =
                self.at_top_level(&top_level, false).or_else(|| nonempty(self.beyond_scopes(file, scope, name)));
            return later.unwrap_or(found);
        }
        found
    }
}
