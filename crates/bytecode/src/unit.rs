//! What a compiler makes of one file. A unit is immutable and holds no guest values, so threads can share it.

use crate::stored::{Label, label, labels, nested};
use crate::{ClassPlan, LazyBody, Packed, Remark, SourceText, Span, SparseDeclaration, Tags, compact};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    Null,
    Bool(bool),
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    Str(#[serde(with = "compact::bytes")] Vec<u8>),
    Bytes(#[serde(with = "compact::bytes")] Vec<u8>),
    Tuple(#[serde(deserialize_with = "nested")] Vec<Constant>),
    /// Elements with their keys, where they have one.
    Array(#[serde(deserialize_with = "nested")] Vec<(Option<Constant>, Constant)>),
    /// What an extension op makes of a constant when the code is linked.
    Made(#[serde(deserialize_with = "label")] Label, #[serde(deserialize_with = "nested")] Box<Constant>),
}

impl Constant {
    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Str(text.as_ref().to_vec())
    }

    pub fn float(value: f64) -> Self {
        Self::Float(value.to_bits())
    }
}

/// A name in one of the spaces that languages register with the VM.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Link {
    #[serde(deserialize_with = "label")]
    pub space: Label,
    pub name: String,
}

impl Link {
    pub fn new(space: &'static str, name: impl Into<String>) -> Self {
        Self { space, name: name.into() }
    }
}

/// A declared type.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Constraint {
    /// Values with these tags pass as they are.
    pub tags: Tags,
    /// An object passes if it is an instance of every class in one of these lists.
    pub classes: Vec<Vec<Vec<Link>>>,
    /// Further alternatives, which only the language understands.
    #[serde(deserialize_with = "labels")]
    pub keywords: Vec<Label>,
    pub spelling: String,
}

#[derive(Clone, Debug)]
pub enum SitePlan {
    /// Candidates, in order.
    Global(Arc<[Link]>),
    Member(Arc<str>),
    /// The constraint on a parameter, or on the result if there is no index.
    Check(Box<Constraint>, Option<u32>),
}

/// The form in which a parameter asks for foreign values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wish {
    #[default]
    Any,
    List,
    Bytes,
    /// An object that stands for a foreign caller's variable.
    Reference,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub optional: bool,
    pub by_reference: bool,
    /// Whether the function assigns it a whole new value.
    pub is_reassigned: bool,
    pub positional_only: bool,
    pub named_only: bool,
    pub wish: Wish,
}

/// The parameters fill the first registers. The dict of surplus named arguments follows them, then the tuple of
/// surplus positional ones, where the function takes those.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub takes_keywords: bool,
    pub takes_rest: bool,
    pub rest_by_reference: bool,
}

impl Signature {
    pub fn positional(&self) -> usize {
        self.parameters.iter().take_while(|parameter| !parameter.named_only).count()
    }

    pub fn registers(&self) -> usize {
        self.parameters.len() + usize::from(self.takes_keywords) + usize::from(self.takes_rest)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ProtoFlags {
    /// The first parameter is the receiver, which the source does not list.
    pub implicit_receiver: bool,
    /// Surplus positional arguments are dropped: always, or only when a foreign caller passes them.
    pub drops_surplus: bool,
    pub drops_foreign_surplus: bool,
    /// Calls from this code convert no scalars.
    pub strict: bool,
    pub generator: bool,
    pub asynchronous: bool,
    /// The body of a file, and not a function that the program declared.
    pub top_level: bool,
    /// A part of the function around it, with no line of its own in a trace.
    pub inline: bool,
    /// Part of a language's library.
    pub internal: bool,
}

/// Sends what is thrown in `start..end` to `target`. The innermost handler is listed first.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// Takes the exception. Every register after it is cleared.
    pub register: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub pc: u32,
    pub line: u32,
    pub span: Span,
}

/// A function. It dereferences to its [`Body`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proto {
    #[serde(deserialize_with = "label")]
    pub language: Label,
    pub name: String,
    pub qualified_name: String,
    pub documentation: Option<String>,
    pub line: u32,
    pub flags: ProtoFlags,
    pub signature: Signature,
    pub declaration: SparseDeclaration,

    pub registers: u32,
    pub captures: u32,
    /// Where a generator keeps the key that it last yielded. That value and the next automatic key follow it.
    pub key_register: Option<u32>,
    pub body: LazyBody,
}

/// What only running a function needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Body {
    /// The names of the first registers. The rest are temporaries, which hold nothing counted while unused.
    pub locals: Vec<String>,
    #[serde(with = "compact::words")]
    pub code: Vec<u32>,
    pub constants: Packed<Constant>,
    #[serde(with = "compact::sites")]
    pub sites: Vec<SitePlan>,
    pub handlers: Vec<Handler>,
    /// Ranges in which a register holds the exception that is being handled, innermost first. `target` is unused.
    pub handling: Vec<Handler>,
    pub positions: Packed<Position>,
}

impl std::ops::Deref for Proto {
    type Target = Body;
    #[inline]
    fn deref(&self) -> &Body {
        self.body.get()
    }
}

impl std::ops::DerefMut for Proto {
    #[inline]
    fn deref_mut(&mut self) -> &mut Body {
        self.body.get_mut()
    }
}

impl Proto {
    pub fn position(&self, pc: usize) -> Position {
        let after = self.positions.partition_point(|position| position.pc as usize <= pc);
        after.checked_sub(1).map_or(Position { line: self.line, ..Position::default() }, |at| self.positions[at])
    }

    pub fn handler(&self, pc: usize) -> Option<&Handler> {
        self.handlers.iter().find(|handler| handler.covers(pc))
    }
}

impl Handler {
    pub fn covers(&self, pc: usize) -> bool {
        (self.start..self.end).contains(&(pc as u32))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unit {
    pub path: String,
    #[serde(skip)]
    pub source: SourceText,
    /// Whether it has come from a compiled file, and so not surely from a compiler.
    #[serde(skip)]
    pub is_from_file: bool,
    pub functions: Vec<Proto>,
    /// The function that runs the file.
    pub main: u32,
    pub classes: Vec<ClassPlan>,
    pub remarks: Vec<Remark>,
    /// Whether its code hands arrays to other languages as lists, where their keys allow.
    pub hands_lists: bool,
    /// The names of the extension ops that the code uses.
    #[serde(deserialize_with = "labels")]
    pub extensions: Vec<Label>,
}
