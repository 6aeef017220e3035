//! Collects what the two languages' walks find, and decides which scope binds each definition.

use super::{
    Definition, FILE_SCOPE, Id, Kind, Language, Mention, Outline, Role, Scope, ScopeKind, Space, Term, name_hash, php,
    python, short_name,
};
use creole_bytecode::{Embedded, Span};
use foldhash::HashSet;

/// The walks look no deeper, which bounds their stack.
const MAX_DEPTH: usize = 3000;
const MAX_BOX_DEPTH: usize = 100;
/// How many of a function's `return`s are taken to tell its result.
const MAX_RESULTS: usize = 4;

/// Each costs another parse.
pub const MAX_REPAIRS: u32 = 2;

/// The value of an expression box, and the boxes within a file or a box.
pub type Walked = (Option<Term>, Vec<Embedded>);

pub struct Builder<'s> {
    pub source: &'s str,
    pub outline: Outline,
    pub scope: Id,
    pub depth: usize,
    /// The definitions to bind once every scope's `global`s and `nonlocal`s are known.
    unbound: Vec<Id>,
    /// The PHP variables that each scope has named so far.
    named: HashSet<(Id, &'s str)>,
    walked_boxes: HashSet<u32>,
}

pub fn outline(language: Language, source: &str) -> Outline {
    let (outline, unbound, named, walked_boxes) = Default::default();
    let mut builder = Builder { source, outline, scope: FILE_SCOPE, depth: 0, unbound, named, walked_boxes };
    builder.open(ScopeKind::File, language, None);
    builder.outline.scopes[0].parent = None;
    builder.walk(language, None);
    builder.finish()
}

impl<'s> Builder<'s> {
    pub fn text(&self, span: Span) -> &'s str {
        self.source.get(span.range()).unwrap_or_default()
    }

    pub fn is_too_deep(&self) -> bool {
        self.depth > MAX_DEPTH
    }

    pub fn current(&mut self) -> &mut Scope {
        &mut self.outline.scopes[self.scope as usize]
    }

    pub fn definition(&mut self, id: Id) -> &mut Definition {
        &mut self.outline.definitions[id as usize]
    }

    /// Enters a new scope, and gives the one to return to.
    pub fn open(&mut self, kind: ScopeKind, language: Language, owner: Option<Id>) -> Id {
        let (outer, id) = (self.scope, self.outline.scopes.len() as Id);
        let (names, fallbacks, globals, nonlocals, hints) = Default::default();
        let parent = Some(outer);
        self.outline.scopes.push(Scope { kind, language, parent, owner, names, fallbacks, globals, nonlocals, hints });
        owner.inspect(|&owner| self.definition(owner).body = Some(id));
        self.scope = id;
        outer
    }

    pub fn mention(&mut self, span: Span, role: Role) -> Option<Term> {
        (!self.text(span).is_empty()).then(|| {
            self.outline.mentions.push(Mention { span, scope: self.scope, role });
            Term::Named(self.outline.mentions.len() as Id - 1)
        })
    }

    /// Makes a term of another.
    pub fn wrap(&mut self, wrapper: fn(Id) -> Term, inner: Option<Term>) -> Option<Term> {
        self.outline.terms.push(inner?);
        Some(wrapper(self.outline.terms.len() as Id - 1))
    }

    /// Adds a definition that no scope binds.
    pub fn describe(&mut self, kind: Kind, name: Span, whole: Span) -> Id {
        let whole = Span { start: whole.start.min(name.start), end: whole.end.max(name.end) };
        let (language, (doc, body, values, visibility, is_static, full_name)) =
            (self.current().language, Default::default());
        let (scope, heading) = (self.scope, whole);
        let definition = Definition {
            kind,
            language,
            name,
            whole,
            heading,
            doc,
            scope,
            body,
            values,
            visibility,
            is_static,
            full_name,
        };
        self.outline.definitions.push(definition);
        self.outline.definitions.len() as Id - 1
    }

    /// Adds a definition that the current scope binds, or the one that it passes its names to.
    pub fn define(&mut self, kind: Kind, name: Span, whole: Span) -> Id {
        let id = self.describe(kind, name, whole);
        self.unbound.push(id);
        id
    }

    /// The same, for a name that is a mention of nothing else.
    pub fn declare(&mut self, kind: Kind, name: Span, whole: Span) -> Id {
        let id = self.define(kind, name, whole);
        self.mention(name, Role::Declares(id));
        id
    }

    fn add_fallback(&mut self, scope: Id, id: Id) {
        let name = self.name_of(id);
        self.definition(id).scope = scope;
        self.outline.scopes[scope as usize].fallbacks.entry(name.into()).or_default().push(id);
    }

    /// Notes a PHP variable. Where it is first named is its definition, unless it is bound somewhere.
    pub fn name_variable(&mut self, span: Span, is_bound: bool) {
        let is_namespace = matches!(self.current().kind, ScopeKind::Namespace(_));
        let scope = self.current().parent.filter(|_| is_namespace).unwrap_or(self.scope);
        if self.named.insert((scope, short_name(self.text(span)))) && !is_bound {
            let id = self.describe(Kind::Variable, span, span);
            self.add_fallback(scope, id);
        }
    }

    /// Notes an assignment to a member of `$this` or `self`.
    pub fn assign_member(&mut self, name: Span, whole: Span, values: Vec<Term>) {
        if let Some(class) = self.outline.class_around(self.scope) {
            let id = self.describe(Kind::Property, name, whole);
            self.definition(id).values = values;
            self.add_fallback(class, id);
        }
    }

    /// Notes what the current function returns.
    pub fn add_result(&mut self, result: Option<Term>) {
        if let Some(function) = self.current().owner {
            let values = &mut self.definition(function).values;
            values.extend(result.filter(|_| values.len() < MAX_RESULTS));
        }
    }

    pub fn export(&mut self, space: Space, full_name: &str, id: Id) {
        self.outline.exports.entry(space.key(full_name)).or_default().push(id);
        if space != Space::Member {
            self.definition(id).full_name = Some(full_name.into());
        }
    }

    /// Exports a definition in the namespace around a scope.
    pub fn export_from(&mut self, scope: Id, space: Space, id: Id) {
        let name = self.name_of(id);
        let full_name = self.outline.namespaces_around(scope).next().map(|namespace| namespace.qualify(name));
        full_name.filter(|_| !name.is_empty()).inspect(|full_name| self.export(space, full_name, id));
    }

    /// Walks a file or a box, and gives the value of an expression box.
    fn walk(&mut self, language: Language, inside: Option<Embedded>) -> Option<Term> {
        let scope = self.scope;
        let (value, boxes) = match language {
            Language::Php => php::walk(self, inside),
            Language::Python => python::walk(self, inside),
        };
        // A parser that recovers from an error may have dropped a box's placeholder.
        boxes.into_iter().for_each(|embedded| _ = self.walk_box(embedded));
        self.scope = scope;
        value
    }

    pub fn walk_box(&mut self, embedded: Embedded) -> Option<Term> {
        self.walked_boxes.insert(embedded.span.start).then_some(())?;
        (self.outline.outward(self.scope).filter(|(_, scope)| scope.is_box()).count() < MAX_BOX_DEPTH).then_some(())?;
        self.outline.boxes.push(embedded);
        let kind = if embedded.is_expression { ScopeKind::ExpressionBox } else { ScopeKind::StatementBox };
        let outer = self.open(kind, Language::of_box(&embedded), None);
        let value = self.walk(Language::of_box(&embedded), Some(embedded));
        self.scope = outer;
        value
    }

    fn name_of(&self, id: Id) -> &'s str {
        short_name(self.text(self.outline.definition(id).name))
    }

    /// The scope that takes what is bound in another: a statement box and a namespace pass their names outward.
    pub fn holder(&self, scope: Id) -> Id {
        let holds = |scope: &Scope| !matches!(scope.kind, ScopeKind::StatementBox | ScopeKind::Namespace(_));
        self.outline.outward(scope).find(|(_, scope)| holds(scope)).map_or(FILE_SCOPE, |(id, _)| id)
    }

    /// The scope whose variable a name is, once `global`, `nonlocal` and `use` have been followed.
    fn home(&self, scope: Id, name: &str) -> Id {
        let id = self.holder(scope);
        let scope = self.outline.scope(id);
        match scope.parent {
            _ if scope.globals.contains(name) => FILE_SCOPE,
            Some(parent) if scope.nonlocals.contains(name) => {
                let has_it = |it: &Scope| it.names.contains_key(name) || it.fallbacks.contains_key(name);
                let mut functions = self.outline.outward(parent).filter(|(_, it)| it.kind != ScopeKind::Class);
                let owner =
                    functions.find(|(_, it)| has_it(it) || it.nonlocals.contains(name) || it.globals.contains(name));
                self.home(owner.map_or(parent, |(id, _)| id), name)
            }
            _ => id,
        }
    }

    fn bind(&mut self, id: Id) {
        let (name, written_in) = (self.name_of(id), self.outline.definition(id).scope);
        let home = self.home(written_in, name);
        let (scope, kind) = (self.outline.scope(home), self.outline.definition(id).kind);
        let (is_php_file, is_class) =
            (scope.kind == ScopeKind::File && scope.language == Language::Php, scope.kind == ScopeKind::Class);
        match scope.kind {
            _ if name.is_empty() => return,
            ScopeKind::Arrow | ScopeKind::ExpressionBox if kind != Kind::Parameter => {
                return self.add_fallback(home, id);
            }
            _ => self.outline.scopes[home as usize].names.entry(name.into()).or_default().push(id),
        }
        let definition = self.definition(id);
        definition.scope = home;
        definition.kind = match kind {
            Kind::Function if is_class => Kind::Method,
            Kind::Variable if is_class => Kind::Property,
            _ => kind,
        };
        let is_python = definition.language == Language::Python;
        match kind {
            Kind::Import => {}
            _ if is_class => self.export(Space::Member, name, id),
            Kind::Variable if is_php_file => {
                _ = self.outline.exports.entry(Space::Variable.key(name)).or_insert_with(|| vec![id])
            }
            Kind::Function if is_php_file && is_python => self.export_from(written_in, Space::Function, id),
            Kind::Class if is_php_file && is_python => self.export_from(written_in, Space::Class, id),
            _ => {}
        }
    }

    fn finish(mut self) -> Outline {
        let is_own = |&id: &Id| {
            let (scope, name) = (self.outline.scope(self.holder(self.outline.definition(id).scope)), self.name_of(id));
            !scope.globals.contains(name) && !scope.nonlocals.contains(name)
        };
        // Definitions come before assignments, and a scope's own before those that other scopes make.
        let mut unbound = self.unbound.clone();
        unbound.sort_by_cached_key(|id| (!is_own(id), self.outline.definition(*id).kind == Kind::Variable));
        unbound.into_iter().for_each(|id| self.bind(id));
        let hashes = self.outline.mentions.iter().map(|mention| name_hash(self.text(mention.span)));
        self.outline.by_name = hashes.zip(0..).collect();
        self.outline.by_name.sort_unstable();
        self.outline.boxes.sort_by_key(|embedded| embedded.span.start);
        self.outline
    }
}
