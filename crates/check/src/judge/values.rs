//! What is known of a term's value.

use super::modules::Module;
use super::{Judge, address};
use crate::outline::{Table, Term, TermId};
use crate::project::FileId;
use crate::skeleton;
use creole_bytecode::{Constant, Constraint, Proto, Tag, Tags};
use creole_heap::Value;
use creole_php_runtime::{PHP, class, names};
use creole_vm::{Code, Function, Type};
use std::rc::Rc;

#[derive(Clone, Default)]
pub enum Known {
    #[default]
    Nothing,
    Constant(Value),
    /// A value with one of the tags, or an instance of one of the classes or their heirs.
    Typed(Tags, Rc<[&'static Type]>),
    /// An instance of just this class.
    Instance(&'static Type),
    Class(&'static Type),
    ClassOrHeir(&'static Type),
    Super(&'static Type),
    Function(Callee),
    Module(Rc<Module>),
}

#[derive(Clone)]
pub struct Callee {
    pub function: Value,
    pub code: &'static Code,
    /// The declaration, which a library's method has apart from its code.
    pub declared: &'static Proto,
    /// Whether an instance or a class goes before the call's own arguments.
    pub is_bound: bool,
}

impl Callee {
    pub fn new(function: &Value, is_bound: bool) -> Option<Self> {
        let code = function.payload::<Function>()?.code;
        Some(Self { function: function.clone(), code, declared: code.proto, is_bound })
    }
}

impl Known {
    /// A function or a class of a library.
    pub fn of_library(value: &Value) -> Self {
        Type::from_value(value)
            .map(Self::Class)
            .or_else(|| Callee::new(value, false).map(Self::Function))
            .unwrap_or_default()
    }

    pub fn class(&self) -> Option<&'static Type> {
        if let Self::Class(class) = self { Some(class) } else { None }
    }

    fn tagged(tag: Tag) -> Self {
        Self::Typed(tag.into(), Rc::default())
    }
}

impl Judge<'_> {
    pub(super) fn evaluate(&mut self, file: FileId, term: TermId) -> Known {
        self.try_evaluate(file, self.outline(file).term(term)).unwrap_or_default()
    }

    fn try_evaluate(&mut self, file: FileId, term: &Term) -> Option<Known> {
        Some(match *term {
            Term::Unknown | Term::Decorated(..) | Term::Subscripted(_) => return None,
            Term::Constant(ref constant) => Known::Constant(literal(constant)?),
            Term::Tagged(tag) => Known::tagged(tag),
            Term::Joined(_) => Known::tagged(Tag::Str),
            Term::Declared(ref constraint, scope) => {
                let scope = scope.and_then(|scope| self.class((file, scope)));
                self.declared(file, constraint, scope)?
            }
            Term::Global(ref links, at) => self.resolve(file, links, at)?,
            Term::Member(ref access) => self.member(file, access)?,
            Term::Result(callee) => self.result(file, callee)?,
            Term::Function(index) => {
                let skeleton = skeleton::function(file.to_string(), &self.outline(file).unit.functions[index as usize]);
                let code = self.link(file, skeleton)?.code(self.cx, skeleton::FUNCTION, None).ok()?;
                Known::Function(Callee::new(&self.cx.function(code, Vec::new()), false)?)
            }
            Term::Class(class) => Known::Class(self.class((file, class))?),
            Term::Instance(class) => Known::Typed(Tags::NONE, [self.class((file, class))?].into()),
            Term::CalledClass(class) => Known::ClassOrHeir(self.class((file, class))?),
            Term::Super(class) => Known::Super(self.class((file, class))?),
            Term::Module(ref name, level) => self.import(file, name, level),
            Term::Passed { before, callee, position } => {
                let value = self.value(file, before);
                let callee = (!matches!(value, Known::Nothing)).then(|| self.callee(file, callee))??;
                (!callee.code.takes_reference(position + usize::from(callee.is_bound), None)).then_some(value)?
            }
            Term::Merged(one, other) => {
                (!matches!(self.value(file, one), Known::Nothing)).then(|| self.value(file, other))?
            }
            Term::TopLevel(ref name, value) => {
                (!self.project.has(Table::ChangedVariable, name)).then(|| self.value(file, value))?
            }
        })
    }

    fn result(&mut self, file: FileId, callee: TermId) -> Option<Known> {
        match self.value(file, callee) {
            Known::Class(class) => self.makes_plain_instances(class).then_some(Known::Instance(class)),
            Known::ClassOrHeir(class) => {
                self.makes_plain_instances(class).then(|| Known::Typed(Tags::NONE, [class].into()))
            }
            // Only the program's own functions count, since a library's results do not bind what overrides it.
            Known::Function(Callee { code, .. }) => {
                self.declared(self.file_of(code)?, code.proto.declaration.result.as_ref()?, code.scope)
            }
            _ => None,
        }
    }

    pub(super) fn file_of(&self, code: &Code) -> Option<FileId> {
        self.made.files.get(&address(code.linked?)).copied()
    }

    /// What a value is that has passed a declared type.
    pub(super) fn declared(
        &mut self,
        file: FileId,
        constraint: &Constraint,
        scope: Option<&'static Type>,
    ) -> Option<Known> {
        let (mut tags, mut classes) = (constraint.tags, Vec::new());
        for all in &constraint.classes {
            let [links] = &all[..] else { return None };
            classes.push(self.resolve(file, links, None)?.class().filter(|class| class.language == &PHP)?);
        }
        for keyword in &constraint.keywords {
            match *keyword {
                "true" | "false" => tags = tags | Tag::Bool.into(),
                "self" | "static" => classes.push(scope?),
                "parent" => classes.push(class::parent(scope?)?),
                "iterable" => classes.push(names::builtin_class(self.cx, "Traversable")),
                _ => return None,
            }
        }
        (!tags.has(Tag::Object)).then(|| Known::Typed(tags, classes.into()))
    }
}

/// A scalar constant. The worker's own way would keep every string for good.
pub fn literal(constant: &Constant) -> Option<Value> {
    Some(match constant {
        Constant::Null => Value::NULL,
        Constant::Bool(truth) => Value::bool(*truth),
        Constant::Int(int) => Value::int(*int),
        Constant::Float(bits) => Value::float(f64::from_bits(*bits)),
        Constant::Str(text) | Constant::Bytes(text) => creole_heap::Str::new(text).into(),
        _ => return None,
    })
}
