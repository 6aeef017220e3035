//! The one table of instructions.
//!
//! An instruction is a word with its opcode and 24 bits of `aux`, then one word for each operand. Reading a
//! register looks through the cells in it, and writing one assigns through them, unless the meaning says "raw".
//! Each instruction handles the cases on which languages agree, and leaves the rest to the code's language.

/// What an operand word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A register that is written.
    Out,
    /// A register that is read, and consumed if it is a temporary.
    In,
    /// Like `In`, or a constant.
    Any,
    /// A register that is changed in place.
    Place,
    /// The first of two registers.
    Pair,
    /// The first of a loop's three registers.
    Loop,
    /// A signed number.
    Int,
    /// A jump, in words from the start of the instruction.
    Target,
    Site,
    /// A function of the unit.
    Function,
    /// An entry of the unit's table of extension ops.
    Extension,
    /// A count, followed by that many `Any` words.
    Rest,
}

macro_rules! instructions {
    ($(#[doc = $meaning:literal] $name:ident($($role:ident),*);)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Op { $(#[doc = $meaning] $name),* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name),*];

            #[inline]
            pub const fn roles(self) -> &'static [Role] {
                match self { $(Op::$name => &[$(Role::$role),*]),* }
            }

            pub const fn meaning(self) -> &'static str {
                match self { $(Op::$name => $meaning),* }
            }
        }
    };
}

instructions! {
    /// Copies a register, or moves a temporary. With `QUIET`, an unset one gives null.
    Move(Out, In);
    /// Loads a constant.
    Load(Out, Any);
    /// Loads a small integer.
    LoadInt(Out, Int);
    /// Unsets a register, raw.
    Clear(Place);
    /// Unsets a variable, and so parts it from any reference.
    Unbind(Place);
    /// Moves a variable into a cell of its own, so that closures can share it.
    Share(Place);
    /// Makes a variable a reference, and puts that reference in a temporary.
    Refer(Out, Place);
    /// Makes a variable an alias of the reference in a temporary. With `RAW`, the register takes the cell itself.
    Bind(Place, In);
    /// Loads one of the running closure's captures, raw.
    Capture(Out, Int);
    /// Makes a function that captures the operands, raw.
    Closure(Out, Function, Rest);
    /// Admits a foreign variable's value into this code's language, tying an array to the variable.
    Admit(Out, Place);

    /// Adds numbers; with `JOINS`, joins strings too. For every arithmetic instruction, aux names the operator.
    Add(Out, In, In);
    /// Subtracts numbers.
    Sub(Out, In, In);
    /// Multiplies numbers.
    Mul(Out, In, In);
    /// Divides numbers, of which one is a float.
    Div(Out, In, In);
    /// The bits that two integers share.
    And(Out, In, In);
    /// The bits that one of two integers has.
    Xor(Out, In, In);
    /// Any binary operator.
    Binary(Out, In, In);
    /// Adds a small integer.
    AddInt(Out, In, Int);
    /// Subtracts a small integer.
    SubInt(Out, In, Int);
    /// Multiplies by a small integer.
    MulInt(Out, In, Int);
    /// Masks with a small integer.
    AndInt(Out, In, Int);
    /// Shifts right by 0 to 63 places.
    ShrInt(Out, In, Int);
    /// The remainder, of either kind, by a small positive integer.
    RemInt(Out, In, Int);
    /// The unary operator in aux.
    Unary(Out, In);
    /// Joins the operands as text. If the first is also the result, it grows in place.
    Join(Out, Rest);

    /// The comparison in aux, as a value.
    Compare(Out, In, Any);
    /// Whether a value is an instance of a class.
    IsA(Out, In, In);
    /// Jumps.
    Jump(Target);
    /// Jumps if the comparison in aux comes out as `WHEN` says.
    Branch(Target, In, Any);
    /// `Branch` against a small integer.
    BranchInt(Target, In, Int);
    /// Jumps if the value's truth is as `WHEN` says.
    BranchTruth(Target, In);
    /// Jumps if whether the tag is in the set is as `WHEN` says. With `QUIET`, the register may be unset.
    BranchTag(Target, In, Int);
    /// Jumps if the callee takes this argument by reference, or could tie it. `RECEIVER` as for `Call`.
    BranchPlace(Target, Place, Int);

    /// Reads the first of the site's linked names that is bound. With `QUIET`, none gives null.
    Global(Out, Site);
    /// Writes the site's first linked name.
    SetGlobal(Site, Any);
    /// Gives the cell of the site's first linked name, as a variable's.
    GlobalCell(Out, Site);
    /// Reads a member. Aux may have `QUIET`, `SHARED` or `CONSTANT`.
    Member(Out, In, Site);
    /// Writes a member. Aux may have `SHARED`.
    SetMember(In, Site, Any);
    /// Finds a method: the callee, then the receiver that it wants or unset. Aux may have `SHARED`.
    Method(Pair, In, Site);
    /// Reads an element of a container with value semantics. Aux may have `QUIET` or `UPDATE`.
    Element(Out, In, Any);
    /// Writes an element of the container with value semantics in a variable.
    SetElement(Place, Any, Any);
    /// Appends to the container with value semantics in a variable.
    PushElement(Place, Any);
    /// Reads an item of a container with identity.
    Item(Out, In, Any);
    /// Writes an item of a container with identity.
    SetItem(In, Any, Any);
    /// Appends to a list.
    PushItem(In, Any);
    /// Makes the array, list, tuple or empty dict whose tag is in aux.
    Pack(Out, Rest);
    /// Checks a variable against the site's constraint, which may convert it.
    Check(Place, Site);

    /// Calls the temporary. With `RECEIVER` it is a pair; with `SHAPED` the last operand describes the others.
    Call(Out, Place, Rest);
    /// Runs an extension op on the operands' values; with `RAW`, on the first register's cell.
    Extension(Out, Extension, Rest);
    /// Returns; with `RAW`, the reference in a temporary.
    Return(Any);
    /// Throws.
    Throw(In);
    /// Returns a generator that will go on from here.
    Generate();
    /// Gives a value to whoever resumed the generator, and takes the next one sent.
    Yield(Out, Any);

    /// Starts a loop over a value. With `PAIRS`, it will be advanced by `NextPair`.
    Iterate(Loop, In);
    /// If the temporary is the builtin that counts and the operands are integers, starts that loop and jumps.
    Count(Target, Loop, Place, Rest);
    /// Takes a loop's next value and jumps, or else clears the loop.
    Next(Target, Loop, Out);
    /// Takes a loop's next key and value and jumps, or else clears the loop.
    NextPair(Target, Loop, Out, Out);
}

impl Op {
    /// Whether the next instruction can follow this one.
    pub const fn falls_through(self) -> bool {
        !matches!(self, Op::Jump | Op::Return | Op::Throw)
    }
}

/// Flags in `aux`, above the operator in its low byte.
pub mod aux {
    pub const QUIET: u32 = 1 << 8;
    pub const RAW: u32 = 1 << 9;
    /// Jump when the condition holds, not when it fails.
    pub const WHEN: u32 = 1 << 10;
    pub const JOINS: u32 = 1 << 11;
    /// The result goes back to the left operand, or the element is read in order to be written.
    pub const UPDATE: u32 = 1 << 12;
    /// The member belongs to the class, not to an instance.
    pub const SHARED: u32 = 1 << 13;
    pub const CONSTANT: u32 = 1 << 14;
    pub const RECEIVER: u32 = 1 << 15;
    /// The last operand is a tuple with an entry for each argument: null, its name, or 1 or 2 to spread it.
    pub const SHAPED: u32 = 1 << 16;
    pub const PAIRS: u32 = 1 << 17;
    /// The callee is a class to instantiate.
    pub const NEW: u32 = 1 << 18;
    /// Variables among the arguments may be made references, or tied.
    pub const PLACES: u32 = 1 << 19;
    /// Although the read is quiet, its spaces try to load the name.
    pub const LOADS: u32 = 1 << 20;
    /// From this bit up, a branch has one bit each for less, equal and greater: whether integers so ordered jump.
    pub const ORDER_SHIFT: u32 = 21;
}

/// In any language, a call of this with a literal name compiles to the extension op that an embedder has so named.
pub const EMBEDDER_CALL: &str = "__creole_op__";

/// What a unit calls an embedder's op. The prefix keeps programs from naming a language's own.
pub fn embedder_op(name: &str) -> &'static str {
    crate::label(&format!("embedder.{name}"))
}
