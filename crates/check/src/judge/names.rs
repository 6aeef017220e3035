//! What linked names stand for, and those in boxes that stand for nothing.

use super::values::Known;
use super::{Fault, Judge};
use crate::outline::{ANY_VARIABLE, Table, Term, UNKNOWN, last_word};
use crate::project::FileId;
use creole::Language;
use creole_bytecode::{Link, Span};
use creole_compose::names::{EXACT_CLASSES, EXACT_FUNCTIONS, PREFIX, PYTHON_NAMES};
use creole_heap::HashSet;
use creole_php_runtime::names::{self as php, CLASSES, CONSTANTS, FUNCTIONS, VARIABLES};
use creole_python_compiler::{BUILTINS, GLOBALS};
use std::sync::Arc;

/// The names that Python's runtime binds only once something asks, and those that PHP binds for every program.
const SITE_NAMES: [&str; 6] = ["exit", "quit", "copyright", "credits", "license", "help"];
const GIVEN_VARIABLES: [&str; 11] =
    ["argv", "argc", "GLOBALS", "_GET", "_POST", "_COOKIE", "_FILES", "_REQUEST", "_SERVER", "_ENV", "_SESSION"];

impl Judge<'_> {
    /// The first candidate that may be bound. `at` is where the file reads it, if it does so as it loads.
    pub(super) fn resolve(&mut self, file: FileId, links: &[Link], at: Option<u32>) -> Option<Known> {
        links.iter().find_map(|Link { space, name }| match *space {
            FUNCTIONS => self.php_name(file, Table::Function, name, false),
            CLASSES => self.php_name(file, Table::Class, name, false),
            CONSTANTS => self.php_name(file, Table::Constant, name, false),
            EXACT_FUNCTIONS => self.php_name(file, Table::Function, name, true),
            EXACT_CLASSES => self.php_name(file, Table::Class, name, true),
            VARIABLES => (self.project.has(Table::Variable, name) || GIVEN_VARIABLES.contains(&&**name))
                .then_some(Known::Nothing),
            GLOBALS => self.python_global(file, name, at),
            BUILTINS => self.python_builtin(name),
            PYTHON_NAMES => Some(match name.strip_prefix(PREFIX)?.rsplit_once('\\') {
                Some((module, member)) => match self.import(file, &module.replace('\\', "."), 0) {
                    Known::Module(module) => self.module_member(file, &module, member).unwrap_or_default(),
                    _ => Known::Nothing,
                },
                None => self.python_builtin(last_word(name))?,
            }),
            _ => None,
        })
    }

    /// A file's own declaration is the one that its code sees, since a second would be fatal.
    pub(super) fn php_name(&mut self, file: FileId, table: Table, name: &str, is_exact: bool) -> Option<Known> {
        let is_spelled = |own: &str| !is_exact || last_word(own) == last_word(name);
        let all = self.project.entries(table, name);
        let built_in = match table {
            Table::Constant => php::is_constant(self.cx, &name.into()).then_some(Known::Nothing),
            _ => {
                let space = if table == Table::Class { CLASSES } else { FUNCTIONS };
                php::declared(self.cx, space, &name.into()).as_ref().map(Known::of_library)
            }
        };
        if let Some(known) = built_in {
            let is_polyfilled = all.clone().any(|(_, entry)| entry.number != UNKNOWN);
            let is_spelled = match &known {
                Known::Class(class) => is_spelled(&class.name.lossy()),
                Known::Function(callee) => is_spelled(&callee.code.proto.name),
                _ => true,
            };
            return is_spelled.then(|| if is_polyfilled { Known::Nothing } else { known });
        }
        let own = all.clone().filter(|(owner, entry)| *owner == file && entry.number != UNKNOWN);
        let (owner, entry) = match (&own.take(2).collect::<Vec<_>>()[..], &all.clone().take(2).collect::<Vec<_>>()[..])
        {
            (_, []) => return self.is_stray_word(last_word(name)).then_some(Known::Nothing),
            ([only], _) | (_, [only]) => *only,
            _ => return Some(Known::Nothing),
        };
        is_spelled(&entry.name).then(|| self.value(owner, entry.number))
    }

    /// Whether a file that does not compile may be the one to declare a name.
    fn is_stray_word(&mut self, word: &str) -> bool {
        let words = self.memory.stray_words.get_or_insert_with(|| {
            let broken = self.project.files().filter(|file| file.error.is_some());
            let words = broken.flat_map(|file| {
                file.source.given.split(|it| it.is_ascii() && !it.is_ascii_alphanumeric() && *it != b'_')
            });
            words.map(<[u8]>::to_ascii_lowercase).collect()
        });
        !words.is_empty() && words.contains(&word.as_bytes().to_ascii_lowercase())
    }

    pub(super) fn python_global(&mut self, file: FileId, name: &str, at: Option<u32>) -> Option<Known> {
        let (outline, is_python) = (self.outline(file), self.project.file(file).source.language == Language::Python);
        // The boxes of a PHP file may be hoisted.
        let is_bound = |&&(_, from): &&(_, u32)| !is_python || at.is_none_or(|at| at >= from);
        match outline.globals.get(name).filter(is_bound) {
            _ if outline.has_hidden_globals => Some(Known::Nothing),
            Some(_) if self.project.has(Table::AssignedAttribute, name) => Some(Known::Nothing),
            Some(&(term, _)) => Some(self.value(file, term)),
            None => outline.has_starred_import.then_some(Known::Nothing),
        }
    }

    fn python_builtin(&mut self, name: &str) -> Option<Known> {
        let value = creole_python_runtime::builtins::cell(self.cx, &name.into()).get(self.cx).if_set().cloned();
        if self.project.has(Table::AssignedAttribute, &format!("builtins.{name}")) || SITE_NAMES.contains(&name) {
            return Some(Known::Nothing);
        }
        value.as_ref().map(Known::of_library)
    }

    /// Whether a file may get names from out of sight: from a renderer, from what it includes, or from a host whose
    /// functions it calls.
    fn has_unseen_company(&mut self, file: FileId) -> bool {
        let (outline, names) = (self.outline(file), &self.project.file_names);
        let declares = outline.entries.iter().any(|entry| matches!(entry.table, Table::Function | Table::Class));
        let may_be_template = !declares && self.project.file(file).source.language == Language::Php;
        (may_be_template && self.project.has(Table::Variable, ANY_VARIABLE))
            || outline.inclusions.iter().any(|included| included.as_ref().is_none_or(|it| !names.contains(it)))
            || outline.calls.iter().any(|call| match outline.term(call.callee) {
                Term::Global(links, _) if links.iter().all(|link| link.space == FUNCTIONS) => {
                    self.resolve(file, links, None).is_none()
                }
                _ => false,
            })
    }

    pub(super) fn name_faults(&mut self, file: FileId) -> Vec<Fault> {
        let outline = self.outline(file);
        if outline.box_names.is_empty() || self.has_unseen_company(file) {
            return Vec::new();
        }
        let probed: HashSet<_> = outline.probed.iter().map(|name| last_word(name).to_ascii_lowercase()).collect();
        let fault = |(links, span): &(Arc<[Link]>, Span)| {
            let name = last_word(&links.last()?.name);
            if name.starts_with("__")
                || self.resolve(file, links, None).is_some()
                || probed.contains(&name.to_ascii_lowercase())
            {
                return None;
            }
            Some(Fault { span: *span, rule: "name", message: undefined(links, name)? })
        };
        outline.box_names.iter().filter_map(fault).collect()
    }
}

/// What running says of a name, unless it has a namespace and so may be one of a package that is out of sight.
fn undefined(links: &[Link], name: &str) -> Option<String> {
    let has = |space| links.iter().any(|link| link.space == space && link.name == name);
    Some(match links.last()?.space {
        BUILTINS if has(CLASSES) => format!("Class \"{name}\" not found"),
        BUILTINS if has(FUNCTIONS) => format!("Call to undefined function {name}()"),
        _ if has(EXACT_FUNCTIONS) => format!("name '{name}' is not defined"),
        CONSTANTS if has(CONSTANTS) => format!("Undefined constant \"{name}\""),
        GLOBALS if links.len() == 1 => format!("Undefined variable ${name}"),
        _ => return None,
    })
}
