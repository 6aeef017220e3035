//! Reading and binding linked names.

use super::reader::{Reader, VERSION_PROBES};
use super::{Table, Term, TermId, UNKNOWN, UNSET, last_word};
use creole_bytecode::{Instruction, Link, aux};
use creole_php_compiler as php;
use creole_python_compiler as python;

impl Reader<'_> {
    pub fn global(&mut self, it: Instruction<'_>) -> TermId {
        let links = self.links(it.index(1));
        let after = Instruction::at(&self.proto.code, it.next()).map_or(0, |next| next.next());
        // The last of a box's three ways to read a name has every link.
        if it.has(aux::QUIET) && self.extension_at(after) == "compose.variable" {
            return UNSET;
        }
        let word = links.last().map_or("", |link| last_word(&link.name));
        self.has_probed |= VERSION_PROBES.contains(&word);
        let is_in_box = self.boxes.get(self.boxes.partition_point(|it| it.end <= self.span.start));
        let is_in_box = is_in_box.is_some_and(|it| it.start <= self.span.start);
        let is_variable = || !self.is_php && self.proto.locals.iter().any(|local| local == word);
        if is_in_box && !it.has(aux::QUIET) && !self.is_excused() && !is_variable() {
            self.outline.box_names.push((links.clone(), self.span));
        }
        if links.first().is_some_and(|link| link.space == php::CONSTANTS) && self.doubted.contains(word) {
            return UNKNOWN;
        }
        self.outline.add(Term::Global(links, self.context.is_eager.then_some(self.span.start)))
    }

    pub fn bind(&mut self, link: &Link, value: TermId) {
        if link.space == php::VARIABLES {
            self.outline.enter(Table::Variable, &link.name, UNKNOWN);
            self.outline.enter(Table::ChangedVariable, &link.name, UNKNOWN);
        } else if let Some((class, method)) = link.name.split_once("::") {
            if !matches!(self.outline.term(value), Term::Function(_)) {
                self.outline.enter(Table::AssignedAttribute, format!("{}.{method}", last_word(class)), UNKNOWN);
            }
        } else if link.space == python::GLOBALS {
            // An object that is made once is what it is, wherever that happens at the top level.
            let is_made = self.context.is_eager && matches!(self.outline.term(value), Term::Result(_));
            let value = if self.is_certain() || is_made { value } else { UNKNOWN };
            let binding = self.outline.globals.entry(link.name.clone());
            binding
                .and_modify(|binding| *binding = (UNKNOWN, 0))
                .or_insert((value, if value == UNKNOWN { 0 } else { self.span.end }));
        }
    }
}
