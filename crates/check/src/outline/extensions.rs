//! The extension ops that declare, import or include.

use super::reader::Reader;
use super::{Table, Term, TermId, UNKNOWN, UNSET};
use creole_bytecode::{Constant, Initial, Instruction, Link, Tag};
use creole_php_compiler as php;
use creole_python_compiler as python;

fn text(constant: &Constant) -> Option<&str> {
    if let Constant::Str(text) = constant { std::str::from_utf8(text).ok() } else { None }
}

fn table_of(space: &str) -> Option<Table> {
    match space {
        php::FUNCTIONS => Some(Table::Function),
        php::CLASSES => Some(Table::Class),
        php::CONSTANTS => Some(Table::Constant),
        _ => None,
    }
}

impl<'a> Reader<'a> {
    fn constant_at(&self, it: Instruction<'_>, position: usize) -> Option<&'a Constant> {
        self.constant(it.rest().nth(position)?)
    }

    fn text_at(&self, it: Instruction<'_>, position: usize) -> Option<&'a str> {
        text(self.constant_at(it, position)?)
    }

    fn number_at(&self, it: Instruction<'_>, position: usize) -> Option<u32> {
        if let Constant::Int(number) = self.constant_at(it, position)? { (*number).try_into().ok() } else { None }
    }

    fn term_at(&mut self, it: Instruction<'_>, position: usize) -> TermId {
        it.rest().nth(position).map_or(UNKNOWN, |word| self.term(word))
    }

    pub fn extension(&mut self, it: Instruction<'a>) -> TermId {
        match self.unit.extensions[it.index(1)] {
            // These are shortcuts, or first tries, and the code after them says more.
            "compose.variable" | "py.inherited" => UNSET,
            "py.lookup" => {
                let name = self.text_at(it, 1);
                let members = self.class_being_defined().map(|class| &class.members);
                if members.is_some_and(|all| name.is_some_and(|name| !all.contains_key(name))) {
                    UNSET
                } else {
                    UNKNOWN
                }
            }
            name => {
                self.declaration(name, it);
                self.value(name, it).map_or(UNKNOWN, |term| self.outline.add(term))
            }
        }
    }

    fn value(&mut self, name: &str, it: Instruction<'_>) -> Option<Term> {
        Some(match name {
            "php.compose" => {
                let class = self.number_at(it, 0)?;
                self.make_class(class, !self.is_excused());
                Term::Class(class)
            }
            "php.class_name" | "php.to_string" => Term::Tagged(Tag::Str),
            "py.import" => {
                let (module, gives_leaf) = (self.text_at(it, 0)?, *self.constant_at(it, 1)? == Constant::Bool(true));
                Term::Module(if gives_leaf { module } else { module.split('.').next()? }.into(), 0)
            }
            "py.import_for_names" => Term::Module(self.text_at(it, 0)?.into(), self.number_at(it, 1)? as usize),
            "py.import_name" => {
                let module = self.term_at(it, 0);
                self.member(module, self.text_at(it, 1)?.into(), 0, false)
            }
            _ => return None,
        })
    }

    fn declaration(&mut self, name: &str, it: Instruction<'_>) -> Option<()> {
        match name {
            "php.declare_function" => {
                let index = self.number_at(it, 0)?;
                self.contexts[index as usize].is_excused = !self.is_certain();
                let function = self.outline.add(Term::Function(index));
                self.declare(Table::Function, &self.unit.functions[index as usize].name, function);
            }
            // Declaring it early is only an attempt.
            "php.declare_class" if self.number_at(it, 1)? != 0 => {
                let index = self.number_at(it, 0)?;
                self.make_class(index, self.is_certain());
                let class = self.outline.add(Term::Class(index));
                self.declare(Table::Class, &self.unit.classes[index as usize].name, class);
            }
            "php.declare" => {
                let value = self.term_at(it, 2);
                self.declare(table_of(self.text_at(it, 0)?)?, self.text_at(it, 1)?, value);
            }
            "php.declare_with_attributes" => self.declare(Table::Constant, self.text_at(it, 0)?, UNKNOWN),
            "php.defer" => {
                let Constant::Tuple(names) = self.constant_at(it, 3)? else { return None };
                names.iter().for_each(|name| _ = self.declare_deferred(name));
            }
            "php.include" | "php.eval" => {
                let path = if name == "php.include" { self.term_at(it, 2) } else { UNKNOWN };
                self.include(path);
                self.forget_variables();
            }
            "php.variable" if self.text_at(it, 1).is_none() => self.forget_variables(),
            "py.enter" => {
                let manager = self.term_at(it, 0);
                let opens = |callee| self.outline.word(callee) == "open";
                self.manages_file = matches!(*self.outline.term(manager), Term::Result(callee) if opens(callee));
            }
            "py.import_all" => {
                self.outline.globals.values_mut().for_each(|binding| *binding = (UNKNOWN, 0));
                self.outline.has_starred_import = true;
            }
            "py.delete_name" if it.rest().len() == 1 => {
                self.bind(&Link::new(python::GLOBALS, self.text_at(it, 0)?), UNKNOWN)
            }
            "py.delete_name" => {
                let name = self.term_at(it, 0);
                self.define_member(name, UNKNOWN);
            }
            _ if name.starts_with("php.") && self.passes_variables(it) && name != "php.variable" => {
                self.forget_variables()
            }
            _ => {}
        }
        Some(())
    }

    fn passes_variables(&self, it: Instruction<'_>) -> bool {
        let variables = it.rest().filter(|word| word.constant().is_none());
        variables
            .filter_map(|word| self.proto.locals.get(word.register()))
            .any(|name| name == creole_bytecode::TOP_LEVEL_TABLE)
    }

    fn declare(&mut self, table: Table, name: &str, value: TermId) {
        self.outline.enter(table, name, if self.is_certain() { value } else { UNKNOWN });
    }

    fn declare_deferred(&mut self, name: &Constant) -> Option<()> {
        let Constant::Tuple(parts) = name else { return None };
        let [own, space, full] = [0, 1, 2].map(|index| parts.get(index).and_then(text));
        let value = self.outline.add(Term::Global([Link::new(python::GLOBALS, own?)].into(), None));
        self.declare(table_of(space?)?, full?, value);
        Some(())
    }

    fn make_class(&mut self, index: u32, is_judged: bool) {
        self.outline.classes[index as usize].is_judged = is_judged;
        for member in &self.unit.classes[index as usize].members {
            if let Initial::Function(function) | Initial::Defined { declared: function, .. } = member.initial {
                self.contexts[function as usize].is_excused |= !is_judged;
            }
        }
    }

    pub fn include(&mut self, path: TermId) {
        let ending = if let Term::Joined(last) = *self.outline.term(path) { last } else { path };
        let name = self.outline.text(ending).and_then(|text| text.rsplit('/').next()).map(String::from);
        self.outline.inclusions.push(name);
    }
}
