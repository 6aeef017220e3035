//! Python's classes, whose members are known only from what their bodies do.

use super::reader::Reader;
use super::{Argument, Class, Decorator, Outline, PythonClass, Table, Term, TermId, UNKNOWN};
use creole_bytecode::{Instruction, Op, Word};

impl Outline {
    pub(super) fn note_python_heirs(&mut self) {
        for class in 0..self.classes.len() {
            for base in self.classes[class].python.as_ref().map(|it| it.bases.clone()).unwrap_or_default() {
                let written = self.word(base);
                let imported = self.globals.get(written).map(|&(term, _)| self.word(term)).filter(|it| !it.is_empty());
                self.enter(Table::Heir, imported.unwrap_or(written).to_owned(), class as u32);
            }
        }
    }
}

impl Reader<'_> {
    pub fn python_class(&mut self, arguments: &[Argument], spreads: bool) -> Option<TermId> {
        let [(_, body), (_, name), rest @ ..] = arguments else { return None };
        let (&Term::Function(body), name) = (self.outline.term(*body), self.outline.text(*name)?.into()) else {
            return None;
        };
        let bases =
            rest.iter().filter(|(name, _)| name.is_none()).map(|(_, base)| if spreads { UNKNOWN } else { *base });
        let keywords = rest.iter().filter_map(|(name, value)| Some((name.clone()?, *value))).collect();
        let python = PythonClass { span: self.span, bases: bases.collect(), keywords, ..PythonClass::default() };
        let is_judged = !self.is_excused() && (self.is_certain() || !self.context.is_eager);
        let (class, context) = (self.outline.classes.len() as u32, &mut self.contexts[body as usize]);
        (context.class, context.is_class_body, context.is_eager) = (Some(class), true, self.context.is_eager);
        self.outline.classes.push(Class { name, is_judged, python: Some(python) });
        Some(self.outline.add(Term::Class(class)))
    }

    pub fn class_being_defined(&mut self) -> Option<&mut PythonClass> {
        self.outline.classes[self.context.class.filter(|_| self.context.is_class_body)? as usize].python.as_mut()
    }

    pub fn assign_attribute(&mut self, receiver: TermId, name: &str) {
        if matches!(name, "__defaults__" | "__kwdefaults__" | "__code__") {
            return self.change_signature(receiver);
        }
        let own = if let Term::Instance(class) = self.outline.term(receiver) { Some(*class as usize) } else { None };
        let is_special = name.starts_with("__") || self.outline.word(receiver) == "builtins";
        match own.and_then(|class| self.outline.classes[class].python.as_mut()) {
            Some(class) => _ = class.attributes.insert(name.into()),
            // Libraries assign special methods to classes that they are given, which are then decorated ones.
            None if is_special => {
                let name = format!("{}.{name}", self.outline.word(receiver));
                self.outline.enter(Table::AssignedAttribute, name, UNKNOWN);
            }
            None => self.outline.enter(Table::AssignedAttribute, name, UNKNOWN),
        }
    }

    fn change_signature(&mut self, function: TermId) {
        match self.outline.term(function) {
            Term::Function(_) => self.outline.terms[function as usize] = Term::Unknown,
            _ => self.outline.enter(Table::AssignedAttribute, self.outline.word(function).to_owned(), UNKNOWN),
        }
    }

    pub fn define_member(&mut self, name: TermId, value: TermId) -> Option<()> {
        let (name, value) = (self.outline.text(name)?.to_owned(), if self.is_conditional() { UNKNOWN } else { value });
        self.class_being_defined()?.members.entry(name).and_modify(|value| *value = UNKNOWN).or_insert(value);
        Some(())
    }

    /// A box leaves each of its methods in a variable of that name.
    pub fn member_value(&mut self, word: Word) -> TermId {
        let variable = self.proto.locals.get(word.register()).filter(|_| word.constant().is_none());
        variable.and_then(|name| self.boxed_methods.get(&**name).copied()).unwrap_or_else(|| self.term(word))
    }

    /// Tells a function that a class body makes, or those of a box, what its first parameter holds.
    pub fn introduce_methods(&mut self, index: usize) {
        let (functions, Some(class)) = (&self.unit.functions, self.context.class) else { return };
        let proto = &functions[index];
        if proto.flags.inline {
            let made = Instruction::all(&proto.code).filter(|it| it.op == Op::Closure).map(|it| it.index(1));
            for method in made.filter(|&method| functions[method].flags.implicit_receiver) {
                self.introduce_methods(method);
                let mut term = self.outline.add(Term::Function(method as u32));
                if functions[method].declaration.is_shared {
                    term = self.decorate(Decorator::Class, term);
                }
                self.boxed_methods.insert(&functions[method].name, term);
            }
        } else if proto.flags.implicit_receiver
            || proto.signature.parameters.first().is_some_and(|it| it.name == "self")
        {
            let context = &mut self.contexts[index];
            (context.class, context.receiver) = (Some(class), self.outline.add(Term::Instance(class)));
        }
    }

    pub fn decorate(&mut self, decorator: Decorator, function: TermId) -> TermId {
        if let (&Term::Function(index), Some(class)) = (self.outline.term(function), self.context.class)
            && self.context.is_class_body
            && self.unit.functions[index as usize].signature.positional() > 0
        {
            let context = &mut self.contexts[index as usize];
            match decorator {
                Decorator::Static => context.receiver = UNKNOWN,
                Decorator::Class => {
                    (context.class, context.receiver) = (Some(class), self.outline.add(Term::CalledClass(class)))
                }
                // Its body only stands in for those that override it.
                Decorator::Abstract => context.is_excused = true,
            }
        }
        self.outline.add(Term::Decorated(decorator, function))
    }
}
