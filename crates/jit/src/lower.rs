//! The SSA form in Cranelift's.

use crate::ir::{Binary, End, Graph, Inst, Ref, Test, Unary, Width};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Block, BlockArg, InstBuilder, MemFlagsData, Signature, TrapCode, Value};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use creole_bytecode::Tag;
use creole_heap::{free_block, layout};

const FLAGS: MemFlagsData = MemFlagsData::trusted();

struct Lowering<'a> {
    graph: &'a Graph,
    builder: FunctionBuilder<'a>,
    convention: CallConv,
    /// A truth stays a byte here until something needs it as a word.
    words: Vec<Option<Value>>,
    blocks: Vec<Block>,
    exits: Vec<Option<Block>>,
}

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    Signature { params: words(parameters), returns: words(results), call_conv: convention }
}

/// Fills an empty function.
pub fn lower(graph: &Graph, isa: &dyn TargetIsa, function: &mut ir::Function) {
    let convention = isa.default_call_conv();
    function.signature = signature(convention, 2, 2);
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(function, &mut context);
    let blocks = graph.blocks.iter().map(|_| builder.create_block()).collect();
    let (words, exits) = (vec![None; graph.words as usize], vec![None; graph.exits.len()]);
    let mut lowering = Lowering { graph, builder, convention, words, blocks, exits };
    lowering.body();
    lowering.departures();
    lowering.builder.seal_all_blocks();
    lowering.builder.finalize(isa.frontend_config());
}

impl Lowering<'_> {
    fn define(&mut self, result: Ref, value: Value) {
        if let Ref::Word(number) | Ref::FloatWord(number) = result {
            self.words[number as usize] = Some(value);
        }
    }

    fn truth(&mut self, operand: Ref) -> Value {
        match operand {
            Ref::Int(value) => self.builder.ins().iconst(I64, value),
            Ref::Address(address) => self.builder.ins().iconst(I64, address as i64),
            Ref::Float(bits) => self.builder.ins().f64const(f64::from_bits(bits)),
            Ref::Word(number) | Ref::FloatWord(number) => {
                self.words[number as usize].expect("a word is made before its use")
            }
            Ref::Unborn(_) | Ref::Unloaded | Ref::Varying => unreachable!("only states hold placeholders"),
        }
    }

    fn value(&mut self, operand: Ref) -> Value {
        let value = self.truth(operand);
        if self.builder.func.dfg.value_type(value).bits() < 64 { self.builder.ins().uextend(I64, value) } else { value }
    }

    fn block(&mut self, is_cold: bool) -> Block {
        let block = self.builder.create_block();
        if is_cold {
            self.builder.set_cold_block(block);
        }
        block
    }

    fn exit(&mut self, exit: usize) -> Block {
        let block = self.exits[exit].unwrap_or_else(|| self.block(true));
        *self.exits[exit].insert(block)
    }

    fn call(&mut self, target: Ref, arguments: &[Value], results: usize) -> Vec<Value> {
        let signature = self.builder.import_signature(signature(self.convention, arguments.len(), results));
        let target = self.value(target);
        let call = self.builder.ins().call_indirect(signature, target, arguments);
        self.builder.inst_results(call).into()
    }

    fn body(&mut self) {
        self.builder.append_block_params_for_function_params(self.blocks[0]);
        self.words[0] = Some(self.builder.block_params(self.blocks[0])[1]);
        for (number, block) in self.graph.blocks.iter().enumerate() {
            for &parameter in &block.parameters {
                let kind = if parameter.is_float() { F64 } else { I64 };
                let value = self.builder.append_block_param(self.blocks[number], kind);
                self.define(parameter, value);
            }
        }
        for (number, block) in self.graph.blocks.iter().enumerate() {
            if block.is_cold {
                self.builder.set_cold_block(self.blocks[number]);
            }
            self.builder.switch_to_block(self.blocks[number]);
            block.insts.iter().for_each(|inst| self.inst(inst, block.is_cold));
            self.end(&block.end);
        }
    }

    fn end(&mut self, end: &End) {
        match *end {
            End::Open => self.builder.ins().trap(TrapCode::unwrap_user(1)),
            End::Jump(target, ref arguments) => {
                let arguments: Vec<BlockArg> = arguments.iter().map(|&argument| self.value(argument).into()).collect();
                self.builder.ins().jump(self.blocks[target], &arguments)
            }
            End::Branch(condition, taken, other) => {
                let condition = self.truth(condition);
                self.builder.ins().brif(condition, self.blocks[taken], &[], self.blocks[other], &[])
            }
            End::Exit(exit) => {
                let exit = self.exit(exit);
                self.builder.ins().jump(exit, &[])
            }
            End::Return(tag, bits) => {
                let results = [self.value(tag), self.value(bits)];
                self.builder.ins().return_(&results)
            }
        };
    }

    /// Each exit fills the buffer, and all share one call.
    fn departures(&mut self) {
        let (departure, shared) = (self.graph.departure, self.block(true));
        let number = self.builder.append_block_param(shared, I64);
        for (exit, words) in self.graph.exits.iter().enumerate() {
            let Some(block) = self.exits[exit] else { continue };
            self.builder.switch_to_block(block);
            let buffer = self.value(Ref::Address(departure.buffer));
            for (index, &word) in words.iter().enumerate() {
                let word = self.value(word);
                self.builder.ins().store(FLAGS, word, buffer, index as i32 * 8);
            }
            let exit = self.value(Ref::Int(exit as i64));
            self.builder.ins().jump(shared, &[exit.into()]);
        }
        self.builder.switch_to_block(shared);
        let arguments = [self.value(Ref::Address(departure.owner)), number, self.value(Ref::FRAME)];
        let results = self.call(Ref::Address(departure.function), &arguments, 2);
        self.builder.ins().return_(&results);
    }

    fn inst(&mut self, inst: &Inst, is_cold: bool) {
        let (result, value) = match *inst {
            Inst::Binary(result, op, left, right) => (result, self.binary(op, left, right)),
            Inst::Unary(result, op, operand) => (result, self.unary(op, operand)),
            Inst::Test(result, test, left, right) => (result, self.test(test, left, right)),
            Inst::StackPointer(result) => (result, self.builder.ins().get_stack_pointer(I64)),
            Inst::Checked([result, overflowed], op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                let (value, flag) = match op {
                    Binary::Add => self.builder.ins().sadd_overflow(left, right),
                    Binary::Sub => self.builder.ins().ssub_overflow(left, right),
                    _ => self.builder.ins().smul_overflow(left, right),
                };
                self.define(overflowed, flag);
                (result, value)
            }
            Inst::Select(result, condition, then, other) => {
                let (condition, then, other) = (self.truth(condition), self.value(then), self.value(other));
                (result, self.builder.ins().select(condition, then, other))
            }
            Inst::Load(result, width, base, offset) => {
                let (base, ins) = (self.value(base), self.builder.ins());
                let value = match width {
                    Width::Byte => ins.uload8(I64, FLAGS, base, offset),
                    Width::Half => ins.uload32(FLAGS, base, offset),
                    Width::Word => ins.load(I64, FLAGS, base, offset),
                    Width::Float => ins.load(F64, FLAGS, base, offset),
                    Width::Shared => ins.atomic_load(I64, FLAGS, base),
                };
                (result, value)
            }
            _ => return self.effect(inst, is_cold),
        };
        self.define(result, value);
    }

    fn effect(&mut self, inst: &Inst, is_cold: bool) {
        match *inst {
            Inst::Store(width, base, offset, value) => {
                let (base, value, ins) = (self.value(base), self.value(value), self.builder.ins());
                match width {
                    Width::Byte => ins.istore8(FLAGS, value, base, offset),
                    Width::Half => ins.istore32(FLAGS, value, base, offset),
                    _ => ins.store(FLAGS, value, base, offset),
                };
            }
            Inst::Call { ref results, target, ref arguments, .. } => {
                let arguments: Vec<_> = arguments.iter().map(|&argument| self.value(argument)).collect();
                let values = self.call(target, &arguments, results.len());
                results.iter().zip(values).for_each(|(&result, value)| self.define(result, value));
            }
            Inst::Retain(tag, block) => self.count(tag, block, 1, is_cold),
            Inst::Release(tag, block) => self.count(tag, block, -1, is_cold),
            Inst::Guard(truth, wanted, exit) => {
                let (truth, next, exit) = (self.truth(truth), self.block(is_cold), self.exit(exit));
                let (then, other) = if wanted { (next, exit) } else { (exit, next) };
                self.builder.ins().brif(truth, then, &[], other, &[]);
                self.builder.switch_to_block(next);
            }
            _ => unreachable!("the others have a result"),
        }
    }

    fn count(&mut self, tag: Option<Ref>, block: Ref, change: i64, is_cold: bool) {
        let done = (tag.is_some() || change < 0).then(|| self.block(is_cold));
        if let (Some(tag), Some(done)) = (tag, done) {
            let (is_counted, counted) = (self.test(Test::GreaterOrEqual, tag, Tag::Str.into()), self.block(is_cold));
            self.builder.ins().brif(is_counted, counted, &[], done, &[]);
            self.builder.switch_to_block(counted);
        }
        let block = self.value(block);
        let count = self.builder.ins().load(I32, FLAGS, block, layout::COUNT as i32);
        let count = self.builder.ins().iadd_imm_s(count, change);
        self.builder.ins().store(FLAGS, count, block, layout::COUNT as i32);
        let Some(done) = done else { return };
        if change < 0 {
            let dead = self.block(true);
            self.builder.ins().brif(count, done, &[], dead, &[]);
            self.builder.switch_to_block(dead);
            self.call(Ref::to(free_block as *const ()), &[block], 0);
        }
        self.builder.ins().jump(done, &[]);
        self.builder.switch_to_block(done);
    }

    fn binary(&mut self, op: Binary, left: Ref, right: Ref) -> Value {
        let (a, b, ins) = (self.value(left), self.value(right), self.builder.ins());
        match (op, left.is_float()) {
            (Binary::Add, true) => ins.fadd(a, b),
            (Binary::Sub, true) => ins.fsub(a, b),
            (Binary::Mul, true) => ins.fmul(a, b),
            (Binary::Div, true) => ins.fdiv(a, b),
            (Binary::Add, _) => ins.iadd(a, b),
            (Binary::Sub, _) => ins.isub(a, b),
            (Binary::Mul, _) => ins.imul(a, b),
            (Binary::Div, _) => ins.sdiv(a, b),
            (Binary::Rem, _) => ins.srem(a, b),
            (Binary::UnsignedRem, _) => ins.urem(a, b),
            (Binary::And, _) => ins.band(a, b),
            (Binary::Or, _) => ins.bor(a, b),
            (Binary::Xor, _) => ins.bxor(a, b),
            (Binary::Shl, _) => ins.ishl(a, b),
            (Binary::Shr, _) => ins.sshr(a, b),
        }
    }

    fn unary(&mut self, op: Unary, operand: Ref) -> Value {
        let (operand, ins) = (self.value(operand), self.builder.ins());
        match op {
            Unary::Negate => ins.fneg(operand),
            Unary::Absolute => ins.fabs(operand),
            Unary::SquareRoot => ins.sqrt(operand),
            Unary::ToFloat => ins.fcvt_from_sint(F64, operand),
            Unary::FromBits => ins.bitcast(F64, MemFlagsData::new(), operand),
            Unary::ToBits => ins.bitcast(I64, MemFlagsData::new(), operand),
        }
    }

    fn test(&mut self, test: Test, left: Ref, right: Ref) -> Value {
        let (for_integers, for_floats) = match test {
            Test::Equal => (IntCC::Equal, FloatCC::Equal),
            Test::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
            Test::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Test::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Test::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            Test::GreaterOrEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
            Test::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
        };
        let (a, b, ins) = (self.value(left), self.value(right), self.builder.ins());
        if left.is_float() { ins.fcmp(for_floats, a, b) } else { ins.icmp(for_integers, a, b) }
    }
}
