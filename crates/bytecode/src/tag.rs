//! The kinds of value that instructions can tell apart.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u64)]
pub enum Tag {
    /// No value: an unbound variable, a missing argument, an empty slot.
    Unset,
    Null,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    Array,
    List,
    Tuple,
    Dict,
    Object,
    /// A tie's cell, seen as a dict.
    DictView,
    /// A tie's cell, seen as a list.
    ListView,
    /// A cell that shares an array with its views. Copying through it copies, and assignment replaces it.
    Tie,
    /// A cell that several variables, elements or slots alias. Assignment goes through it.
    Ref,
    /// The cell that one variable lives in, when closures or a name table reach it. It may hold a `Ref` or a `Tie`.
    Var,
}

impl Tag {
    pub const ALL: [Tag; 17] = {
        use Tag::*;
        [Unset, Null, Bool, Int, Float, Str, Bytes, Array, List, Tuple, Dict, Object, DictView, ListView, Tie, Ref, Var]
    };

    #[inline(always)]
    pub const fn is_counted(self) -> bool {
        self as u64 >= Self::Str as u64
    }

    /// Whether the value stands for the contents of a cell.
    #[inline(always)]
    pub const fn is_indirect(self) -> bool {
        self as u64 >= Self::Tie as u64
    }
}

/// A set of tags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Tags(pub u32);

impl Tags {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Tag::ALL.len()) - 1);
    pub const COUNTED: Self = Self(Self::ALL.0 & !((1 << Tag::Str as u32) - 1));
    pub const INDIRECT: Self = Self::of(&[Tag::Tie, Tag::Ref, Tag::Var]);
    /// What a program can hold: everything but `Unset` and the indirect tags.
    pub const PLAIN: Self = Self(Self::ALL.0 & !Self::INDIRECT.0 & !1);

    pub const fn of(tags: &[Tag]) -> Self {
        match tags {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    #[inline(always)]
    pub const fn has(self, tag: Tag) -> bool {
        self.0 >> tag as u32 & 1 != 0
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn single(self) -> Option<Tag> {
        self.0.is_power_of_two().then(|| Tag::ALL[self.0.trailing_zeros() as usize])
    }

    pub fn iter(self) -> impl Iterator<Item = Tag> {
        Tag::ALL.into_iter().filter(move |&tag| self.has(tag))
    }
}

impl From<Tag> for Tags {
    #[inline]
    fn from(tag: Tag) -> Self {
        Self(1 << tag as u32)
    }
}

impl std::ops::BitOr for Tags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Tags {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
