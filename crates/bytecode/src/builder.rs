//! Building functions. Instructions stay symbolic until the end, so locals may be declared at any time.

use crate::flow::Region;
use crate::{
    BinaryOp, ClassPlan, Comparison, Constant, Diagnostic, Handler, Link, Op, Position, Proto, Role, SitePlan,
    SourceText, Span, Tags, Unit, Word, aux,
};
use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reg {
    Local(u32),
    Temp(u32),
}

impl Reg {
    /// The register that many places on.
    pub fn offset(self, by: u32) -> Self {
        match self {
            Self::Local(index) => Self::Local(index + by),
            Self::Temp(index) => Self::Temp(index + by),
        }
    }
}

/// Where a value can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Src {
    /// A register that keeps its value.
    Keep(Reg),
    /// A temporary that the reading instruction consumes.
    Take(Reg),
    Constant(u32),
}

impl Src {
    /// The same value, for a read that is not the last.
    pub fn kept(self) -> Self {
        if let Self::Take(register) = self { Self::Keep(register) } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Src(Src),
    Label(Label),
    Number(u32),
}

macro_rules! operands {
    ($($from:ty => $make:expr;)*) => {$(
        impl From<$from> for Operand {
            fn from(value: $from) -> Self {
                $make(value)
            }
        }
    )*};
}

operands! {
    Src => Self::Src;
    Reg => |register| Self::Src(Src::Keep(register));
    Label => Self::Label;
    u32 => Self::Number;
    i32 => |number| Self::Number(number as u32);
}

/// Emits an instruction: `emit!(builder, Move, out, source)`, or `emit!(builder, Move[aux], …)`.
#[macro_export]
macro_rules! emit {
    ($builder:expr, $op:ident $([$aux:expr])? $(, $operand:expr)*) => {{
        let operands = [$($crate::Operand::from($operand)),*];
        $builder.emit($crate::Op::$op, 0 $(| $aux)?, &operands, &[])
    }};
}

struct Symbolic {
    op: Op,
    aux: u32,
    /// Its part of the builder's operands.
    operands: std::ops::Range<usize>,
    span: Span,
}

struct Range {
    start: Label,
    end: Label,
    target: Label,
    register: Reg,
}

pub struct UnitBuilder {
    pub unit: Unit,
}

impl UnitBuilder {
    pub fn new(path: &str, source: &[u8]) -> Self {
        Self { unit: Unit { path: path.into(), source: SourceText::new(source.to_vec()), ..Unit::default() } }
    }

    pub fn line(&self, span: Span) -> u32 {
        self.unit.source.lines().line(span.start)
    }

    pub fn add_function(&mut self, builder: Builder) -> Result<u32, Diagnostic> {
        let proto = builder.finish(&mut self.unit)?;
        self.unit.functions.push(proto);
        Ok(self.unit.functions.len() as u32 - 1)
    }

    pub fn add_class(&mut self, class: ClassPlan) -> u32 {
        self.unit.classes.push(class);
        self.unit.classes.len() as u32 - 1
    }

    pub fn finish(mut self, main: u32) -> Unit {
        self.unit.functions.shrink_to_fit();
        Unit { main, ..self.unit }
    }
}

#[derive(Default)]
pub struct Builder {
    pub proto: Proto,
    /// The source of the instructions that are emitted next.
    pub span: Span,
    start: Span,
    code: Vec<Symbolic>,
    operands: Vec<Operand>,
    labels: Vec<usize>,
    constants: HashMap<Constant, u32>,
    captured: Vec<Reg>,
    extensions: Vec<&'static str>,
    temps: u32,
    most_temps: u32,
    handlers: Vec<Range>,
    handling: Vec<Range>,
    pub(crate) regions: Vec<Region>,
}

impl Builder {
    pub fn new(language: &'static str, name: &str, span: Span) -> Self {
        let proto = Proto { language, name: name.into(), qualified_name: name.into(), ..Proto::default() };
        Self { proto, span, start: span, ..Self::default() }
    }

    /// A new named register. Parameters must come first.
    pub fn local(&mut self, name: &str) -> Reg {
        self.proto.locals.push(name.into());
        Reg::Local(self.proto.locals.len() as u32 - 1)
    }

    /// Makes a variable start as the closure's next capture.
    pub fn capture(&mut self, variable: Reg) {
        self.captured.push(variable);
    }

    pub fn temp(&mut self) -> Reg {
        self.temps(1)
    }

    /// The first of several adjacent temporaries.
    pub fn temps(&mut self, count: u32) -> Reg {
        self.temps += count;
        self.most_temps = self.most_temps.max(self.temps);
        Reg::Temp(self.temps - count)
    }

    /// How many temporaries are in use, for [`Builder::release`].
    pub fn mark(&self) -> u32 {
        self.temps
    }

    /// Reuses the temporaries since a mark. They must have been consumed or cleared.
    pub fn release(&mut self, mark: u32) {
        self.temps = mark;
    }

    pub fn constant(&mut self, constant: Constant) -> Src {
        let constants = &mut self.proto.constants;
        Src::Constant(*self.constants.entry(constant).or_insert_with_key(|constant| {
            constants.push(constant.clone());
            constants.len() as u32 - 1
        }))
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) -> Src {
        self.constant(Constant::text(text))
    }

    pub fn int(&mut self, value: impl Into<i64>) -> Src {
        self.constant(Constant::Int(value.into()))
    }

    pub fn null(&mut self) -> Src {
        self.constant(Constant::Null)
    }

    pub fn bool(&mut self, value: bool) -> Src {
        self.constant(Constant::Bool(value))
    }

    pub fn constant_of(&self, source: Src) -> Option<&Constant> {
        if let Src::Constant(index) = source { self.proto.constants.get(index as usize) } else { None }
    }

    fn small_int(&self, source: Src) -> Option<i32> {
        if let Constant::Int(value) = self.constant_of(source)? { i32::try_from(*value).ok() } else { None }
    }

    pub fn site(&mut self, plan: SitePlan) -> u32 {
        self.proto.sites.push(plan);
        self.proto.sites.len() as u32 - 1
    }

    pub fn member_site(&mut self, name: &str) -> u32 {
        self.site(SitePlan::Member(name.into()))
    }

    pub fn global_site(&mut self, links: Vec<Link>) -> u32 {
        self.site(SitePlan::Global(links.into()))
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(usize::MAX);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.code.len();
    }

    pub fn is_bound(&self, label: Label) -> bool {
        self.labels[label.0] != usize::MAX
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Emits an instruction. A constant where a register is needed is loaded first.
    pub fn emit(&mut self, op: Op, aux: u32, fixed: &[Operand], rest: &[Src]) {
        let (mark, mut operands) = (self.mark(), [Operand::Number(0); 4]);
        let operands = &mut operands[..fixed.len()];
        operands.copy_from_slice(fixed);
        for (operand, role) in operands.iter_mut().zip(op.roles()) {
            if let (Operand::Src(constant @ Src::Constant(_)), Role::In) = (*operand, role) {
                // The caller may already have released the temporaries that its other operands are in.
                let busy = fixed.iter().filter_map(|other| match other {
                    Operand::Src(Src::Take(Reg::Temp(index)) | Src::Keep(Reg::Temp(index))) => Some(index + 1),
                    _ => None,
                });
                self.temps = busy.fold(self.temps, u32::max);
                *operand = self.stable(constant).into();
            }
        }
        let first = self.operands.len();
        self.operands.extend_from_slice(operands);
        if op.roles().last() == Some(&Role::Rest) {
            self.operands.push(Operand::Number(rest.len() as u32));
            self.operands.extend(rest.iter().map(|&source| Operand::Src(source)));
        }
        self.code.push(Symbolic { op, aux, operands: first..self.operands.len(), span: self.span });
        self.release(mark);
    }

    pub fn copy(&mut self, out: Reg, source: Src) {
        match (source, self.small_int(source)) {
            (_, Some(value)) => emit!(self, LoadInt, out, value),
            (Src::Constant(_), _) => emit!(self, Load, out, source),
            _ if source == Src::Take(out) => {}
            _ => emit!(self, Move, out, source),
        }
    }

    /// The value in a temporary, where no later assignment can change it.
    pub fn stable(&mut self, source: Src) -> Src {
        if let Src::Take(_) = source {
            return source;
        }
        let temp = self.temp();
        self.copy(temp, source);
        Src::Take(temp)
    }

    /// Drops a value that nothing will read.
    pub fn discard(&mut self, source: Src) {
        if let Src::Take(register) = source {
            emit!(self, Clear, register);
        }
    }

    /// Makes a closure that shares these variables.
    pub fn closure(&mut self, out: Reg, function: u32, variables: &[Reg]) {
        variables.iter().for_each(|&variable| emit!(self, Share, variable));
        let captures: Vec<_> = variables.iter().copied().map(Src::Keep).collect();
        self.emit(Op::Closure, 0, &[out.into(), function.into()], &captures);
    }

    pub fn call(&mut self, flags: u32, out: Reg, callee: Reg, arguments: &[Src]) {
        self.emit(Op::Call, flags, &[out.into(), Src::Take(callee).into()], arguments);
    }

    pub fn pack(&mut self, tag: crate::Tag, out: Reg, items: &[Src]) {
        self.emit(Op::Pack, tag as u32, &[out.into()], items);
    }

    /// Releases the temporaries since a mark, and gives the wanted register, or else a new temporary.
    pub fn result(&mut self, mark: u32, wanted: Option<Reg>) -> Reg {
        self.release(mark);
        wanted.unwrap_or_else(|| self.temp())
    }

    pub fn extension(&mut self, out: Reg, name: &'static str, operands: &[Src]) {
        self.extension_with(0, out, name, operands);
    }

    pub fn extension_with(&mut self, aux: u32, out: Reg, name: &'static str, operands: &[Src]) {
        self.extensions.push(name);
        self.emit(Op::Extension, aux, &[out.into(), Operand::Number(self.extensions.len() as u32 - 1)], operands);
    }

    /// Runs an extension op into a new temporary.
    pub fn compute(&mut self, name: &'static str, operands: &[Src]) -> Src {
        let out = self.temp();
        self.extension(out, name, operands);
        Src::Take(out)
    }

    /// Runs an extension op that gives null.
    pub fn perform(&mut self, name: &'static str, operands: &[Src]) {
        let mark = self.mark();
        self.compute(name, operands);
        self.release(mark);
    }

    /// Emits the most specific instruction for a binary operator.
    pub fn binary(&mut self, operator: BinaryOp, flags: u32, out: Reg, left: Src, right: Src) {
        use BinaryOp as B;
        let (op, right) = match (operator, self.small_int(right)) {
            (B::Add | B::Increment, Some(int)) => (Op::AddInt, int.into()),
            (B::Sub | B::Decrement, Some(int)) => (Op::SubInt, int.into()),
            (B::Mul, Some(int)) => (Op::MulInt, int.into()),
            (B::And, Some(int)) => (Op::AndInt, int.into()),
            (B::Shr, Some(int @ 0..64)) => (Op::ShrInt, int.into()),
            (B::Rem | B::Mod, Some(int @ 1..)) => (Op::RemInt, int.into()),
            (B::Add, _) => (Op::Add, right.into()),
            (B::Sub, _) => (Op::Sub, right.into()),
            (B::Mul, _) => (Op::Mul, right.into()),
            (B::Div, _) => (Op::Div, right.into()),
            (B::And, _) => (Op::And, right.into()),
            (B::Xor, _) => (Op::Xor, right.into()),
            _ => (Op::Binary, Operand::from(right)),
        };
        self.emit(op, operator as u32 | flags, &[out.into(), left.into(), right], &[]);
    }

    /// Jumps if the comparison's result is `when`.
    pub fn branch(&mut self, comparison: Comparison, when: bool, target: Label, left: Src, right: Src) {
        if comparison.is_strict() && self.constant_of(right) == Some(&Constant::Null) {
            return self.branch_tag(crate::Tag::Null.into(), when != comparison.is_negated(), target, left, 0);
        }
        let orders = if when { comparison.order_mask() } else { !comparison.order_mask() & 7 };
        let flags = comparison as u32 | when_flag(when) | orders << aux::ORDER_SHIFT;
        match self.small_int(right) {
            Some(int) => emit!(self, BranchInt[flags], target, left, int),
            None => emit!(self, Branch[flags], target, left, right),
        }
    }

    pub fn branch_truth(&mut self, when: bool, target: Label, value: Src) {
        match self.constant_of(value) {
            Some(&Constant::Bool(truth)) if truth == when => emit!(self, Jump, target),
            Some(Constant::Bool(_)) => {}
            _ => emit!(self, BranchTruth[when_flag(when)], target, value),
        }
    }

    pub fn branch_tag(&mut self, tags: Tags, when: bool, target: Label, value: Src, flags: u32) {
        emit!(self, BranchTag[when_flag(when) | flags], target, value, tags.0);
    }

    /// Sends what is thrown between `start` and here to `target`, in a temporary that was the newest at `start`.
    pub fn handle(&mut self, start: Label, target: Label, register: Reg) {
        let end = self.here();
        self.handlers.push(Range { start, end, target, register });
    }

    /// Says that from `start` to here the register holds the exception that is being handled, if any.
    pub fn mark_handling(&mut self, start: Label, register: Reg) {
        let end = self.here();
        self.handling.push(Range { start, end, target: start, register });
    }

    fn finish(mut self, unit: &mut Unit) -> Result<Proto, Diagnostic> {
        let null = self.null();
        emit!(self, Return, null);
        let captures = (0_u32..).zip(&self.captured).map(|(index, &variable)| {
            self.operands.extend([Operand::from(variable), index.into()]);
            let operands = self.operands.len() - 2..self.operands.len();
            Symbolic { op: Op::Capture, aux: 0, operands, span: self.start }
        });
        self.code.splice(0..0, captures);
        self.proto.captures = self.captured.len() as u32;
        let locals = self.proto.locals.len() as u32;
        let mut proto = Proto {
            registers: locals + self.most_temps,
            line: unit.source.lines().line(self.start.start),
            ..self.proto
        };
        if proto.registers as usize >= Word::MAX_REGISTERS {
            let message = format!("a function may use at most {} variables and temporaries", Word::MAX_REGISTERS - 1);
            return Err(Diagnostic::meaning(message, self.start));
        }
        let number = |register| match register {
            Reg::Local(index) => index,
            Reg::Temp(index) => locals + index,
        };
        let lengths = self.code.iter().map(|instruction| 1 + instruction.operands.len() as u32);
        let starts: Vec<_> = lengths.scan(0, |pc, length| Some(std::mem::replace(pc, *pc + length))).collect();
        let address = |label: Label| starts[self.labels[label.0] + self.captured.len()];

        proto.code.reserve_exact(self.code.len() + self.operands.len());
        for (Symbolic { op, aux, operands, span }, &pc) in self.code.iter().zip(&starts) {
            let operands = &self.operands[operands.clone()];
            if proto.positions.last().is_none_or(|last| last.span != *span) {
                proto.positions.push(Position { pc, line: unit.source.lines().line(span.start), span: *span });
            }
            proto.code.push(*op as u32 | aux << 8);
            proto.code.extend(operands.iter().enumerate().map(|(index, operand)| match *operand {
                Operand::Src(Src::Keep(register)) => number(register) * 2,
                Operand::Src(Src::Take(register)) => (number(register) * 2) | Word::TAKE,
                Operand::Src(Src::Constant(index)) => index | Word::CONSTANT,
                Operand::Label(label) => address(label).wrapping_sub(pc),
                Operand::Number(used) if op.roles().get(index) == Some(&Role::Extension) => {
                    unit_extension(unit, self.extensions[used as usize])
                }
                Operand::Number(number) => number,
            }));
        }
        let resolve = |range: &Range| Handler {
            start: address(range.start),
            end: address(range.end),
            target: address(range.target),
            register: number(range.register),
        };
        proto.handlers = self.handlers.iter().map(resolve).collect();
        proto.handling = self.handling.iter().map(resolve).collect();
        proto.constants.shrink_to_fit();
        proto.sites.shrink_to_fit();
        proto.positions.shrink_to_fit();
        Ok(proto)
    }
}

fn when_flag(when: bool) -> u32 {
    if when { aux::WHEN } else { 0 }
}

fn unit_extension(unit: &mut Unit, name: &'static str) -> u32 {
    let known = unit.extensions.iter().position(|other| *other == name);
    known.unwrap_or_else(|| (unit.extensions.len(), unit.extensions.push(name)).0) as u32
}
