//! What a language has found to hold for a type, so that it need not be asked again.

/// A set of facts. The language adds them as it learns them, and a change of the type's protocols removes them all.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Habits(pub u32);

impl Habits {
    pub const NONE: Self = Self(0);
    /// Every instance is true.
    pub const TRUE: Self = Self(1);
    /// The type has no [`Constructor`](crate::Constructor), so it is called as any other object is.
    pub const LACKS_CONSTRUCTOR: Self = Self(2);

    /// A fact whose meaning only the type's language knows.
    pub const fn own(number: u32) -> Self {
        Self(0x100 << number)
    }

    /// Whether all of the others hold.
    #[inline(always)]
    pub const fn has(self, others: Self) -> bool {
        self.0 & others.0 == others.0
    }

    #[inline(always)]
    pub const fn with(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}
