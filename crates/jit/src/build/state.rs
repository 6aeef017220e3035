//! What is known at one point of the machine code: where each register's value is, and who holds its count.
//!
//! A register's home is its memory in the frame. Values stay away from home until something could look there.

use crate::exit::CodeRef;
use crate::ir::Ref;
use creole_bytecode::{Tag, Tags};
use creole_vm::tier::Frame;

pub const UNCOUNTED: Tags = Tags::ALL.without(Tags::COUNTED);
/// The tags whose payload means nothing.
pub const BARE: Tags = Tags::of(&[Tag::Unset, Tag::Null]);

/// A guest value in words. The bits are a float exactly when that is the only tag.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Val {
    pub tags: Tags,
    pub tag: Ref,
    pub bits: Ref,
}

impl Val {
    pub const UNSET: Self = Self::of(Tag::Unset, Ref::Int(0));
    pub const NULL: Self = Self::of(Tag::Null, Ref::Int(0));

    pub const fn of(tag: Tag, bits: Ref) -> Self {
        Self { tags: Tags::of(&[tag]), tag: Ref::Int(tag as i64), bits }
    }

    /// A value that has not been loaded.
    pub fn unknown(tags: Tags) -> Self {
        let bits = if tags.within(BARE) { Ref::Int(0) } else { Ref::Unloaded };
        Self { tags, tag: tags.single().map_or(Ref::Unloaded, Ref::from), bits }
    }

    /// The two words that a function has given.
    pub fn returned(tags: Tags, [tag, bits]: [Ref; 2]) -> Self {
        Self { tags, tag, bits }
    }

    pub fn is(self, tag: Tag) -> bool {
        self.tags == tag.into()
    }

    pub fn may_be_counted(self) -> bool {
        self.tags.meets(Tags::COUNTED)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hold {
    /// The register's memory has the value and its count.
    Home,
    /// A temporary that has been consumed. It reads as unset.
    Dead,
    /// Machine code holds the count, if there is one.
    Owned,
    /// The value lives as long as the worker.
    Pinned,
    /// Something else holds the count: a slot that owns it, or else a watched name. If `deep`, it is a place in the
    /// heap that the slot, or any name, leads to. The value gets a count of its own before that could change.
    Borrowed { lender: Option<usize>, deep: bool },
}

impl Hold {
    pub const FROM_HEAP: Self = Self::Borrowed { lender: None, deep: true };

    pub fn is_lent(self) -> bool {
        matches!(self, Self::Pinned | Self::Borrowed { .. })
    }

    /// The hold on something inside a value that is borrowed in this way.
    pub fn inside(self) -> Self {
        if let Self::Borrowed { lender, .. } = self { Self::Borrowed { lender, deep: true } } else { Self::FROM_HEAP }
    }
}

/// A value that is in no slot. If it is borrowed, it must reach one before anything is released.
#[derive(Clone, Copy)]
pub struct Operand {
    pub val: Val,
    pub hold: Hold,
    /// The cell that it was read from.
    pub cell: Option<Ref>,
}

impl Operand {
    pub fn new(val: Val, hold: Hold) -> Self {
        Self { val, hold: if val.may_be_counted() { hold } else { Hold::Owned }, cell: None }
    }

    pub fn owned(tag: Tag, bits: Ref) -> Self {
        Val::of(tag, bits).into()
    }
}

impl From<Val> for Operand {
    fn from(val: Val) -> Self {
        Self::new(val, Hold::Owned)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    pub val: Val,
    pub hold: Hold,
    /// The tags that the memory may show while the value is away. Nothing there is owned.
    pub stale: Tags,
}

impl Slot {
    pub fn at_home(tags: Tags) -> Self {
        Self { val: Val::unknown(tags), hold: Hold::Home, stale: Tags::NONE }
    }

    pub fn dead(stale: Tags) -> Self {
        Self { val: Val::UNSET, hold: Hold::Dead, stale }
    }

    pub fn in_memory(self) -> Tags {
        if self.hold == Hold::Home { self.val.tags } else { self.stale }
    }

    /// Whether the memory is fit to be seen as it is.
    pub fn is_presentable(self) -> bool {
        match self.hold {
            Hold::Home => true,
            Hold::Dead => !self.stale.meets(Tags::COUNTED),
            _ => self.val.is(Tag::Unset) && self.stale == Tag::Unset.into(),
        }
    }
}

/// A frame: the one that was entered, or an inlined one.
#[derive(Clone, Copy, PartialEq)]
pub struct Scope {
    pub code: CodeRef,
    pub pc: usize,
    /// The slot of its first register.
    pub first: usize,
    /// A builtin has as many as it is given arguments.
    pub registers: usize,
    /// Where it lies, from the `top` of the entered frame.
    pub offset: usize,
    /// What it and the inlined frames around it add to the depth.
    pub weight: u32,
    /// Unloaded for a closure that has not been allocated, which the caller's instruction has as its callee.
    pub function: Ref,
    /// For a generator that is fused into its loop: the object, and its frame.
    pub generator: Option<(Ref, Ref)>,
    pub arguments: u16,
    pub exit: u8,
    pub is_pushed: bool,
    pub stored_pc: Option<usize>,
}

impl Scope {
    /// How much of the stack it takes.
    pub fn size(&self) -> usize {
        match self.generator {
            Some(_) => 0,
            None => size_of::<Frame>() + self.registers * size_of::<creole_heap::Value>(),
        }
    }
}

/// Memory in different regions never overlaps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    /// Slots and the contents of cells.
    Values,
    Shapes,
    /// Where a container keeps its items, and how many.
    Extents,
    /// What never changes while its block lives.
    Frozen,
    /// What is loaded anew each time.
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub region: Region,
    pub base: Ref,
    pub offset: usize,
}

impl Place {
    pub fn new(region: Region, base: Ref, offset: usize) -> Self {
        Self { region, base, offset }
    }

    pub fn in_cell(cell: Ref) -> Self {
        Self::new(Region::Values, cell, creole_heap::layout::CELL_VALUE)
    }

    /// The payload of the value that is here.
    pub fn payload(self) -> Self {
        Self { offset: self.offset + creole_heap::layout::VALUE_PAYLOAD, ..self }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub scopes: Vec<Scope>,
    /// Every scope's registers, and then any values that the instruction is moving.
    pub slots: Vec<Slot>,
    pub memory: Vec<(Place, Ref)>,
    pub unborn: Vec<super::unborn::Unborn>,
    /// Whether the instruction may have made a finalizer due.
    pub has_freed: bool,
    /// Whether the instruction may have run guest code.
    pub has_called: bool,
}

impl State {
    pub fn scope(&self) -> &Scope {
        self.scopes.last().expect("there is always the entered frame")
    }

    pub fn scope_mut(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("there is always the entered frame")
    }
}

/// A block that has not been ended, and the state at its end. It leads to the innermost scope's `pc`.
#[derive(Clone)]
pub struct Edge {
    pub block: usize,
    pub state: State,
    pub is_backward: bool,
}
