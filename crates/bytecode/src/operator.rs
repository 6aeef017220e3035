//! The operators that stand in the low byte of `aux`.

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $name { $($(#[$variant_doc])* $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            #[inline]
            pub fn from_aux(aux: u32) -> Self {
                Self::ALL[aux as u8 as usize]
            }
        }
    )*};
}

operators! {
    BinaryOp {
        Add, Sub, Mul, Div,
        /// The remainder with the sign of the left operand.
        Rem,
        /// The remainder with the sign of the right operand.
        Mod,
        FloorDiv, Pow, And, Or, Xor, Shl, Shr, MatMul, Concat,
        /// -1, 0 or 1.
        Order,
        /// Adds one, by the language's rule for counters.
        Increment,
        Decrement,
    }

    UnaryOp { Negate, Plus, Invert, Not, Truth }

    Comparison {
        Less, LessOrEqual, Greater, GreaterOrEqual,
        /// Equal in value; strings by their bytes.
        Equal,
        NotEqual,
        /// Equal after the language's conversions, which may apply to strings too.
        Alike,
        NotAlike,
        /// Equal in type and value; objects by identity.
        Same,
        NotSame,
        /// The same immediate or the same block.
        Is,
        IsNot,
    }
}

impl Comparison {
    /// One bit each for less, equal and greater: whether the comparison holds for integers so ordered.
    #[inline]
    pub const fn order_mask(self) -> u32 {
        match self {
            Self::Less => 0b001,
            Self::LessOrEqual => 0b011,
            Self::Greater => 0b100,
            Self::GreaterOrEqual => 0b110,
            Self::Equal | Self::Alike | Self::Same | Self::Is => 0b010,
            Self::NotEqual | Self::NotAlike | Self::NotSame | Self::IsNot => 0b101,
        }
    }

    /// The result for operands that are so ordered, or unordered.
    #[inline]
    pub fn holds(self, order: Option<std::cmp::Ordering>) -> bool {
        order.map_or(self.is_negated(), |order| self.order_mask() >> (order as i32 + 1) & 1 != 0)
    }

    #[inline]
    pub const fn is_negated(self) -> bool {
        self.order_mask() == 0b101
    }

    #[inline]
    pub const fn is_ordering(self) -> bool {
        (self as u8) < Self::Equal as u8
    }

    /// Whether values with different tags always differ.
    #[inline]
    pub const fn is_strict(self) -> bool {
        self as u8 >= Self::Same as u8
    }
}
