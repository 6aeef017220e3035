//! A class whose members are known before it runs.

use crate::{Constant, Constraint, Link, Notes};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modifiers(pub u32);

impl Modifiers {
    pub const PUBLIC: Self = Self(0);
    pub const PROTECTED: Self = Self(1);
    pub const PRIVATE: Self = Self(1 << 1);
    pub const PROTECTED_SET: Self = Self(1 << 2);
    pub const PRIVATE_SET: Self = Self(1 << 3);
    /// Belongs to the class, not to its instances.
    pub const SHARED: Self = Self(1 << 4);
    pub const ABSTRACT: Self = Self(1 << 5);
    pub const FINAL: Self = Self(1 << 6);
    pub const READONLY: Self = Self(1 << 7);
    pub const INTERFACE: Self = Self(1 << 8);
    pub const TRAIT: Self = Self(1 << 9);
    pub const ENUM: Self = Self(1 << 10);
    /// Instances take attributes that the class does not declare.
    pub const OPEN: Self = Self(1 << 11);
    pub const ANONYMOUS: Self = Self(1 << 12);
    /// An attribute that has only accessors, and no value of its own.
    pub const VIRTUAL: Self = Self(1 << 13);
    /// An attribute that a parameter of the constructor declares.
    pub const PROMOTED: Self = Self(1 << 14);
    pub const PUBLIC_SET: Self = Self(1 << 15);

    /// Whether any of the other's modifiers is here.
    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::PUBLIC }
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl std::ops::BitOr for Modifiers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Relation {
    Extends,
    Implements,
    Uses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MemberKind {
    Attribute,
    Constant,
    Case,
    Method,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Initial {
    None,
    Constant(Constant),
    /// A function of the unit: the method itself, or one that computes the value.
    Function(u32),
    /// What a name is bound to once a box has run in the class's scope. It stands for the function that is declared.
    Defined {
        by: u32,
        name: Link,
        declared: u32,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MemberPlan {
    pub name: String,
    pub kind: MemberKind,
    pub modifiers: Modifiers,
    pub initial: Initial,
    pub constraint: Option<Constraint>,
    pub notes: Notes,
}

/// A rule for a method that comes from a trait.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MethodAlias {
    pub from: Option<String>,
    pub method: String,
    pub new_name: Option<String>,
    pub visibility: Option<Modifiers>,
    pub instead_of: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClassPlan {
    pub name: String,
    pub modifiers: Modifiers,
    pub parents: Vec<(Relation, Vec<Link>)>,
    pub members: Vec<MemberPlan>,
    pub aliases: Vec<MethodAlias>,
    /// The functions of the boxes among its members that define no method.
    pub preludes: Vec<u32>,
    pub notes: Notes,
    pub line: u32,
    pub end_line: u32,
}
