//! What a mention means.

mod members;
mod modules;
mod names;
mod values;

pub use members::fits;
pub use values::Value;

use crate::outline::{FILE_SCOPE, Id, Kind, Mention, Role, Space, Term};
use crate::workspace::{File, Symbol, Workspace};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

/// How deep, and how far in all, one question follows definitions. Code can define a name by itself.
const MAX_DEPTH: usize = 400;
const MAX_STEPS: u32 = 2000;
/// How many bindings of one name in one scope are looked at. Any number of assignments may follow the definitions.
const MAX_BINDINGS: usize = 32;

#[derive(Clone, PartialEq)]
pub enum Target {
    /// For a variable, its first binding.
    Symbol(Symbol),
    /// A global variable of PHP's, which any file may bind.
    Global(String),
    /// `$this`, in this class.
    This(Symbol),
    /// A Python module, by its path without `.py`.
    Module(PathBuf),
    /// A PHP namespace, as a package under `php`.
    Namespace(String),
}

/// A term, with the address of its file.
type FileTerm = (*const File, Term);

/// Answers one request.
pub struct Resolver<'w> {
    pub workspace: &'w Workspace,
    /// The definitions that are being followed.
    followed: RefCell<Vec<Symbol>>,
    depth: Cell<usize>,
    steps: Cell<u32>,
    /// How often a limit or a cycle has cut a question short.
    cuts: Cell<u64>,
    /// The values of the mentions and calls that have been evaluated.
    values: RefCell<HashMap<FileTerm, Vec<Value>>>,
    /// What each module's name has been found to mean in each folder.
    modules: RefCell<HashMap<(PathBuf, String), Option<PathBuf>>>,
}

fn targets(symbols: impl IntoIterator<Item = Symbol>) -> Vec<Target> {
    symbols.into_iter().map(Target::Symbol).collect()
}

fn nonempty<T>(items: Vec<T>) -> Option<Vec<T>> {
    Some(items).filter(|items| !items.is_empty())
}

impl<'w> Resolver<'w> {
    pub fn new(workspace: &'w Workspace) -> Self {
        let (followed, depth, steps, cuts, values, modules) = Default::default();
        Self { workspace, followed, depth, steps, cuts, values, modules }
    }

    fn cut<T>(&self) -> Vec<T> {
        self.cuts.update(|cuts| cuts + 1);
        Vec::new()
    }

    /// Takes a step, unless the question has taken too many.
    fn step<T>(&self, work: impl FnOnce() -> Vec<T>) -> Vec<T> {
        let depth = self.depth.get();
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if depth > MAX_DEPTH || self.steps.get() > MAX_STEPS {
            return self.cut();
        }
        self.depth.set(depth + 1);
        let found = work();
        self.depth.set(depth);
        found
    }

    /// Looks into a definition, unless that is already being done.
    fn follow<T>(&self, symbol: &Symbol, work: impl FnOnce() -> Vec<T>) -> Vec<T> {
        if self.followed.borrow().contains(symbol) {
            return self.cut();
        }
        self.followed.borrow_mut().push(symbol.clone());
        let found = self.step(work);
        self.followed.borrow_mut().pop();
        found
    }

    /// What some bindings of one name stand for. An import leads on, and a variable is known by its first binding.
    fn bound(&self, file: &Rc<File>, ids: impl Iterator<Item = Id> + Clone) -> Vec<Target> {
        let is_assigned = |&id: &Id| {
            let definition = file.outline.definition(id);
            definition.kind.is_variable() || (definition.kind == Kind::Property && definition.body.is_none())
        };
        let defined = ids.clone().take(MAX_BINDINGS).filter(|id| !is_assigned(id)).map(|id| Symbol::new(file, id));
        let meanings = |symbol: Symbol| match (symbol.kind, symbol.values.first()) {
            (Kind::Import, _) if self.followed.borrow().contains(&symbol) => self.cut(),
            (Kind::Import, Some(&term)) => nonempty(self.follow(&symbol, || self.named(file, term)))
                .unwrap_or_else(|| vec![Target::Symbol(symbol)]),
            _ => vec![Target::Symbol(symbol)],
        };
        nonempty(defined.flat_map(meanings).collect())
            .unwrap_or_else(|| targets(ids.take(1).filter(is_assigned).map(|id| Symbol::new(file, id))))
    }

    pub fn resolve(&self, file: &Rc<File>, mention: &Mention) -> Vec<Target> {
        match mention.role {
            Role::Used(_, index) => self.resolve_as(file, mention, &file.outline.full_names[index as usize]),
            _ => self.resolve_as(file, mention, file.text.slice(mention.span)),
        }
    }

    /// What a name would mean in the place of a mention.
    pub fn resolve_as(&self, file: &Rc<File>, mention: &Mention, written: &str) -> Vec<Target> {
        let name = written.trim_start_matches('$');
        self.step(|| match mention.role {
            Role::Declares(id) => vec![Target::Symbol(Symbol::new(file, id))],
            Role::Name { is_callee } => self.python_name(file, mention.scope, name, is_callee),
            Role::Php(Space::Variable) => self.php_variable(file, mention.scope, name),
            Role::Php(space) => self.php_name(file, mention.scope, space, name),
            Role::Used(space, _) => self.php_global(file, space, name),
            Role::Member(receiver, access) => {
                let receivers = receiver.map(|receiver| self.evaluate(file, receiver)).unwrap_or_default();
                receivers.iter().flat_map(|value| self.member(file, value, name, access)).collect()
            }
            Role::Argument(callee) => {
                targets(self.parameters(file, callee).into_iter().filter(|parameter| parameter.name() == name))
            }
            Role::Module => self.top_module(file, name).map(Target::Module).into_iter().collect(),
            Role::Package { level } => file
                .path
                .ancestors()
                .nth(level as usize)
                .map(|folder| Target::Module(folder.into()))
                .into_iter()
                .collect(),
        })
    }

    /// The members of any class that a mention might mean, if nothing is known of what it is a member of.
    pub fn guesses(&self, file: &Rc<File>, mention: &Mention, limit: usize) -> Vec<Target> {
        let Role::Member(receiver, access) = mention.role else { return Vec::new() };
        if receiver.is_some_and(|receiver| self.evaluate(file, receiver).iter().any(Value::has_members)) {
            return Vec::new();
        }
        let key = Space::Member.key(file.text.slice(mention.span).trim_start_matches('$'));
        let members = self.workspace.shared.get(&key).into_iter().flatten();
        targets(members.filter(|member| fits(member, access)).take(limit).cloned())
    }

    /// The definitions that a target stands for, as a file sees it.
    pub fn symbols(&self, file: &Rc<File>, target: &Target) -> Vec<Symbol> {
        match target {
            Target::Symbol(symbol) | Target::This(symbol) => vec![symbol.clone()],
            Target::Global(name) => {
                let bindings = self.workspace.lookup(file, &Space::Variable.key(name));
                let named = file.outline.scope(FILE_SCOPE).fallbacks.get(&**name).into_iter().flatten();
                nonempty(bindings).unwrap_or_else(|| named.map(|&id| Symbol::new(file, id)).collect())
            }
            Target::Module(_) | Target::Namespace(_) => Vec::new(),
        }
    }
}
