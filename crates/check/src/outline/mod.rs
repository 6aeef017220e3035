//! What one file declares and asks for, read from its bytecode. It needs no worker and no other file.

mod branches;
mod calls;
mod effects;
mod extensions;
mod globals;
mod handlers;
mod python_classes;
mod reader;
mod registers;

use creole_bytecode::{Constant, Constraint, Link, Span, Tag, Unit};
use creole_heap::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use reader::read;

/// The number of a [`Term`] in its outline.
pub type TermId = u32;

pub const UNKNOWN: TermId = 0;
pub const UNSET: TermId = 1;
/// Stands among the variables for those that a function makes of an array, for a template that it includes.
pub const ANY_VARIABLE: &str = "*";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Decorator {
    Static,
    Class,
    Abstract,
}

/// Where a value comes from. Classes are numbered as in [`Outline::classes`].
pub enum Term {
    Unknown,
    Constant(Constant),
    Tagged(Tag),
    /// Text, with its last part.
    Joined(TermId),
    /// It has passed a declared type, in a class.
    Declared(Box<Constraint>, Option<u32>),
    /// With the offset at which it is read, if that happens as the file loads.
    Global(Arc<[Link]>, Option<u32>),
    Member(Access),
    /// What calling another term gives.
    Result(TermId),
    Function(u32),
    Class(u32),
    /// The instance that a method of this class is called on.
    Instance(u32),
    /// The class that a method of this class is called on.
    CalledClass(u32),
    Super(u32),
    Decorated(Decorator, TermId),
    /// With the number of dots before its name.
    Module(String, usize),
    Subscripted(TermId),
    /// A variable that has been an argument, and is the same unless the callee took a reference.
    Passed {
        before: TermId,
        callee: TermId,
        position: usize,
    },
    /// Two histories of one value.
    Merged(TermId, TermId),
    /// A variable of PHP's top level, which holds unless some function changes it.
    TopLevel(String, TermId),
}

pub struct Access {
    pub receiver: TermId,
    pub name: Arc<str>,
    /// The instruction's `aux`.
    pub flags: u32,
    pub is_method: bool,
    pub from_php: bool,
    pub scope: Option<u32>,
}

/// With its name, if it has one.
pub type Argument = (Option<Vec<u8>>, TermId);

pub struct Call {
    pub callee: TermId,
    pub arguments: Vec<Argument>,
    pub from_php: bool,
    pub is_strict: bool,
    pub span: Span,
}

/// The project's tables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Table {
    Function,
    Class,
    Constant,
    /// The variables that a top level names.
    Variable,
    /// The global variables that other code than a top level may change.
    ChangedVariable,
    /// The attributes that Python assigns from outside their objects, as `name` or `Owner.name`.
    AssignedAttribute,
    /// Classes, by the last word of a relative's name.
    Heir,
}

impl Table {
    pub fn key(self, name: &str) -> (Self, String) {
        let ignores_case = matches!(self, Self::Function | Self::Class | Self::Heir);
        (self, if ignores_case { name.to_ascii_lowercase() } else { name.into() })
    }
}

pub struct Entry {
    pub table: Table,
    pub name: String,
    /// A term, which is unknown for a declaration that may not run; or for an heir, a class.
    pub number: u32,
}

#[derive(Default)]
pub struct Class {
    pub name: String,
    /// Whether it is certainly made, with nothing to catch a failure.
    pub is_judged: bool,
    /// Without this it is the unit's plan of the same number.
    pub python: Option<PythonClass>,
}

#[derive(Default)]
pub struct PythonClass {
    pub span: Span,
    pub bases: Vec<TermId>,
    pub keywords: Vec<(Vec<u8>, TermId)>,
    pub members: BTreeMap<String, TermId>,
    /// What its methods assign on their instance.
    pub attributes: BTreeSet<String>,
    /// Whether code may change it as it is made.
    pub is_altered: bool,
}

#[derive(Default)]
pub struct Outline {
    /// Without its source and the bodies of its functions.
    pub unit: Unit,
    pub terms: Vec<Term>,
    pub entries: Vec<Entry>,
    pub classes: Vec<Class>,
    pub calls: Vec<Call>,
    /// The names that the file's Python binds, each with the offset from which it is bound.
    pub globals: HashMap<String, (TermId, u32)>,
    /// Whether it may bind others too.
    pub has_starred_import: bool,
    /// Whether it may bind any name anew, as through `globals()`.
    pub has_hidden_globals: bool,
    /// The names that boxes look up.
    pub box_names: Vec<(Arc<[Link]>, Span)>,
    /// The names whose existence it asks about.
    pub probed: Vec<String>,
    /// The last part of each path that it includes; `None` for any other source of names that is out of sight.
    pub inclusions: Vec<Option<String>>,
}

pub fn last_word(name: &str) -> &str {
    name.rsplit(['\\', '.']).next().unwrap_or(name)
}

impl Outline {
    pub fn term(&self, id: TermId) -> &Term {
        &self.terms[id as usize]
    }

    fn add(&mut self, term: Term) -> TermId {
        self.terms.push(term);
        self.terms.len() as TermId - 1
    }

    fn enter(&mut self, table: Table, name: impl Into<String>, number: u32) {
        self.entries.push(Entry { table, name: name.into(), number });
    }

    fn text(&self, id: TermId) -> Option<&str> {
        if let Term::Constant(Constant::Str(text)) = self.term(id) { std::str::from_utf8(text).ok() } else { None }
    }

    /// The last word of the name that a term is written with; empty if it has none.
    pub fn word(&self, mut id: TermId) -> &str {
        loop {
            match self.term(id) {
                Term::Global(links, _) => return links.last().map_or("", |link| last_word(&link.name)),
                Term::Member(access) => return &access.name,
                Term::Class(class) | Term::CalledClass(class) => return last_word(&self.classes[*class as usize].name),
                Term::Subscripted(inner) => id = *inner,
                _ => return "",
            }
        }
    }
}
