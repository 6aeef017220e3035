//! One walk through each function, which gives every register a term.

use super::effects::{Effects, written};
use super::handlers::{Catching, catching};
use super::registers::{Held, Registers};
use super::{ANY_VARIABLE, Access, Class, Outline, Table, Term, TermId, UNKNOWN, last_word};
use creole_bytecode::{
    Constant, Initial, Instruction, Link, Modifiers, Op, Proto, Role, SitePlan, Span, TOP_LEVEL_TABLE, Tag, Unit, Word,
};
use creole_heap::{HashMap, HashSet};
use creole_php_compiler as php;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Code that branches after reading one of these may be meant for another version or system.
pub const VERSION_PROBES: [&str; 9] = [
    "PHP_VERSION",
    "PHP_VERSION_ID",
    "PHP_MAJOR_VERSION",
    "version_compare",
    "method_exists",
    "version_info",
    "hexversion",
    "PY2",
    "PY3",
];

/// What the function that makes another tells it.
#[derive(Clone, Default)]
pub struct Context {
    pub class: Option<u32>,
    pub receiver: TermId,
    /// Whether its failures may be caught, or it may be meant for other surroundings.
    pub is_excused: bool,
    /// Whether it runs as the file loads, and whether it certainly does.
    pub is_eager: bool,
    is_certain: bool,
    pub is_class_body: bool,
    /// Each with whether it never changes.
    captures: Vec<(Held, bool)>,
}

pub struct Reader<'a> {
    pub unit: &'a Unit,
    pub proto: &'a Proto,
    pub outline: &'a mut Outline,
    pub contexts: &'a mut [Context],
    pub context: Context,
    pub registers: Registers,
    pub span: Span,
    /// Whether the last `with` statement only opens a file, and so catches nothing.
    pub manages_file: bool,
    /// Whether it makes variables of an array.
    pub extracts: bool,
    effects: &'a Effects,
    pub boxes: &'a [Span],
    pub is_php: bool,
    pc: usize,
    is_reached: bool,
    /// The registers on the jumps that have not landed yet, by target.
    arriving: BTreeMap<usize, Registers>,
    conditional_until: usize,
    caught_until: usize,
    pub has_probed: bool,
    steady_captures: Vec<usize>,
    /// The members and globals that a test has singled out, so that their declared types may not tell.
    pub doubted: HashSet<String>,
    /// The variables that the instruction before passed to a call.
    pub last_arguments: Vec<Held>,
    /// In a class body, the methods that its boxes have defined.
    pub boxed_methods: HashMap<&'a str, TermId>,
}

pub fn read(mut unit: Unit, boxes: &[Span]) -> Outline {
    let mut outline = Outline { terms: vec![Term::Unknown, Term::Unknown], ..Outline::default() };
    let mut contexts = vec![Context::default(); unit.functions.len()];
    contexts[unit.main as usize] = Context { is_eager: true, is_certain: true, ..Context::default() };
    for (class, plan) in (0..).zip(&unit.classes) {
        outline.classes.push(Class { name: plan.name.clone(), ..Class::default() });
        let relatives = plan.parents.iter().filter_map(|(_, links)| links.last());
        relatives.for_each(|link| outline.enter(Table::Heir, last_word(&link.name), class));
        for member in &plan.members {
            let (Initial::Function(index) | Initial::Defined { declared: index, .. }) = member.initial else {
                continue;
            };
            let is_shared = member.modifiers.has(Modifiers::SHARED);
            let context = &mut contexts[index as usize];
            context.class = Some(class).filter(|_| !plan.modifiers.has(Modifiers::TRAIT));
            if context.class.is_some() && unit.functions[index as usize].flags.implicit_receiver {
                context.receiver =
                    outline.add(if is_shared { Term::CalledClass(class) } else { Term::Instance(class) });
            }
        }
    }
    for (index, (proto, effects)) in unit.functions.iter().zip(&Effects::of_all(&unit)).enumerate().rev() {
        // Annotations are evaluated only if something asks for them.
        if !proto.name.ends_with("__annotate__") {
            let context = std::mem::take(&mut contexts[index]);
            Reader::new(&unit, proto, effects, boxes, &mut outline, &mut contexts, context).walk();
        }
    }
    outline.note_python_heirs();
    unit.functions.iter_mut().for_each(|proto| (proto.body, proto.documentation) = Default::default());
    Outline { unit: Unit { source: Default::default(), ..unit }, ..outline }
}

impl<'a> Reader<'a> {
    fn new(
        unit: &'a Unit,
        proto: &'a Proto,
        effects: &'a Effects,
        boxes: &'a [Span],
        outline: &'a mut Outline,
        contexts: &'a mut [Context],
        context: Context,
    ) -> Self {
        Self {
            unit,
            proto,
            effects,
            boxes,
            outline,
            contexts,
            context,
            is_php: proto.language == php::LANGUAGE,
            registers: Registers::default(),
            span: Span::default(),
            manages_file: false,
            extracts: false,
            pc: 0,
            is_reached: true,
            arriving: BTreeMap::new(),
            conditional_until: 0,
            caught_until: 0,
            has_probed: false,
            steady_captures: Vec::new(),
            doubted: HashSet::default(),
            boxed_methods: HashMap::default(),
            last_arguments: Vec::new(),
        }
    }

    fn walk(mut self) {
        let (proto, inclusions) = (self.proto, self.outline.inclusions.len());
        let mut handlers: Vec<_> = proto.handlers.iter().filter(|it| it.start < it.end).collect();
        handlers.sort_by_key(|handler| std::cmp::Reverse(handler.start));
        let mut positions = proto.positions.iter().peekable();
        self.set(0, self.context.receiver);
        if self.is_php && proto.locals.iter().any(|name| name == TOP_LEVEL_TABLE) {
            proto.locals.iter().for_each(|name| self.outline.enter(Table::Variable, name, UNKNOWN));
        }
        for instruction in Instruction::all(&proto.code) {
            self.pc = instruction.pc;
            while let Some(position) = positions.next_if(|position| position.pc as usize <= self.pc) {
                self.span = position.span;
            }
            self.arrive();
            while let Some(handler) = handlers.pop_if(|handler| handler.start as usize <= self.pc) {
                self.begin_guarded(handler);
            }
            if self.is_reached {
                self.step(instruction);
                self.is_reached &= instruction.op.falls_through();
            } else if instruction.op == Op::GlobalCell {
                // The way that passes a reference is not followed, but it may bind a name.
                self.effect(instruction);
            }
        }
        if self.extracts && self.outline.inclusions.len() > inclusions {
            self.outline.enter(Table::Variable, ANY_VARIABLE, UNKNOWN);
        }
    }

    fn arrive(&mut self) {
        let landed = self.arriving.remove(&self.pc);
        let end = self.effects.loops.get(&self.pc).copied();
        // A loop is mostly entered at its test, which is at its end.
        let entering = end.into_iter().flat_map(|end| self.arriving.range(self.pc..=end).map(|(_, it)| it));
        for other in landed.iter().chain(entering) {
            match std::mem::replace(&mut self.is_reached, true) {
                true => self.registers.meet(other, self.outline),
                false => self.registers.clone_from(other),
            }
        }
        if let Some(end) = end {
            self.registers.outlast(self.effects.between(self.pc, end), self.outline);
        }
    }

    fn begin_guarded(&mut self, handler: &creole_bytecode::Handler) {
        if !self.is_reached {
            return;
        }
        let catches = match catching(self.unit, self.proto, handler) {
            Catching::No => false,
            Catching::Maybe => true,
            Catching::AsManaged => !self.manages_file,
        };
        self.caught_until = self.caught_until.max(if catches { handler.end as usize } else { 0 });
        let mut kept = self.registers.clone();
        kept.outlast(self.effects.between(self.pc, handler.end as usize), self.outline);
        self.send(handler.target as usize, kept);
    }

    fn send(&mut self, target: usize, mut registers: Registers) {
        if target > self.pc {
            self.arriving.get(&target).inspect(|earlier| registers.meet(earlier, self.outline));
            self.arriving.insert(target, registers);
            self.conditional_until = self.conditional_until.max(target);
        }
    }

    pub fn is_conditional(&self) -> bool {
        self.pc < self.conditional_until
    }

    /// Whether the instruction runs whenever the file is loaded.
    pub fn is_certain(&self) -> bool {
        self.context.is_certain && !self.is_conditional()
    }

    pub fn is_excused(&self) -> bool {
        self.context.is_excused || self.pc < self.caught_until || (self.has_probed && self.is_conditional())
    }

    pub fn excuse(&mut self, function: TermId) {
        if let Term::Function(index) = *self.outline.term(function) {
            self.contexts[index as usize].is_excused = true;
        }
    }

    fn is_php_top_level(&self) -> bool {
        self.is_php && self.proto.flags.top_level
    }

    pub fn set(&mut self, register: usize, held: impl Into<Held>) {
        let is_volatile = self.effects.locals.get(register).is_some_and(|local| local.is_volatile);
        self.registers.set(register, if is_volatile { Held::default() } else { held.into() });
    }

    /// Forgets the variables, which code that is not in sight may have changed.
    pub fn forget_variables(&mut self) {
        let variables = usize::from(self.proto.flags.implicit_receiver)..self.proto.locals.len();
        self.registers.forget(|register, _| variables.contains(&register));
    }

    fn held(&mut self, word: Word) -> Held {
        let Some(index) = word.constant() else {
            let mut held = self.registers.get(word.register());
            let name = self.proto.locals.get(word.register()).filter(|_| self.is_php_top_level());
            if let Some(name) = name.filter(|_| held.term != UNKNOWN) {
                held.term = self.outline.add(Term::TopLevel(name.clone(), held.term));
            }
            return held;
        };
        let term = match &self.proto.constants[index] {
            Constant::Made(..) => return Held::default(),
            Constant::Array(_) | Constant::Tuple(_) => Term::Tagged(Tag::Array),
            scalar => Term::Constant(scalar.clone()),
        };
        self.outline.add(term).into()
    }

    pub fn term(&mut self, word: Word) -> TermId {
        self.held(word).term
    }

    pub fn constant(&self, word: Word) -> Option<&'a Constant> {
        self.proto.constants.get(word.constant()?)
    }

    pub fn links(&self, site: usize) -> Arc<[Link]> {
        if let SitePlan::Global(links) = &self.proto.sites[site] { links.clone() } else { Arc::default() }
    }

    fn member_name(&self, site: usize) -> Arc<str> {
        if let SitePlan::Member(name) = &self.proto.sites[site] { name.clone() } else { Arc::default() }
    }

    fn step(&mut self, it: Instruction<'a>) {
        let jumps = it.target().map(|_| self.branch(it));
        let last_arguments = std::mem::take(&mut self.last_arguments);
        if it.op == Op::BranchTruth {
            last_arguments.into_iter().for_each(|argument| self.doubt(argument, true));
        }
        let result = self.result(it);
        for (_, word) in it.operands().filter(|(role, word)| matches!(role, Role::In | Role::Any) && word.is_taken()) {
            self.registers.set(word.register(), Held::default());
        }
        written(it).for_each(|register| self.registers.set(register, Held::default()));
        if result.term != UNKNOWN {
            self.set(it.word(0).register(), result);
        }
        if let Some((target, jumps)) = it.target().zip(jumps).filter(|(_, jumps)| *jumps != Some(false)) {
            let until = self.conditional_until;
            self.send(target, self.registers.clone());
            // Skipping the other ways to find a name, or the mark of an empty statement, is no condition.
            if jumps.is_some() || target == it.next() {
                (self.is_reached, self.conditional_until) = (jumps.is_none(), until);
            }
        }
    }

    /// What an instruction leaves in its first operand.
    fn result(&mut self, it: Instruction<'a>) -> Held {
        let term = match it.op {
            Op::Move | Op::Load | Op::Admit => return self.held(it.word(1)),
            Op::Capture => {
                let (held, is_steady) = self.context.captures.get(it.index(1)).copied().unwrap_or_default();
                self.steady_captures.extend(is_steady.then(|| it.word(0).register()));
                // A closure may be bound to another object.
                let is_own =
                    self.proto.locals.get(it.word(0).register()).is_some_and(|it| it == "this" || it == ".class");
                return if is_own && !self.proto.flags.inline { Held::default() } else { held };
            }
            Op::Call => return self.call(it).into(),
            Op::Extension => return self.extension(it).into(),
            Op::Global => return self.global(it).into(),
            Op::LoadInt => Term::Constant(Constant::Int(it.int(1))),
            Op::Join => Term::Joined(it.rest().next_back().map_or(UNKNOWN, |last| self.term(last))),
            Op::Pack => Term::Tagged(Tag::Array),
            Op::Closure => self.closure(it),
            Op::Item => Term::Subscripted(self.term(it.word(1))),
            Op::Member | Op::Method => {
                let (name, receiver) = (self.member_name(it.index(2)), self.term(it.word(1)));
                self.has_probed |= VERSION_PROBES.contains(&&*name);
                if it.op == Op::Member && self.doubted.contains(&*name) {
                    return Held::default();
                }
                self.member(receiver, name, it.aux, it.op == Op::Method)
            }
            Op::Check if let SitePlan::Check(constraint, Some(_)) = &self.proto.sites[it.index(1)] => {
                Term::Declared(constraint.clone(), self.context.class)
            }
            _ => {
                self.effect(it);
                return Held::default();
            }
        };
        self.outline.add(term).into()
    }

    pub fn member(&self, receiver: TermId, name: Arc<str>, flags: u32, is_method: bool) -> Term {
        Term::Member(Access { receiver, name, flags, is_method, from_php: self.is_php, scope: self.context.class })
    }

    fn effect(&mut self, it: Instruction<'_>) {
        match it.op {
            Op::Return => self.conditional_until = usize::MAX,
            Op::IsA => self.doubt(self.registers.get(it.word(1).register()), true),
            Op::Compare => self.doubt(self.registers.get(it.word(1).register()), false),
            Op::SetGlobal => {
                let value = self.term(it.word(1));
                self.links(it.index(0)).iter().for_each(|link| self.bind(link, value));
            }
            Op::GlobalCell => self.links(it.index(1)).iter().for_each(|link| self.bind(link, UNKNOWN)),
            Op::SetMember if !self.is_php => {
                let receiver = self.term(it.word(0));
                self.assign_attribute(receiver, &self.member_name(it.index(1)));
            }
            Op::SetItem if self.context.is_class_body && it.word(0).register() == 0 => {
                let (name, value) = (self.term(it.word(1)), self.member_value(it.word(2)));
                self.define_member(name, value);
            }
            _ => {}
        }
    }

    fn closure(&mut self, it: Instruction<'_>) -> Term {
        let index = it.index(1);
        let is_inline = self.unit.functions[index].flags.inline;
        let capture = |word: Word| {
            let writes = self.effects.locals.get(word.register()).map_or(0, |local| local.writes);
            let is_capture = word.register() >= self.proto.signature.registers() && writes == 0;
            let is_steady = word.is_taken()
                || if is_capture {
                    self.steady_captures.contains(&word.register())
                } else {
                    writes == 1 && !self.is_php
                };
            (if is_steady || is_inline { self.held(word) } else { Held::default() }, is_steady)
        };
        let captures = it.rest().map(capture).collect();
        let (is_excused, is_certain) = (self.is_excused(), self.is_certain());
        let context = &mut self.contexts[index];
        (context.captures, context.is_excused) = (captures, context.is_excused || is_excused);
        if is_inline {
            (context.class, context.is_eager, context.is_certain) =
                (self.context.class, self.context.is_eager, is_certain);
        }
        if self.context.is_class_body {
            self.introduce_methods(index);
        }
        Term::Function(index as u32)
    }
}
