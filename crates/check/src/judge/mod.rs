//! Judging outlines together, on a worker.

mod calls;
mod members;
mod modules;
mod names;
mod php_classes;
mod python_classes;
mod types;
mod values;

use crate::outline::{Outline, TermId};
use crate::project::{FileId, Project};
use creole_bytecode::{Span, Unit};
use creole_heap::{Dict, HashMap, HashSet};
use creole_php_runtime as php;
use creole_python_runtime as python;
use creole_vm::{Cx, Linked, Raised, Type};
use std::rc::Rc;
use values::Known;

/// A value that rests on a longer chain of others is unknown, which bounds the stack.
const MAX_DEPTH: usize = 2000;

/// A file, and the number of a class in its outline.
type ClassId = (FileId, u32);
type Composed = Result<&'static Type, Complaint>;

#[derive(PartialEq)]
pub struct Fault {
    pub span: Span,
    pub rule: &'static str,
    pub message: String,
}

/// What the runtime has raised. The place is in a skeleton.
#[derive(Clone, Default, PartialEq)]
pub struct Complaint {
    pub message: String,
    path: String,
    line: u32,
}

/// What holds until any file changes.
#[derive(Default)]
pub struct Memory {
    terms: HashMap<FileId, Vec<Option<Known>>>,
    /// `None` for a class that rests on something unknown or faulty.
    classes: HashMap<ClassId, Option<Composed>>,
    objections: HashMap<ClassId, Rc<[Complaint]>>,
    ids: HashMap<usize, ClassId>,
    heirs: HashMap<usize, Rc<[ClassId]>>,
    modules: HashMap<(FileId, String), Known>,
    /// Every word of the files that do not compile, in lower case.
    stray_words: Option<HashSet<Vec<u8>>>,
}

/// What the worker has made, and will never free. The same request gets the same thing again.
#[derive(Default)]
pub struct Made {
    units: HashMap<Vec<u8>, &'static Linked>,
    /// By the address of a unit.
    files: HashMap<usize, FileId>,
    wildcard: Option<&'static Linked>,
    refusals: HashMap<Vec<usize>, Complaint>,
    python_classes: HashMap<Rc<python_classes::Recipe>, Composed>,
    recipes: HashMap<usize, Rc<python_classes::Recipe>>,
    library_modules: Option<HashSet<&'static str>>,
}

pub struct Judge<'a> {
    pub cx: &'a mut Cx,
    pub project: &'a Project,
    pub memory: &'a mut Memory,
    pub made: &'a mut Made,
    pub depth: usize,
}

pub fn prepare(cx: &mut Cx) {
    cx.begin_environment(&php::PHP);
    let settings = php::settings::of(cx);
    (settings.display_errors, settings.fatal_error_backtraces) = (php::settings::Display::Nowhere, false);
    // Creole's own codecs decode sources. No other module can be found.
    cx.state::<python::State>().path.push(cx, python::import::LIBRARY);
}

/// Takes an exception or a fatal error of either language.
pub fn complaint(cx: &mut Cx, raised: Raised) -> Complaint {
    let Ok(exception) = cx.catch(raised) else {
        cx.take_exit_status();
        let report = php::session(cx).last_error.take();
        return report
            .map(|it| Complaint { message: it.message.to_string(), path: it.file, line: it.line })
            .unwrap_or_default();
    };
    let message = match exception.as_object().and_then(|object| object.native()) {
        Some(thrown) => php::exception::details(cx, &thrown).map(|details| details.message.to_string()),
        None => Ok(String::new()),
    };
    Complaint { message: message.unwrap_or_else(|raised| complaint(cx, raised).message), ..Complaint::default() }
}

fn address<T>(thing: &T) -> usize {
    std::ptr::from_ref(thing).addr()
}

impl<'a> Judge<'a> {
    fn outline(&self, file: FileId) -> &'a Outline {
        &self.project.file(file).outline
    }

    fn link(&mut self, file: FileId, skeleton: Unit) -> Option<&'static Linked> {
        let key = skeleton.encode();
        if let Some(known) = self.made.units.get(&key) {
            return Some(known);
        }
        let linked = self.cx.link(skeleton.into(), Dict::new()).ok()?;
        self.made.units.insert(key, linked);
        self.made.files.insert(address(linked), file);
        Some(linked)
    }

    fn deeper<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { T::default() } else { work(self) };
        self.depth -= 1;
        result
    }

    /// The value of a term. One that rests on itself is unknown.
    fn value(&mut self, file: FileId, term: TermId) -> Known {
        let count = self.outline(file).terms.len();
        let slot = &mut self.memory.terms.entry(file).or_insert_with(|| vec![None; count])[term as usize];
        if let Some(known) = slot {
            return known.clone();
        }
        *slot = Some(Known::Nothing);
        let value = self.deeper(|this| this.evaluate(file, term));
        self.memory.terms.entry(file).or_default()[term as usize] = Some(value.clone());
        value
    }

    fn composed(&mut self, id: ClassId) -> Option<Composed> {
        if let Some(known) = self.memory.classes.get(&id) {
            return known.clone();
        }
        self.memory.classes.insert(id, None);
        let composed = self.deeper(|this| match &this.outline(id.0).classes[id.1 as usize].python {
            Some(class) => this.compose_python(id, class),
            None => this.compose_php(id),
        });
        self.memory.ids.extend(composed.iter().flatten().map(|&class| (address(class), id)));
        self.memory.classes.insert(id, composed.clone());
        composed
    }

    /// A class that others can rest on.
    fn class(&mut self, id: ClassId) -> Option<&'static Type> {
        let is_altered = self.outline(id.0).classes[id.1 as usize].python.as_ref().is_some_and(|it| it.is_altered);
        self.composed(id)?.ok().filter(|_| !is_altered)
    }

    pub fn faults(mut self, file: FileId) -> Vec<Fault> {
        if let Some(error) = &self.project.file(file).error {
            return vec![Fault { span: error.span, rule: "syntax", message: error.message.clone() }];
        }
        let (outline, mut faults) = (self.outline(file), Vec::new());
        for (index, class) in (0..).zip(&outline.classes).filter(|(_, class)| class.is_judged) {
            match &class.python {
                Some(class) => faults.extend(self.python_class_fault((file, index), class)),
                None => faults.extend(self.php_class_faults((file, index))),
            }
        }
        faults.extend(outline.calls.iter().filter_map(|call| self.call_fault(file, call)));
        faults.extend(self.name_faults(file));
        faults
    }
}

/// The rule that a complaint about a class comes under, by a phrase of its message.
fn rule_of(message: &str) -> &'static str {
    const RULES: [(&str, &[&str]); 4] = [
        (
            "override",
            &["Declaration of ", "ype of ", "ccess level ", "Cannot make ", "Cannot redeclare ", "\\Override]"],
        ),
        ("final", &["extend final ", "override final ", "acceptable base type", "extend enum ", "extend PHP enum "]),
        ("abstract", &[" abstract method"]),
        ("trait", &["Trait ", " trait", "An alias", "A precedence rule", "insteadof", "in the composition of"]),
    ];
    RULES
        .iter()
        .find(|(_, phrases)| phrases.iter().any(|it| message.contains(it)))
        .map_or("inheritance", |(rule, _)| rule)
}
