//! What linked names stand for, and those in boxes that stand for nothing.

use super::values::Known;
use super::{Fault, Judge};
use crate::outline::{Table, UNKNOWN, last_word};
use crate::project::FileId;
use creole::Language;
use creole_bytecode::{Link, Span};
use creole_compose::names::{EXACT_CLASSES, EXACT_FUNCTIONS, PREFIX, PYTHON_NAMES};
use creole_php_runtime::names::{self as php, CLASSES, CONSTANTS, FUNCTIONS, VARIABLES};
use creole_python_compiler::{BUILTINS, GLOBALS};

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
            VARIABLES => {
                (self.project.has(Table::Variable, name) || GIVEN_VARIABLES.contains(&&**name)).then_some(Known::Nothing)
            }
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
        let (owner, entry) = match (&own.take(2).collect::<Vec<_>>()[..], &all.clone().take(2).collect::<Vec<_>>()[..]) {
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
            let words = broken.flat_map(|file| file.source.given.split(|it| it.is_ascii() && !it.is_ascii_alphanumeric() && *it != b'_'));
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

    pub(super) fn name_fault(&mut self, file: FileId, links: &[Link], span: Span) -> Option<Fault> {
        let (outline, last) = (self.outline(file), links.last()?);
        let name = last_word(&last.name);
        // A name that was imported, or has a namespace, may be one of a package that is out of sight.
        let has_space = |space| links.iter().any(|link| link.space == space && link.name == name);
        let message = match () {
            () if has_space(CLASSES) && last.space == BUILTINS => format!("Class \"{name}\" not found"),
            () if has_space(FUNCTIONS) && last.space == BUILTINS => format!("Call to undefined function {name}()"),
            () if has_space(EXACT_FUNCTIONS) => format!("name '{name}' is not defined"),
            () if has_space(CONSTANTS) && links.iter().all(|it| it.space == CONSTANTS) => format!("Undefined constant \"{name}\""),
            () if links.len() == 1 && has_space(GLOBALS) => format!("Undefined variable ${name}"),
            () => return None,
        };
        if name.starts_with("__") || self.resolve(file, links, None).is_some() {
            return None;
        }
        let is_in_sight = |included: &Option<String>| included.as_ref().is_some_and(|it| self.project.file_names.contains(it));
        let is_probed = outline.probed.iter().any(|probed| last_word(probed).eq_ignore_ascii_case(name));
        (outline.inclusions.iter().all(is_in_sight) && !is_probed).then_some(Fault { span, rule: "name", message })
    }
}
