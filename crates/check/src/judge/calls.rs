//! Calls that must fail.

use super::members::Search;
use super::values::{Callee, Known};
use super::{Fault, Judge, complaint};
use crate::outline::{Call, Term, TermId};
use crate::project::FileId;
use creole_heap::{Cell, Str, Tag, Value};
use creole_php_runtime::{PHP, trace};
use creole_python_runtime::PYTHON;
use creole_vm::{Arguments, Function};

type Verdict = Option<(&'static str, String)>;

impl<'a> Judge<'a> {
    /// The search for the method that calling a term runs, if it runs one.
    fn method_search(&mut self, file: FileId, callee: TermId) -> Option<Search<'a>> {
        if let Term::Member(access) = self.outline(file).term(callee)
            && access.is_method
            && let Some(search) = self.search(file, access)
        {
            return Some(search);
        }
        match self.value(file, callee) {
            Known::Class(class) => self.makes_plain_instances(class).then(|| Search::new("__construct", class, true)),
            Known::ClassOrHeir(class) => {
                self.makes_plain_instances(class).then(|| Search::new("__construct", class, false))
            }
            Known::Instance(class) => Some(Search::new("__invoke", class, true)),
            _ => None,
        }
    }

    pub(super) fn callee(&mut self, file: FileId, callee: TermId) -> Option<Callee> {
        match self.value(file, callee) {
            Known::Function(callee) => Some(callee),
            _ => self.method_search(file, callee).and_then(|search| self.method_in(&search, search.class)?),
        }
    }

    pub(super) fn call_fault(&mut self, file: FileId, call: &Call) -> Option<Fault> {
        let fault = |(rule, message)| Fault { span: call.span, rule, message };
        let value = self.value(file, call.callee);
        if let Some(message) = value.class().and_then(|class| self.abstraction_complaint(class)) {
            return Some(fault(("abstract", message)));
        }
        let Some(callee) = self.callee(file, call.callee) else {
            let class = value.class().filter(|class| !call.arguments.is_empty() && self.takes_no_arguments(class))?;
            return Some(fault(("arity", format!("{}() takes no arguments", class.name))));
        };
        let verdict = self.verdict(file, call, &callee)?;
        let is_certain = self.method_search(file, call.callee).is_none_or(|search| {
            self.holds_for_heirs(&search, |this, other| {
                std::ptr::eq(other.code, callee.code) || this.verdict(file, call, other).is_some()
            })
        });
        is_certain.then(|| fault(verdict))
    }

    fn verdict(&mut self, file: FileId, call: &Call, callee: &Callee) -> Verdict {
        self.arity_verdict(call, callee).or_else(|| self.type_verdict(file, call, callee))
    }

    /// Has the VM bind stand-ins for the arguments. A reference will do for any parameter.
    fn arity_verdict(&mut self, call: &Call, callee: &Callee) -> Verdict {
        let stand_in = Value::cell(Tag::Ref, Cell::new(Value::NULL));
        let mut arguments = Arguments::new(callee.is_bound.then_some(&stand_in));
        for (name, _) in &call.arguments {
            match name {
                Some(name) => arguments.named.push((Str::new(name), stand_in.clone())),
                None => arguments.positional.push(stand_in.clone()),
            }
        }
        let from = if call.from_php { &PHP } else { &PYTHON };
        let raised = self.cx.bind(from, callee.function.payload::<Function>()?, arguments).err()?;
        Some(("arity", complaint(self.cx, raised).message))
    }

    fn type_verdict(&mut self, file: FileId, call: &Call, callee: &Callee) -> Verdict {
        let code = callee.code;
        let parameters = &callee.declared.declaration.parameters;
        // A method that is called through its class is given its receiver, which it does not declare.
        let hidden = usize::from(callee.declared.flags.implicit_receiver);
        call.arguments.iter().enumerate().find_map(|(position, (name, term))| {
            let index = match name {
                Some(name) => parameters.iter().position(|it| it.name.as_bytes() == name && !it.variadic)?,
                None => (position + usize::from(callee.is_bound)).checked_sub(hidden)?,
            };
            let parameter = parameters.get(index).or(parameters.last().filter(|last| last.variadic))?;
            let constraint = parameter.constraint.as_ref().filter(|_| call.from_php || !parameter.by_reference)?;
            let value = self.value(file, *term);
            let given = self.misfit(self.file_of(code).unwrap_or(file), code, constraint, &value, call.is_strict)?;
            let name = if parameter.variadic { String::new() } else { format!(" (${})", parameter.name) };
            let (function, wanted) = (trace::function_name(code), &constraint.spelling);
            Some((
                "type",
                format!("{function}(): Argument #{}{name} must be of type {wanted}, {given} given", index + 1),
            ))
        })
    }
}
