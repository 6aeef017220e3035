//! The SSA form: words, floats and memory, with guards and counts as instructions of their own.
//!
//! It holds no pointer that is followed before it runs, so another thread can compile it. Constants are folded as
//! they are met, and a block is always made after the blocks that dominate it.

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ref {
    Int(i64),
    /// A constant that differs from run to run.
    Address(usize),
    /// The bits of a constant.
    Float(u64),
    Word(u32),
    FloatWord(u32),
    /// Not an operand: the address of a block that has not been allocated.
    Unborn(u32),
    /// Not an operand: the value has not been loaded.
    Unloaded,
    /// Not an operand: the value will be a block's parameter.
    Varying,
}

impl Ref {
    pub const FRAME: Self = Self::Word(0);

    pub fn to<T>(place: *const T) -> Self {
        Self::Address(place as usize)
    }

    pub fn constant(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value),
            Self::Address(address) => Some(address as i64),
            _ => None,
        }
    }

    /// The number of a word that needs a place. The frame has its own.
    #[inline]
    pub fn number(self) -> Option<u32> {
        if let Self::Word(number @ 1..) | Self::FloatWord(number) = self { Some(number) } else { None }
    }

    pub fn unborn(self) -> Option<usize> {
        if let Self::Unborn(number) = self { Some(number as usize) } else { None }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_) | Self::FloatWord(_))
    }
}

impl From<i64> for Ref {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<creole_bytecode::Tag> for Ref {
    fn from(tag: creole_bytecode::Tag) -> Self {
        Self::Int(tag as i64)
    }
}

/// The operands' kind chooses between the integer and the float operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    UnsignedRem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Absolute,
    SquareRoot,
    ToFloat,
    FromBits,
    ToBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Less, without signs.
    Below,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Half,
    Word,
    Float,
    /// A word that another thread may write.
    Shared,
}

#[derive(Clone, Debug)]
pub enum Inst {
    Binary(Ref, Binary, Ref, Ref),
    /// Gives the result, and whether it has overflowed.
    Checked([Ref; 2], Binary, Ref, Ref),
    Unary(Ref, Unary, Ref),
    Test(Ref, Test, Ref, Ref),
    Select(Ref, Ref, Ref, Ref),
    StackPointer(Ref),
    Load(Ref, Width, Ref, i32),
    Store(Width, Ref, i32, Ref),
    Call {
        results: Box<[Ref]>,
        name: &'static str,
        target: Ref,
        arguments: Box<[Ref]>,
    },
    /// Adds a count to a block; with a tag, only if that is a counted one.
    Retain(Option<Ref>, Ref),
    Release(Option<Ref>, Ref),
    /// Takes the exit unless the word's truth is as given.
    Guard(Ref, bool, usize),
}

impl Inst {
    #[inline]
    pub fn results(&self) -> &[Ref] {
        match self {
            Self::Binary(result, ..)
            | Self::Unary(result, ..)
            | Self::Test(result, ..)
            | Self::Select(result, ..)
            | Self::StackPointer(result)
            | Self::Load(result, ..) => std::slice::from_ref(result),
            Self::Checked(results, ..) => results,
            Self::Call { results, .. } => results,
            Self::Store(..) | Self::Retain(..) | Self::Release(..) | Self::Guard(..) => &[],
        }
    }

    #[inline]
    pub fn each_operand(&self, mut visit: impl FnMut(Ref)) {
        match *self {
            Self::Binary(_, _, a, b) | Self::Checked(_, _, a, b) | Self::Test(_, _, a, b) | Self::Store(_, a, _, b) => {
                [a, b].into_iter().for_each(visit)
            }
            Self::Unary(_, _, a) | Self::Load(_, _, a, _) | Self::Guard(a, ..) => visit(a),
            Self::Retain(tag, block) | Self::Release(tag, block) => tag.into_iter().chain([block]).for_each(visit),
            Self::Select(_, a, b, c) => [a, b, c].into_iter().for_each(visit),
            Self::Call { target, ref arguments, .. } => arguments.iter().copied().chain([target]).for_each(visit),
            Self::StackPointer(_) => {}
        }
    }
}

#[derive(Clone, Debug, Default)]
pub enum End {
    #[default]
    Open,
    Jump(usize, Vec<Ref>),
    Branch(Ref, usize, usize),
    Exit(usize),
    Return(Ref, Ref),
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Vec<Ref>,
    pub insts: Vec<Inst>,
    pub end: End,
    pub is_cold: bool,
}

/// The addresses that belong to whoever will run the code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host {
    pub thread_base: usize,
    /// What exits report to.
    pub owner: usize,
}

#[derive(Debug)]
pub struct Graph {
    pub blocks: Vec<Block>,
    /// For each exit, the words that it needs.
    pub exits: Vec<Vec<Ref>>,
    pub host: Host,
    pub words: u32,
    pub current: usize,
    pub has_loops: bool,
    /// Whether the instruction that is being built calls anything on its usual path.
    pub calls_out: bool,
}

impl Graph {
    pub fn new(host: Host) -> Self {
        let blocks = vec![Block::default()];
        Self { blocks, exits: Vec::new(), host, words: 1, current: 0, has_loops: false, calls_out: false }
    }

    pub fn fresh(&mut self, is_float: bool) -> Ref {
        self.words += 1;
        if is_float { Ref::FloatWord(self.words - 1) } else { Ref::Word(self.words - 1) }
    }

    pub fn block(&mut self, is_cold: bool) -> usize {
        self.blocks.push(Block { is_cold, ..Block::default() });
        self.blocks.len() - 1
    }

    /// Whether any operand passes a test.
    pub fn uses(&self, test: impl Fn(&Ref) -> bool + Copy) -> bool {
        let in_inst = |inst: &Inst| {
            let mut is_found = false;
            inst.each_operand(|operand| is_found |= test(&operand));
            is_found
        };
        let in_end = |end: &End| match end {
            End::Jump(_, arguments) => arguments.iter().any(test),
            End::Branch(word, ..) | End::Return(_, word) => test(word),
            End::Open | End::Exit(_) => false,
        };
        self.exits.iter().flatten().any(test)
            || self.blocks.iter().any(|block| block.insts.iter().any(in_inst) || in_end(&block.end))
    }

    pub fn is_cold(&self) -> bool {
        self.blocks[self.current].is_cold
    }

    pub fn push(&mut self, inst: Inst) {
        self.blocks[self.current].insts.push(inst);
    }

    pub fn end(&mut self, end: End) {
        self.blocks[self.current].end = end;
    }

    fn define(&mut self, is_float: bool, inst: impl FnOnce(Ref) -> Inst) -> Ref {
        let result = self.fresh(is_float);
        self.push(inst(result));
        result
    }

    /// Ends the block with a branch, goes on where the word is true, and gives the other block.
    pub fn fork(&mut self, condition: Ref, other_is_cold: bool) -> usize {
        let (taken, other) = (self.block(self.is_cold()), self.block(self.is_cold() || other_is_cold));
        self.end(End::Branch(condition, taken, other));
        self.current = taken;
        other
    }

    pub fn binary(&mut self, op: Binary, left: Ref, right: impl Into<Ref>) -> Ref {
        let right = right.into();
        match (op, left.constant(), right.constant()) {
            (Binary::Add | Binary::Sub | Binary::Or | Binary::Shl | Binary::Shr, _, Some(0)) => left,
            (Binary::Or, Some(0), _) => right,
            (Binary::And, Some(0), _) | (Binary::And, _, Some(0)) => Ref::Int(0),
            (Binary::Add, Some(a), Some(b)) if matches!(left, Ref::Address(_)) => Ref::Address((a + b) as usize),
            (Binary::Add, Some(a), Some(b)) => a.wrapping_add(b).into(),
            (Binary::And, Some(a), Some(b)) => (a & b).into(),
            (Binary::Xor, Some(a), Some(b)) => (a ^ b).into(),
            (Binary::Shl, Some(a), Some(b)) => a.wrapping_shl(b as u32).into(),
            (Binary::Shr, Some(a), Some(b)) => a.wrapping_shr(b as u32).into(),
            _ => self.define(left.is_float(), |result| Inst::Binary(result, op, left, right)),
        }
    }

    /// Adds, subtracts or multiplies integers, and says whether that overflowed.
    pub fn checked(&mut self, op: Binary, left: Ref, right: Ref) -> [Ref; 2] {
        if let (Some(left), Some(right)) = (left.constant(), right.constant()) {
            let (result, overflowed) = match op {
                Binary::Add => left.overflowing_add(right),
                Binary::Sub => left.overflowing_sub(right),
                _ => left.overflowing_mul(right),
            };
            return [result.into(), Ref::Int(overflowed.into())];
        }
        let results = [self.fresh(false), self.fresh(false)];
        self.push(Inst::Checked(results, op, left, right));
        results
    }

    pub fn unary(&mut self, op: Unary, operand: Ref) -> Ref {
        match (op, operand) {
            (Unary::ToFloat, Ref::Int(value)) => Ref::Float((value as f64).to_bits()),
            (Unary::FromBits, Ref::Int(bits)) => Ref::Float(bits as u64),
            (Unary::ToBits, Ref::Float(bits)) => Ref::Int(bits as i64),
            _ if op == Unary::FromBits && operand.is_float() || op == Unary::ToBits && !operand.is_float() => operand,
            _ => self.define(op != Unary::ToBits, |result| Inst::Unary(result, op, operand)),
        }
    }

    /// Gives 0 or 1.
    pub fn test(&mut self, test: Test, left: Ref, right: impl Into<Ref>) -> Ref {
        let right = right.into();
        let (Some(a), Some(b)) = (left.constant(), right.constant()) else {
            return self.define(false, |result| Inst::Test(result, test, left, right));
        };
        let holds = match test {
            Test::Equal => a == b,
            Test::NotEqual => a != b,
            Test::Less => a < b,
            Test::LessOrEqual => a <= b,
            Test::Greater => a > b,
            Test::GreaterOrEqual => a >= b,
            Test::Below => (a as u64) < b as u64,
        };
        Ref::Int(holds.into())
    }

    pub fn not(&mut self, truth: Ref) -> Ref {
        self.test(Test::Equal, truth, 0)
    }

    pub fn select(&mut self, condition: Ref, then: Ref, otherwise: Ref) -> Ref {
        match condition.constant() {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.define(false, |result| Inst::Select(result, condition, then, otherwise)),
        }
    }

    pub fn stack_pointer(&mut self) -> Ref {
        self.define(false, Inst::StackPointer)
    }

    pub fn load(&mut self, width: Width, base: Ref, offset: usize) -> Ref {
        self.define(width == Width::Float, |result| Inst::Load(result, width, base, offset as i32))
    }

    pub fn word(&mut self, base: Ref, offset: usize) -> Ref {
        self.load(Width::Word, base, offset)
    }

    pub fn store(&mut self, width: Width, base: Ref, offset: usize, value: impl Into<Ref>) {
        self.push(Inst::Store(width, base, offset as i32, value.into()));
    }

    pub fn set_word(&mut self, base: Ref, offset: usize, value: impl Into<Ref>) {
        self.store(Width::Word, base, offset, value);
    }

    /// Calls a C function of words.
    pub fn call<const N: usize>(&mut self, (name, target): (&'static str, Ref), arguments: &[Ref]) -> [Ref; N] {
        let arguments = arguments.iter().map(|&argument| self.unary(Unary::ToBits, argument)).collect();
        let results = [(); N].map(|()| self.fresh(false));
        self.calls_out |= !self.blocks[self.current].is_cold;
        self.push(Inst::Call { results: results[..].into(), name, target, arguments });
        results
    }

    /// Gives the usual words if the condition holds, and else what the rare path makes.
    pub fn unless<const N: usize>(
        &mut self,
        condition: Ref,
        usual: [Ref; N],
        rare: impl FnOnce(&mut Self) -> [Ref; N],
    ) -> [Ref; N] {
        match condition.constant() {
            Some(0) => return rare(self),
            Some(_) => return usual,
            None => {}
        }
        let (other, first) = (self.fork(condition, true), self.current);
        self.current = other;
        let made = rare(self);
        let (join, results) = (self.block(self.blocks[first].is_cold), [(); N].map(|()| self.fresh(false)));
        self.end(End::Jump(join, made.into()));
        self.blocks[first].end = End::Jump(join, usual.into());
        self.blocks[join].parameters = results.into();
        self.current = join;
        results
    }
}
