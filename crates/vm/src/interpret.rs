//! The hot loop. Each handler does the common cases of its instruction, or leaves all of it to [`Cx::execute`].
//!
//! A handler changes nothing until it knows that it can finish. The verifier has checked every operand, which is
//! what makes the unchecked reads here sound, and no reference to a register outlives its handler.

use crate::execute::DICT_PARTS;
use crate::frame::exit;
use crate::machine::{Machine, replace, resolved};
use crate::{Action, Cx, Function, Generator, GeneratorState, Glance, Result, Type, quick, site_key};
use creole_bytecode::{BinaryOp, Comparison, Op, Tags, UnaryOp, aux};
use creole_heap::{KeyRef, Kind, Signal, Str, Tag, Value};

impl Cx {
    /// Runs the current instruction if it is an extension op of the common kind, and says whether it has.
    #[inline(always)]
    pub(crate) fn try_extension(&mut self) -> Result<bool> {
        let m = Machine { frame: self.frame, pc: self.frame.header().pc };
        // SAFETY: the frame stands at a verified instruction, whose kind is tested first.
        unsafe { if *m.pc.cast::<Op>() == Op::Extension { m.extend(self) } else { Ok(false) } }
    }

    /// Runs the current frame, from where it stands, until the frame that Rust or machine code waits for leaves.
    pub(crate) fn run(&mut self) -> Result<Value> {
        match self.arrive_inline() {
            Ok(value) if !value.is_unset() => Ok(value),
            outcome => self.run_from(outcome),
        }
    }

    #[inline(never)]
    pub(crate) fn run_from(&mut self, mut outcome: Result<Value>) -> Result<Value> {
        loop {
            match outcome {
                Ok(value) if value.is_unset() => {}
                Ok(value) => return Ok(value),
                Err(raised) => self.unwind(raised)?,
            }
            if let Some(stepper) = self.stepper {
                outcome = stepper(self, crate::Moment::Instruction).and_then(|()| self.execute());
                continue;
            }
            self.observing *= u32::from(self.tier.is_some());
            outcome = match self.tier.filter(|_| self.observing > 0) {
                Some(tier) => {
                    self.observing -= 1;
                    tier.observe(self, self.frame);
                    self.try_extension().and_then(|is_done| if is_done { Ok(Value::UNSET) } else { self.execute() })
                }
                // SAFETY: the current frame runs verified instructions.
                None => unsafe { self.interpret() },
            };
        }
    }

    /// Gives what [`Cx::execute`] gives, and unset when the tier wants to observe.
    ///
    /// # Safety
    /// The current frame has instructions.
    #[inline(never)]
    #[expect(unsafe_op_in_unsafe_fn, reason = "the module's contract covers every line")]
    unsafe fn interpret(&mut self) -> Result<Value> {
        let mut m = Machine { frame: self.frame, pc: self.frame.header().pc };
        'dispatch: loop {
            /// Leaves the loop's registers in the frame, does something that may change frames, and reloads them.
            macro_rules! outside {
                ($work:expr) => {{
                    m.frame.header().pc = m.pc;
                    let value: Value = $work?;
                    if !value.is_unset() || self.observing > 0 {
                        return Ok(value);
                    }
                    std::mem::forget(value);
                    m = Machine { frame: self.frame, pc: self.frame.header().pc };
                    continue 'dispatch;
                }};
            }
            /// Goes on after an instruction of so many operands that freed nothing.
            macro_rules! next {
                ($operands:expr) => {{
                    m.pc = m.pc.add(1 + $operands);
                    continue 'dispatch;
                }};
            }
            /// Runs any finalizers that the instruction has made due.
            macro_rules! serve {
                () => {
                    if Signal::is_urgent() {
                        std::hint::cold_path();
                        m.frame.header().pc = m.pc;
                        self.serve()?;
                    }
                };
            }
            /// Assigns to a register. Only freeing its old value can make a finalizer due.
            macro_rules! assign {
                ($index:expr, $value:expr) => {{
                    let (value, out) = ($value, m.register($index));
                    if out.tag().is_counted() {
                        replace(out, value);
                        serve!();
                    } else {
                        std::ptr::write(out, value);
                    }
                }};
            }
            macro_rules! give {
                ($value:expr, $operands:expr) => {{
                    assign!(0, $value);
                    next!($operands)
                }};
            }
            /// Like `give`, after consuming operands.
            macro_rules! give_consuming {
                ($value:expr, $operands:expr, $($consumed:expr),*) => {{
                    let value = $value;
                    $(m.consume($consumed);)*
                    replace(m.register(0), value);
                    serve!();
                    next!($operands)
                }};
            }
            macro_rules! poll {
                () => {{
                    self.fuel -= 1;
                    if self.fuel <= 0 {
                        std::hint::cold_path();
                        outside!(self.arrive())
                    }
                    continue 'dispatch;
                }};
            }
            macro_rules! jump {
                () => {{
                    let distance = m.int(0);
                    m.pc = m.pc.offset(distance as isize);
                    if distance > 0 {
                        continue 'dispatch;
                    }
                    poll!()
                }};
            }
            macro_rules! branch {
                ($holds:expr, $operands:expr) => {{
                    let holds: bool = $holds;
                    if holds == (m.aux() & aux::WHEN != 0) { jump!() } else { next!($operands) }
                }};
            }
            macro_rules! branch_ints {
                ($left:expr, $right:expr) => {{
                    let order = u32::from($left >= $right) + u32::from($left > $right);
                    if *m.pc >> (8 + aux::ORDER_SHIFT + order) & 1 != 0 { jump!() } else { next!(3) }
                }};
            }
            /// Starts or resumes a frame that has just been made current.
            macro_rules! enter {
                ($frame:expr, $compiled:expr) => {{
                    m = Machine { frame: $frame, pc: $frame.header().pc };
                    if $compiled {
                        outside!(self.arrive())
                    }
                    poll!()
                }};
            }
            macro_rules! arithmetic {
                ($op:expr, $right:expr) => {{
                    let (left, right): (&Value, &Value) = (m.register(1), $right);
                    if left.tag() == Tag::Int && right.tag() == Tag::Int {
                        if let Some(result) = quick::int_binary($op, left.bits() as i64, right.bits() as i64) {
                            give!(Value::int(result), 3)
                        }
                    } else if left.tag() == Tag::Float && right.tag() == Tag::Float {
                        if let Some(result) = quick::binary($op, left, right) {
                            give!(result, 3)
                        }
                    } else if let Some(result) = mixed($op, left, right) {
                        give!(result, 3)
                    }
                }};
            }
            macro_rules! arithmetic_int {
                ($op:expr) => {{
                    let left = m.register(1);
                    if left.tag() == Tag::Int {
                        if let Some(result) = quick::int_binary($op, left.bits() as i64, m.int(2)) {
                            give!(Value::int(result), 3)
                        }
                    } else if let Some(result) = mixed($op, left, &Value::int(m.int(2))) {
                        give!(result, 3)
                    }
                }};
            }

            match *m.pc.cast::<Op>() {
                Op::Move | Op::Load => {
                    if !m.peek(1).is_unset() {
                        give!(m.own(1), 2)
                    }
                }
                Op::LoadInt => give!(Value::int(m.int(1)), 2),
                Op::Clear => {
                    drop(m.register(0).take());
                    serve!();
                    next!(1)
                }
                Op::Capture => {
                    *m.register(0) = m.frame.closure().captures().get_unchecked(m.word(1).0 as usize).clone();
                    next!(2)
                }
                Op::Add => {
                    arithmetic!(BinaryOp::Add, m.register(2));
                    if m.aux() & aux::JOINS != 0
                        && m.peek(1).tag() == Tag::Str
                        && m.peek(2).tag() == Tag::Str
                        && let Some(joined) = m.join(1, 2)
                    {
                        give!(joined, 3)
                    }
                }
                Op::Sub => arithmetic!(BinaryOp::Sub, m.register(2)),
                Op::Mul => arithmetic!(BinaryOp::Mul, m.register(2)),
                Op::Div => arithmetic!(BinaryOp::Div, m.register(2)),
                Op::And => arithmetic!(BinaryOp::And, m.register(2)),
                Op::Xor => arithmetic!(BinaryOp::Xor, m.register(2)),
                Op::Binary => arithmetic!(*m.pc.cast::<BinaryOp>().add(1), m.register(2)),
                Op::AddInt => arithmetic_int!(BinaryOp::Add),
                Op::SubInt => arithmetic_int!(BinaryOp::Sub),
                Op::MulInt => arithmetic_int!(BinaryOp::Mul),
                Op::AndInt => arithmetic_int!(BinaryOp::And),
                Op::ShrInt => {
                    if let Some(left) = m.register(1).as_int() {
                        give!(Value::int(left >> (m.int(2) & 63)), 3)
                    }
                }
                Op::RemInt => {
                    if let Some(left @ 0..) = m.register(1).as_int() {
                        give!(Value::int((left as u64).checked_rem(m.word(2).0.into()).unwrap_unchecked() as i64), 3)
                    }
                }
                Op::Unary => {
                    if let Some(result) = quick::unary(self, *m.pc.cast::<UnaryOp>().add(1), m.peek(1)) {
                        give_consuming!(result, 2, 1)
                    }
                }
                Op::Join => {
                    let count = m.word(1).0 as usize;
                    if let Some(joined) = (count > 0).then(|| m.join(2, count)).flatten() {
                        give!(joined, 2 + count)
                    }
                }
                Op::Compare => {
                    let comparison = *m.pc.cast::<Comparison>().add(1);
                    if let (Some(left), Some(right)) = (m.register(1).as_int(), m.any(2).as_int()) {
                        give!(Value::bool(comparison.holds(Some(left.cmp(&right)))), 3)
                    }
                    if let Some(result) = compare(comparison, m.peek(1), m.peek(2)) {
                        give_consuming!(Value::bool(result), 3, 1, 2)
                    }
                }
                Op::Jump => jump!(),
                Op::Branch => {
                    if let (Some(left), Some(right)) = (m.register(1).as_int(), m.any(2).as_int()) {
                        branch_ints!(left, right)
                    }
                    if let Some(holds) = compare(*m.pc.cast::<Comparison>().add(1), m.peek(1), m.peek(2)) {
                        m.consume(1);
                        m.consume(2);
                        serve!();
                        branch!(holds, 3)
                    }
                }
                Op::BranchInt => {
                    if let Some(left) = m.register(1).as_int() {
                        branch_ints!(left, m.int(2))
                    }
                    if (!m.word(1).is_taken() || !m.register(1).tag().is_counted())
                        && let Some(holds) =
                            compare(*m.pc.cast::<Comparison>().add(1), m.peek(1), &Value::int(m.int(2)))
                    {
                        branch!(holds, 3)
                    }
                }
                Op::BranchTruth => {
                    if matches!(m.register(1).tag(), Tag::Bool | Tag::Int) {
                        branch!(m.register(1).bits() != 0, 2)
                    }
                    if let Some(holds) = quick::truth(self, m.peek(1)) {
                        m.consume(1);
                        serve!();
                        branch!(holds, 2)
                    }
                }
                Op::BranchTag => {
                    let (tag, tags) = (m.peek(1).tag(), Tags(m.word(2).0));
                    if tag != Tag::Unset || tags.has(Tag::Unset) {
                        m.consume(1);
                        serve!();
                        branch!(tags.has(tag), 3)
                    }
                }
                Op::BranchPlace => {
                    let callee = m.register(1);
                    let initialiser =
                        Type::from_value(callee).and_then(|class| class.constructor.get()?.initialiser.as_ref());
                    if let Some(Function { code, .. }) = initialiser.unwrap_or(callee).payload()
                        && code.by_reference == 0
                        && !code.proto.signature.rest_by_reference
                    {
                        next!(3)
                    }
                }
                Op::Global => {
                    let entry = &*m.site(1).first();
                    if let Action::Names(cells) = entry.action {
                        match cells.iter().find_map(|cell| cell.get(self).if_set()) {
                            Some(value) if entry.lets_through(value) => give!(value.clone(), 2),
                            None if m.aux() & (aux::QUIET | aux::LOADS) == aux::QUIET => give!(Value::NULL, 2),
                            _ => {}
                        }
                    }
                }
                Op::SetGlobal => {
                    let entry = &*m.site(0).first();
                    if let Action::Names([cell, ..]) = entry.action
                        && !cell.get(self).is_unset()
                        && m.peek(1).if_set().is_some_and(|value| entry.lets_through(value))
                    {
                        cell.set(self, m.own(1));
                        serve!();
                        next!(2)
                    }
                }
                Op::Member => {
                    let receiver = m.peek(1);
                    if let Some(entry) = m.site(2).find(site_key(receiver)).map(|entry| &*entry) {
                        let value = match entry.action {
                            Action::Slot { .. } => {
                                resolved(&*((receiver.bits() + u64::from(entry.offset)) as *const Value))
                            }
                            Action::Cell(cell) => resolved(cell.raw(self)),
                            Action::Constant(value) => value,
                            _ => &*std::mem::ManuallyDrop::new(Value::UNSET),
                        };
                        if !value.is_unset() && entry.lets_through(value) {
                            if m.word(1).is_taken() {
                                give_consuming!(value.clone(), 3, 1)
                            }
                            give!(value.clone(), 3)
                        }
                    }
                }
                Op::SetMember => 'slow: {
                    let (receiver, value) = (m.peek(0), m.peek(2));
                    let Some(entry) = m.site(1).find(site_key(receiver)).map(|entry| &*entry) else { break 'slow };
                    if value.is_unset() || !entry.lets_through(value) {
                        break 'slow;
                    }
                    let slot = (receiver.bits() + u64::from(entry.offset)) as *mut Value;
                    match entry.action {
                        Action::Store { if_unset, if_set, accepts, .. }
                            if (if (*slot).is_unset() { if_unset } else { if_set })
                                && accepts.is_none_or(|it| it.passes(value)) =>
                        {
                            replace(slot, m.own(2));
                        }
                        Action::Extend { shape, .. } => {
                            receiver.as_object().unwrap_unchecked().set_shape_unchecked(shape);
                            replace(slot, m.own(2));
                        }
                        Action::StoreCell(cell, accepts)
                            if !cell.get(self).is_unset() && accepts.is_none_or(|it| it.passes(value)) =>
                        {
                            cell.set(self, m.own(2));
                        }
                        _ => break 'slow,
                    }
                    m.consume(0);
                    serve!();
                    next!(3)
                }
                Op::Method => 'slow: {
                    let Some(entry) = m.site(2).find(site_key(m.peek(1))).map(|entry| &*entry) else { break 'slow };
                    let (callee, receiver) = match entry.action {
                        Action::Method(function) => (function.clone(), m.own(1)),
                        Action::Constant(callee) => (callee.clone(), (m.consume(1), Value::UNSET).1),
                        Action::Cell(cell) if cell.get(self).tag() == Tag::Object => {
                            (cell.get(self).clone(), (m.consume(1), Value::UNSET).1)
                        }
                        _ => break 'slow,
                    };
                    *m.register(0) = callee;
                    *m.after(0, 1) = receiver;
                    next!(3)
                }
                Op::Element => {
                    let (container, key) = (m.peek(1), m.peek(2));
                    if let Some(element) = quick::element(self, container, key) {
                        give_consuming!(element, 3, 1, 2)
                    }
                    if let (true, Some(array), Some(key)) =
                        (m.aux() & aux::QUIET != 0, container.as_array(), KeyRef::of(key))
                        && array.position(key).is_none()
                    {
                        give_consuming!(Value::NULL, 3, 1, 2)
                    }
                }
                Op::Item => {
                    if let Some(item) = quick::item(self, m.peek(1), m.peek(2)) {
                        give_consuming!(item, 3, 1, 2)
                    }
                }
                Op::SetElement => {
                    if let Some(key) =
                        KeyRef::of(m.peek(1)).filter(|_| m.peek(0).tag() == Tag::Array && !m.peek(2).is_unset())
                    {
                        let value = m.own(2);
                        let array = (*Value::end_of_chain(m.register(0), Tag::Tie)).as_array_mut().unwrap_unchecked();
                        replace(array.entry(key), value);
                        m.consume(1);
                        serve!();
                        next!(3)
                    }
                }
                Op::PushElement => {
                    if m.peek(0).as_array().is_some_and(|array| array.packed().is_some()) && !m.peek(1).is_unset() {
                        let value = m.own(1);
                        (*Value::end_of_chain(m.register(0), Tag::Tie)).as_array_mut().unwrap_unchecked().push(value);
                        next!(2)
                    }
                }
                Op::SetItem => {
                    if !m.peek(2).is_unset() && quick::set_item(self, m.peek(0), m.peek(1), m.peek(2).clone()).is_none()
                    {
                        (0..3).for_each(|index| m.consume(index));
                        serve!();
                        next!(3)
                    }
                }
                Op::PushItem => {
                    if let Some(list) = m.peek(0).as_list().filter(|_| !m.peek(1).is_unset() && !m.word(0).is_taken()) {
                        list.push(self, m.own(1));
                        next!(2)
                    }
                }
                Op::Check => {
                    if m.site(1).accepts.passes(m.peek(0)) {
                        next!(2)
                    }
                }
                Op::Call if m.aux() & aux::SHAPED == 0 => 'slow: {
                    let (callee, language) = (m.register(1), m.frame.code().language);
                    m.frame.header().pc = m.pc;
                    if let Some(function) =
                        callee.payload::<Function>().filter(|function| function.code.language == language)
                    {
                        let leading = usize::from(m.has_receiver());
                        if function.code.builtin.is_some() {
                            let result = m.call_builtin(self, function, leading)?;
                            if result.is_unset() {
                                break 'slow;
                            }
                            drop(m.register(1).take());
                            self.glance(Glance::AfterWork);
                            if self.observing > 0 {
                                // The builtin has set a stepper, which must see the next instruction.
                                std::hint::cold_path();
                                replace(m.register(0), result);
                                serve!();
                                m.pc = m.pc.add(4 + m.word(2).0 as usize);
                                outside!(Ok::<_, crate::Raised>(Value::UNSET))
                            }
                            give_consuming!(result, 3 + m.word(2).0 as usize,)
                        }
                        let Some(frame) = m.push(self, callee, function, leading, 0) else { break 'slow };
                        if leading > 0 {
                            frame.register(0).write(m.after(1, 1).take());
                        }
                        self.frame = frame;
                        enter!(frame, function.code.entry.get().is_some())
                    }
                    if let Some(constructor) = Type::from_value(callee).and_then(|class| class.constructor.get())
                        && let Some(initialiser) = &constructor.initialiser
                        && let Some(function) = initialiser.payload::<Function>()
                        && (function.code.language == language && function.code.builtin.is_none())
                        && (constructor.prepare.is_none() && !constructor.keeps_arguments && !m.has_receiver())
                        && let Some(frame) = m.push(self, initialiser, function, 1, exit::CONSTRUCTS)
                    {
                        *callee = constructor.instantiate(self).into();
                        frame.register(0).write(callee.clone());
                        self.frame = frame;
                        enter!(frame, function.code.entry.get().is_some())
                    }
                }
                Op::Return => {
                    let (how, result) = (m.frame.header().exit, m.peek(0));
                    let is_plain = how == 0 || how == exit::TO_NATIVE || (how == exit::CONSTRUCTS && result.is_null());
                    if is_plain && !result.is_unset() && m.aux() == 0 {
                        let result = m.own(0);
                        let (mut register, top) = (m.frame.register(0), m.frame.header().top.cast());
                        while register < top {
                            register.drop_in_place();
                            register = register.add(1);
                        }
                        self.frame = m.frame.caller();
                        if how == exit::TO_NATIVE {
                            return Ok(result);
                        }
                        m = Machine { frame: self.frame, pc: self.frame.header().pc };
                        let kept = m.register(1).take();
                        give_consuming!(if how == 0 { (drop(kept), result).1 } else { kept }, 3 + m.word(2).0 as usize,)
                    }
                }
                Op::Yield => {
                    let (frame, caller) = (m.frame, m.frame.caller());
                    if frame.header().exit == exit::GENERATOR
                        && *caller.header().pc.cast::<Op>() == Op::Next
                        && m.peek(1).if_set().is_some_and(quick::is_neutral)
                    {
                        let value = m.own(1);
                        replace(m.register(0), Value::NULL);
                        frame.header().pc = m.pc.add(3);
                        Generator::of_frame(frame).state.set(GeneratorState::Suspended);
                        self.frame = caller;
                        m = Machine { frame: caller, pc: caller.header().pc };
                        assign!(2, value);
                        jump!()
                    }
                }
                Op::Iterate => {
                    if matches!(m.peek(1).tag(), Tag::Array | Tag::List | Tag::Tuple) {
                        *m.register(0) = m.own(1);
                        *m.after(0, 1) = Value::int(0);
                        *m.after(0, 2) = Value::int(crate::Part::Values as i64);
                        next!(2)
                    }
                }
                Op::Count => {
                    let count = m.word(3).0 as usize;
                    if let (1..=2, true) = (count, Type::from_value(m.register(2)).is_some_and(Type::counts))
                        && let (Some(first), Some(stop)) = (m.any(4).as_int(), m.any(3 + count).as_int())
                    {
                        drop(m.register(2).take());
                        *m.register(1) = Value::int(if count == 1 { 0 } else { first });
                        *m.after(1, 1) = Value::int(stop);
                        *m.after(1, 2) = Value::int(1);
                        jump!()
                    }
                }
                Op::Next => 'slow: {
                    let (subject, position) = (m.register(1), m.after(1, 1).bits() as usize);
                    if let Some(number) = subject.as_int() {
                        let (stop, step) = (position as i64, m.after(1, 2).bits() as i64);
                        if if step > 0 { number >= stop } else { number <= stop } {
                            next!(3)
                        }
                        std::ptr::write(subject, Value::int(number.saturating_add(step)));
                        assign!(2, Value::int(number));
                        jump!()
                    }
                    let (position, value) = match subject.kind() {
                        Kind::Array(array) => match array.at(position) {
                            Some((position, _, value)) => (position, value.resolve(self).clone()),
                            None => (position, Value::UNSET),
                        },
                        Kind::List(list) => (position, list.items(self).get(position).cloned().unwrap_or_default()),
                        Kind::Tuple(tuple) => (position, tuple.get(position).cloned().unwrap_or_default()),
                        Kind::Str(text) if text.is_ascii() => {
                            (position, text.get(position).map_or(Value::UNSET, |&byte| Str::byte(byte).into()))
                        }
                        Kind::Object(object) => {
                            let resumable = |generator: &&Generator| generator.state() == GeneratorState::Suspended;
                            let Some(generator) = object.payload().filter(resumable) else { break 'slow };
                            m.frame.header().pc = m.pc;
                            self.enter_generator(generator, 0)?;
                            enter!(generator.frame, !generator.code().inner_entries.get().is_null())
                        }
                        _ => break 'slow,
                    };
                    if value.is_unset() {
                        drop(subject.take());
                        serve!();
                        next!(3)
                    }
                    if quick::is_neutral(&value) || m.frame.code().language.containers.has(subject.tag()) {
                        *m.after(1, 1) = (position + 1).into();
                        assign!(2, value);
                        jump!()
                    }
                }
                Op::NextPair => {
                    let (subject, position, detail) =
                        (m.register(1), m.after(1, 1).bits() as usize, m.after(1, 2).bits() as i64);
                    let pair = match subject.kind() {
                        _ if !m.frame.code().language.containers.has(subject.tag()) => None,
                        Kind::List(_) | Kind::Tuple(_) => quick::pair_at(self, subject, position, detail)
                            .map(|(first, second)| (position, Value::clone(&first), second.clone())),
                        Kind::Array(array) => array
                            .at(position)
                            .map(|(at, key, value)| (at, Value::from(key), value.resolve(self).clone())),
                        Kind::Dict(dict)
                            if detail == dict.len(self) as i64 * DICT_PARTS + crate::Part::Pairs as i64 =>
                        {
                            dict.at(self, position).map(|(at, key, value)| (at, key.clone(), value.clone()))
                        }
                        _ => None,
                    };
                    if let Some((position, key, value)) = pair {
                        *m.after(1, 1) = (position + 1).into();
                        replace(m.register(2), key);
                        replace(m.register(3), value);
                        serve!();
                        jump!()
                    }
                }
                Op::IsA => {
                    if let Some(holds) = quick::is_a(m.frame.code().language, m.peek(1), m.peek(2)) {
                        give_consuming!(Value::bool(holds), 3, 1, 2)
                    }
                }
                Op::Pack => {
                    let count = m.word(1).0 as usize;
                    if let Some(container) = m.pack(count) {
                        give!(container, 2 + count)
                    }
                }
                Op::Extension => {
                    if m.extend(self)? {
                        m.pc = m.frame.header().pc;
                        self.glance(Glance::AfterWork);
                        if self.observing > 0 {
                            return Ok(Value::UNSET);
                        }
                        continue 'dispatch;
                    }
                }
                Op::Share => {
                    if m.register(0).tag() == Tag::Var {
                        next!(1)
                    }
                }
                Op::Unbind
                | Op::Refer
                | Op::Bind
                | Op::Closure
                | Op::Admit
                | Op::GlobalCell
                | Op::Call
                | Op::Throw
                | Op::Generate => {}
            }
            outside!(self.execute())
        }
    }
}

/// Arithmetic on mixed numbers, or on variables in cells. A temporary that is a number needs no consuming.
///
/// # Safety
/// As for [`resolved`].
#[inline(never)]
unsafe fn mixed(op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    // SAFETY: the caller's promise.
    unsafe { quick::binary(op, resolved(left), resolved(right)) }
}

#[inline(never)]
fn compare(comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
    quick::compare(comparison, left, right)
}
