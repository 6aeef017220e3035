//! What one file says: its boxes, scopes, definitions and mentions of names. Nothing here looks at another file.

mod boxes;
mod builder;
mod php;
mod python;

pub use boxes::find as find_boxes;

use creole_bytecode::{Embedded, Span};
use creole_php_compiler::Namespace;
use foldhash::{HashMap, HashSet};
use std::hash::{BuildHasher, Hasher};

/// A longer file gets an empty outline.
const MAX_LENGTH: usize = 8 << 20;

/// A place in one of an outline's lists.
pub type Id = u32;
pub const FILE_SCOPE: Id = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Php,
    Python,
}

impl Language {
    pub fn of_box(embedded: &Embedded) -> Self {
        if embedded.language == creole_php_compiler::LANGUAGE { Self::Php } else { Self::Python }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Php => creole_php_compiler::LANGUAGE,
            Self::Python => creole_python_compiler::LANGUAGE,
        }
    }
}

/// One of the tables that all of a workspace's files share.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    Function,
    Class,
    Constant,
    Variable,
    /// The members of every class.
    Member,
}

impl Space {
    /// What PHP's compiler calls it.
    pub fn php_name(self) -> &'static str {
        match self {
            Self::Function => creole_php_compiler::FUNCTIONS,
            Self::Class => creole_php_compiler::CLASSES,
            Self::Constant => creole_php_compiler::CONSTANTS,
            Self::Variable | Self::Member => creole_php_compiler::VARIABLES,
        }
    }

    pub fn key(self, name: &str) -> Key {
        (self, if matches!(self, Self::Function | Self::Class) { name.to_ascii_lowercase() } else { name.into() })
    }
}

pub type Key = (Space, String);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    File,
    /// It binds no variables, and gives PHP's names their meaning.
    Namespace(Id),
    Class,
    Function,
    /// An arrow function of PHP's.
    Arrow,
    /// A comprehension's variables, or type parameters.
    Inline,
    StatementBox,
    ExpressionBox,
}

pub type Names = HashMap<Box<str>, Vec<Id>>;

pub struct Scope {
    pub kind: ScopeKind,
    pub language: Language,
    pub parent: Option<Id>,
    /// The function or class whose body it is.
    pub owner: Option<Id>,
    /// The definitions that it and its boxes bind.
    pub names: Names,
    /// Definitions that count only if nothing else gives the name a meaning: a PHP variable that is named but never
    /// bound as a whole, or an attribute that a method assigns.
    pub fallbacks: Names,
    pub globals: HashSet<Box<str>>,
    /// The names that `nonlocal` or a closure's `use` takes from the scope around.
    pub nonlocals: HashSet<Box<str>>,
    /// What doc comments say that variables hold.
    pub hints: HashMap<Box<str>, Vec<Term>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    Class,
    Interface,
    Trait,
    Enum,
    Method,
    Property,
    Constant,
    Case,
    Variable,
    Parameter,
    Import,
}

impl Kind {
    pub fn is_class(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Trait | Self::Enum)
    }

    pub fn is_variable(self) -> bool {
        matches!(self, Self::Variable | Self::Parameter)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Public,
    Protected,
    Private,
}

pub struct Definition {
    pub kind: Kind,
    pub language: Language,
    pub name: Span,
    pub whole: Span,
    /// The part before the body.
    pub heading: Span,
    pub doc: Span,
    /// The scope that binds it.
    pub scope: Id,
    pub body: Option<Id>,
    /// What a variable holds, what a function returns, or what a class extends.
    pub values: Vec<Term>,
    pub visibility: Visibility,
    pub is_static: bool,
    /// What PHP's tables call it, if they have it.
    pub full_name: Option<Box<str>>,
}

/// What is known of an expression's value, before any name is looked up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Term {
    /// The value of a mention.
    Named(Id),
    /// The result of calling another term. An annotation is a call of its class.
    Called(Id),
    /// A collection of another term.
    Many(Id),
    /// An element of another term.
    Element(Id),
    /// These three hold the scope of a class's body.
    Instance(Id),
    Class(Id),
    Parent(Id),
    /// A method's result, if that is the object that it was called on.
    Receiver,
    /// An instance of the builtin at this place in [`LITERAL_CLASSES`].
    Literal(u8),
    Callable,
    /// A scalar or an array of PHP's.
    Plain,
}

pub const LITERAL_CLASSES: [&str; 8] = ["str", "bytes", "int", "float", "list", "tuple", "dict", "set"];

/// How a member is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Attribute,
    Property,
    Method,
    StaticProperty,
    StaticMethod,
    Constant,
    /// A later part of a module's dotted name.
    Submodule,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Declares(Id),
    /// A name of Python's.
    Name {
        is_callee: bool,
    },
    /// A name of PHP's.
    Php(Space),
    /// A name in a `use`, which stands for this entry of [`Outline::full_names`].
    Used(Space, Id),
    Member(Option<Term>, Access),
    /// The name of an argument to a callee.
    Argument(Term),
    /// The first part of a module's dotted name.
    Module,
    /// The dots of a relative import.
    Package {
        level: u32,
    },
}

pub struct Mention {
    pub span: Span,
    pub scope: Id,
    pub role: Role,
}

#[derive(Default)]
pub struct Outline {
    /// The boxes at every depth, by their start. One that is still open ends where its code seems to.
    pub boxes: Vec<Embedded>,
    pub scopes: Vec<Scope>,
    pub namespaces: Vec<Namespace>,
    pub definitions: Vec<Definition>,
    pub mentions: Vec<Mention>,
    pub terms: Vec<Term>,
    pub full_names: Vec<String>,
    /// The statements and members that a box may be put before.
    pub statements: Vec<(Span, Language)>,
    /// The definitions that it adds to the shared tables.
    pub exports: HashMap<Key, Vec<Id>>,
    /// The modules of `from … import *`.
    pub star_imports: Vec<Term>,
    /// The name and the alias of each import that has both.
    pub aliases: Vec<(Span, Span)>,
    /// The mentions, in the order of their names' hashes.
    by_name: Vec<(u32, Id)>,
}

/// A name without its `$` or its namespace.
pub fn short_name(written: &str) -> &str {
    written.rsplit(['\\', '$']).next().unwrap_or(written)
}

fn name_hash(written: &str) -> u32 {
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    short_name(written).bytes().for_each(|byte| hasher.write_u8(byte.to_ascii_lowercase()));
    hasher.finish() as u32
}

impl Outline {
    pub fn new(language: Language, source: &str) -> Self {
        builder::outline(language, if source.len() > MAX_LENGTH { "" } else { source })
    }

    pub fn scope(&self, id: Id) -> &Scope {
        &self.scopes[id as usize]
    }

    pub fn definition(&self, id: Id) -> &Definition {
        &self.definitions[id as usize]
    }

    pub fn mention(&self, id: Id) -> &Mention {
        &self.mentions[id as usize]
    }

    /// A scope, and then those around it.
    pub fn outward(&self, id: Id) -> impl Iterator<Item = (Id, &Scope)> {
        std::iter::successors(Some(id), |&id| self.scope(id).parent).map(|id| (id, self.scope(id)))
    }

    /// The namespaces around a scope, innermost first.
    pub fn namespaces_around(&self, id: Id) -> impl Iterator<Item = &Namespace> {
        self.outward(id).filter_map(|(_, scope)| match scope.kind {
            ScopeKind::Namespace(index) => self.namespaces.get(index as usize),
            _ => None,
        })
    }

    pub fn is_in_box(&self, id: Id) -> bool {
        self.outward(id).any(|(_, scope)| scope.is_box())
    }

    pub fn class_around(&self, id: Id) -> Option<Id> {
        self.outward(id).find(|(_, scope)| scope.kind == ScopeKind::Class).map(|(id, _)| id)
    }

    /// The mention that a cursor is in, or else just after.
    pub fn mention_at(&self, offset: u32) -> Option<&Mention> {
        let touched = self.mentions.iter().filter(|it| it.span.start <= offset && offset <= it.span.end);
        touched.min_by_key(|it| it.span.end == offset)
    }

    /// The mentions of a name in any case, and perhaps some others.
    pub fn mentions_like(&self, name: &str) -> impl Iterator<Item = &Mention> {
        let hash = name_hash(name);
        let later = &self.by_name[self.by_name.partition_point(|&(own, _)| own < hash)..];
        later.iter().take_while(move |&&(own, _)| own == hash).map(|&(_, id)| self.mention(id))
    }
}

impl Scope {
    pub fn is_box(&self) -> bool {
        matches!(self.kind, ScopeKind::StatementBox | ScopeKind::ExpressionBox)
    }
}
