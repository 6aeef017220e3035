//! Calls, of which some declare or hide names.

use super::handlers::is_catcher;
use super::reader::Reader;
use super::registers::Held;
use super::{Argument, Call, Decorator, Outline, Table, Term, TermId, UNKNOWN};
use creole_bytecode::{Constant, Instruction, aux};

impl<'a> Reader<'a> {
    pub fn call(&mut self, it: Instruction<'a>) -> TermId {
        let (callee, mut words) = (self.term(it.word(1)), it.rest());
        let shape = match it.has(aux::SHAPED).then(|| self.constant(words.next_back()?)).flatten() {
            Some(Constant::Tuple(shape)) => &shape[..],
            _ => &[],
        };
        let name_at =
            |position| if let Some(Constant::Str(name)) = shape.get(position) { Some(name.clone()) } else { None };
        let arguments: Vec<_> = words.clone().enumerate().map(|(at, word)| (name_at(at), self.term(word))).collect();
        let spreads = shape.iter().any(|kind| matches!(kind, Constant::Int(_)));
        for (position, word) in words.enumerate().filter(|(_, word)| word.constant().is_none()) {
            let held = self.registers.get(word.register());
            self.last_arguments.push(held);
            if it.has(aux::PLACES) && !word.is_taken() && held.term != UNKNOWN {
                let callee = if shape.is_empty() { callee } else { UNKNOWN };
                let term = self.outline.add(Term::Passed { before: held.term, callee, position });
                self.registers.set(word.register(), Held { term, ..held });
            }
        }
        // In `raises(TypeError, lambda: …)` the failure is wanted.
        if !self.is_php && arguments.first().is_some_and(|&(_, first)| is_catcher(self.outline.word(first))) {
            arguments.iter().for_each(|&(_, argument)| self.excuse(argument));
        }
        if let Some(result) = self.special_call(callee, &arguments, spreads) {
            return result;
        }
        if callee == UNKNOWN {
            return UNKNOWN;
        }
        if !spreads && !self.is_excused() {
            let (from_php, is_strict) = (self.is_php, self.proto.flags.strict);
            self.outline.calls.push(Call { callee, arguments, from_php, is_strict, span: self.span });
        }
        self.outline.add(Term::Result(callee))
    }

    /// Notes the calls that declare or hide names, and gives the result of one that is part of a definition.
    fn special_call(&mut self, callee: TermId, arguments: &[Argument], spreads: bool) -> Option<TermId> {
        let argument = |position: usize| arguments.get(position).map_or(UNKNOWN, |(_, term)| *term);
        let text = |outline: &Outline, position| outline.text(argument(position)).map(String::from);
        if let Term::Class(class) = *self.outline.term(argument(0)) {
            self.outline.classes[class as usize].python.iter_mut().for_each(|class| class.is_altered = true);
        }
        let is_global = matches!(self.outline.term(callee), Term::Global(..));
        let decorator = match (self.is_php, self.outline.word(callee)) {
            (false, "__build_class__") => return self.python_class(arguments, spreads),
            (false, "super") if is_global && arguments.is_empty() => {
                let is_method = matches!(self.outline.term(self.context.receiver), Term::Instance(_));
                return self.context.class.filter(|_| is_method).map(|class| self.outline.add(Term::Super(class)));
            }
            (true, "import_py_mod") => {
                return text(self.outline, 0).map(|name| self.outline.add(Term::Module(name, 0)));
            }
            (false, "staticmethod") => Decorator::Static,
            (false, "classmethod") => Decorator::Class,
            (false, "abstractmethod") => Decorator::Abstract,
            (is_php, word) => {
                match (is_php, word) {
                    (_, "define") => {
                        text(self.outline, 0).map(|name| self.outline.enter(Table::Constant, name, UNKNOWN))?
                    }
                    (_, "class_alias") => {
                        text(self.outline, 1).map(|name| self.outline.enter(Table::Class, name, UNKNOWN))?
                    }
                    (_, "function_exists" | "class_exists" | "interface_exists" | "defined" | "is_callable") => {
                        self.outline.probed.extend(text(self.outline, 0));
                    }
                    (true, "extract") => {
                        self.extracts = true;
                        self.outline.inclusions.extend(self.proto.flags.top_level.then_some(None));
                        self.forget_variables();
                    }
                    (false, "require" | "require_once" | "include" | "include_once") => self.include(argument(0)),
                    (false, "setattr") => self.assign_attribute(argument(0), &text(self.outline, 1)?),
                    (false, "globals" | "exec") if is_global => self.outline.has_hidden_globals = true,
                    (false, "locals" | "vars") if is_global && self.context.is_class_body => {
                        self.class_being_defined()?.is_altered = true;
                    }
                    _ => {}
                }
                return None;
            }
        };
        Some(self.decorate(decorator, argument(0)))
    }
}
