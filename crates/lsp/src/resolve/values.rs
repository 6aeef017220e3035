//! What an expression may be, as far as types, doc comments and assignments tell.

use super::{Resolver, Target, nonempty};
use crate::outline::{FILE_SCOPE, Id, Kind, LITERAL_CLASSES, Role, Space, Term};
use crate::workspace::{File, Symbol};
use std::path::PathBuf;
use std::rc::Rc;

/// How many of a variable's assignments are tried, the nearest first.
const MAX_TRIED: usize = 6;
const MAX_VALUES: usize = 8;

#[derive(Clone, PartialEq)]
pub enum Value {
    Instance(Symbol),
    Class(Symbol),
    /// `parent` or `super()`, in this class.
    Parent(Symbol),
    Function(Symbol),
    Module(PathBuf),
    Namespace(String),
    Many(Box<Value>),
    /// The object that a method was called on.
    Receiver,
    Callable,
    Plain,
}

impl Value {
    pub fn is_callable(&self) -> bool {
        match self {
            Self::Instance(class) => class.members().is_some_and(|members| {
                class.name() == "Closure" || ["__invoke", "__call__"].iter().any(|&it| members.names.contains_key(it))
            }),
            other => matches!(other, Self::Class(_) | Self::Function(_) | Self::Callable),
        }
    }

    pub fn has_members(&self) -> bool {
        matches!(self, Self::Instance(_) | Self::Class(_) | Self::Parent(_) | Self::Module(_) | Self::Namespace(_))
    }
}

fn distinct(values: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut kept = Vec::new();
    for value in values {
        if kept.len() < MAX_VALUES && !kept.contains(&value) {
            kept.push(value);
        }
    }
    kept
}

impl Resolver<'_> {
    /// What a term means, if it is a mention.
    pub(super) fn named(&self, file: &Rc<File>, term: Term) -> Vec<Target> {
        if let Term::Named(id) = term { self.resolve(file, file.outline.mention(id)) } else { Vec::new() }
    }

    fn given(&self, symbol: &Symbol) -> Vec<Value> {
        self.follow(symbol, || symbol.values.iter().flat_map(|&term| self.evaluate(&symbol.file, term)).collect())
    }

    fn hinted(&self, file: &Rc<File>, scope: Id, name: &str) -> Vec<Value> {
        let hints = file.outline.scope(scope).hints.get(name).into_iter().flatten();
        hints.flat_map(|&term| self.evaluate(file, term)).collect()
    }

    /// What a variable holds at an offset in its file: the value of the last assignment that tells, or else of any.
    fn held(&self, variable: &Symbol, offset: u32) -> Vec<Value> {
        let (file, name) = (&variable.file, variable.name());
        let scope = file.outline.scope(variable.scope);
        let [bound, others] = [&scope.names, &scope.fallbacks].map(|it| it.get(name).map_or(&[][..], Vec::as_slice));
        let (earlier, later) =
            bound.split_at(bound.partition_point(|&id| file.outline.definition(id).whole.end <= offset));
        // Looking both ways from each assignment in turn would visit them all.
        let later = if self.followed.borrow().is_empty() { later } else { &[] };
        let tried = earlier.iter().rev().take(MAX_TRIED).chain(bound.first()).chain(later.iter().take(MAX_TRIED));
        let bindings = tried.chain(others.iter().take(MAX_TRIED)).map(|&id| Symbol::new(file, id));
        let mut told =
            bindings.filter(|it| it.kind != Kind::Method).filter_map(|binding| nonempty(self.given(&binding)));
        [told.next().unwrap_or_default(), self.hinted(file, variable.scope, name)].concat()
    }

    /// What a target holds, as it is seen from an offset in a file.
    pub fn values_of(&self, file: &Rc<File>, target: &Target, offset: u32) -> Vec<Value> {
        let held = |it: &Symbol| self.held(it, if Rc::ptr_eq(&it.file, file) { offset } else { u32::MAX });
        distinct(match target {
            Target::Symbol(symbol) => match symbol.kind {
                Kind::Function | Kind::Method => vec![Value::Function(symbol.clone())],
                Kind::Class | Kind::Interface | Kind::Trait | Kind::Enum => vec![Value::Class(symbol.clone())],
                Kind::Variable | Kind::Parameter | Kind::Property => held(symbol),
                Kind::Constant | Kind::Case => self.given(symbol),
                Kind::Import => Vec::new(),
            },
            Target::Global(name) => {
                let bindings = self.symbols(file, target);
                let told = bindings.iter().take(MAX_TRIED).find_map(|binding| nonempty(held(binding)));
                [told.unwrap_or_default(), self.hinted(file, FILE_SCOPE, name)].concat()
            }
            Target::This(class) => vec![Value::Instance(class.clone())],
            Target::Module(module) => vec![Value::Module(module.clone())],
            Target::Namespace(namespace) => vec![Value::Namespace(namespace.clone())],
        })
    }

    fn mentioned(&self, file: &Rc<File>, id: Id) -> Vec<Value> {
        let mention = file.outline.mention(id);
        let is_variable = mention.role == Role::Php(Space::Variable);
        let hinted =
            is_variable.then(|| self.hinted(file, mention.scope, &file.text.slice(mention.span).replace('$', "")));
        let targets = self.resolve(file, mention);
        let values = targets.iter().take(MAX_VALUES).flat_map(|it| self.values_of(file, it, mention.span.start));
        values.chain(hinted.into_iter().flatten()).collect()
    }

    /// A value that was cut short is kept only if no other question could find more.
    fn remembered(&self, file: &Rc<File>, term: Term, find: impl FnOnce() -> Vec<Value>) -> Vec<Value> {
        let (key, cuts) = ((Rc::as_ptr(file), term), self.cuts.get());
        let known = self.values.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let values = distinct(find());
            if self.cuts.get() == cuts || self.followed.borrow().is_empty() {
                self.values.borrow_mut().insert(key, values.clone());
            }
            values
        })
    }

    fn result(&self, file: &Rc<File>, callee: Term) -> Vec<Value> {
        let receivers = || match callee {
            Term::Named(id) if let Role::Member(Some(receiver), _) = file.outline.mention(id).role => {
                self.evaluate(file, receiver)
            }
            _ => Vec::new(),
        };
        let instance = |value| match value {
            Value::Class(class) | Value::Parent(class) => Value::Instance(class),
            other => other,
        };
        let results = self.evaluate(file, callee).into_iter().flat_map(|callee| match callee {
            Value::Function(function) => self.given(&function),
            Value::Class(_) => vec![instance(callee)],
            Value::Parent(_) => self.classes_of(&callee).into_iter().take(1).map(Value::Instance).collect(),
            _ => Vec::new(),
        });
        results.flat_map(|it| if it == Value::Receiver { receivers() } else { vec![it] }).map(instance).collect()
    }

    pub fn evaluate(&self, file: &Rc<File>, term: Term) -> Vec<Value> {
        let inner = |id: Id| file.outline.terms[id as usize];
        let class = |body: Id| file.outline.scope(body).owner.map(|id| Symbol::new(file, id)).into_iter();
        self.step(|| match term {
            Term::Named(id) => self.remembered(file, term, || self.mentioned(file, id)),
            Term::Called(id) => self.remembered(file, term, || self.result(file, inner(id))),
            Term::Many(id) => self.evaluate(file, inner(id)).into_iter().map(|it| Value::Many(it.into())).collect(),
            Term::Element(id) => {
                let element = |value| if let Value::Many(element) = value { Some(*element) } else { None };
                self.evaluate(file, inner(id)).into_iter().filter_map(element).collect()
            }
            Term::Instance(body) => class(body).map(Value::Instance).collect(),
            Term::Class(body) => class(body).map(Value::Class).collect(),
            Term::Parent(body) => class(body).map(Value::Parent).collect(),
            Term::Literal(index) => {
                let instance =
                    |class| if let Target::Symbol(class) = class { Value::Instance(class) } else { Value::Plain };
                self.python_builtin(LITERAL_CLASSES[usize::from(index)]).into_iter().map(instance).collect()
            }
            Term::Receiver => vec![Value::Receiver],
            Term::Callable => vec![Value::Callable],
            Term::Plain => vec![Value::Plain],
        })
    }
}
