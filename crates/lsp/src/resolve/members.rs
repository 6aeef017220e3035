//! The members of classes, across the two languages.

use super::{Resolver, Target, Value, nonempty, targets};
use crate::outline::{Access, Definition, Kind, Language, Names, Scope, Term};
use crate::workspace::{File, Symbol};
use creole_php_runtime::foreign_classes::SPECIAL_NAMES;
use std::rc::Rc;

/// Whether a way of asking can give a member. Only PHP keeps methods, properties and constants apart.
pub fn fits(member: &Definition, access: Access) -> bool {
    match (access, member.kind) {
        (_, Kind::Import) | (Access::Submodule, _) => false,
        _ if member.language == Language::Python => true,
        (Access::Attribute, _) => true,
        (Access::Method | Access::StaticMethod, kind) => kind == Kind::Method,
        (Access::Property | Access::StaticProperty, kind) => kind == Kind::Property,
        (Access::Constant, kind) => matches!(kind, Kind::Constant | Kind::Case),
    }
}

/// The other spelling of a special method, or a keyword without the `_` that Python needs after it.
fn other_spelling(name: &str) -> Option<&str> {
    let other = |&(python, php)| (name == python).then_some(php).or((name == php).then_some(python));
    SPECIAL_NAMES.iter().find_map(other).or_else(|| name.strip_suffix('_'))
}

impl Symbol {
    pub fn members(&self) -> Option<&Scope> {
        self.body.map(|body| self.file.outline.scope(body))
    }
}

impl Resolver<'_> {
    /// A class and its ancestors, in the order in which they are searched.
    fn lineage(&self, class: &Symbol) -> Vec<Symbol> {
        let bases = || class.values.iter().flat_map(|&base| self.evaluate(&class.file, base));
        let ancestors = |base| if let Value::Class(base) = base { self.lineage(&base) } else { Vec::new() };
        let ancestors = self.follow(class, || bases().flat_map(ancestors).collect());
        // An ancestor that several share comes after them all.
        let is_last = |&(index, ancestor): &(usize, &Symbol)| !ancestors[index + 1..].contains(ancestor);
        std::iter::once(class).chain(ancestors.iter().enumerate().filter(is_last).map(|(_, it)| it)).cloned().collect()
    }

    /// The classes whose members a value has.
    pub fn classes_of(&self, value: &Value) -> Vec<Symbol> {
        match value {
            Value::Instance(class) | Value::Class(class) => self.lineage(class),
            Value::Parent(class) => {
                self.lineage(class).into_iter().skip(1).skip_while(|it| it.kind == Kind::Trait).collect()
            }
            _ => Vec::new(),
        }
    }

    fn class_member(&self, classes: &[Symbol], name: &str, access: Access) -> Vec<Target> {
        let among = |class: &Symbol, names: &Names, name: &str| {
            let is_method = matches!(access, Access::Method | Access::StaticMethod) && class.language == Language::Php;
            let in_any_case = || names.iter().find(|(own, _)| is_method && own.eq_ignore_ascii_case(name));
            let ids = names.get(name).or_else(|| Some(in_any_case()?.1))?.iter().copied();
            nonempty(self.bound(&class.file, ids.filter(|&id| fits(class.file.outline.definition(id), access))))
        };
        let spellings = || std::iter::once(name).chain(other_spelling(name));
        let declared = |class: &Symbol| spellings().find_map(|name| among(class, &class.members()?.names, name));
        let assigned = |class: &Symbol| among(class, &class.members()?.fallbacks, name);
        classes.iter().find_map(declared).or_else(|| classes.iter().rev().find_map(assigned)).unwrap_or_default()
    }

    pub(super) fn member(&self, asker: &Rc<File>, value: &Value, name: &str, access: Access) -> Vec<Target> {
        match value {
            Value::Module(package) => {
                let submodule = (access == Access::Submodule).then(|| self.submodule(package, name));
                submodule.flatten().unwrap_or_else(|| self.module_member(asker, package, name))
            }
            Value::Namespace(namespace) => self.namespace_member(asker, namespace, name),
            _ => self.class_member(&self.classes_of(value), name, access),
        }
    }

    /// The parameters of what a term calls.
    pub fn parameters(&self, file: &Rc<File>, callee: Term) -> Vec<Symbol> {
        let functions = self.evaluate(file, callee).into_iter().flat_map(|value| match value {
            Value::Function(function) => targets([function]),
            Value::Class(_) => self.member(file, &value, "__init__", Access::Attribute),
            _ => Vec::new(),
        });
        let parameters = |function: Symbol| {
            let first_bindings =
                function.members().into_iter().flat_map(|it| it.names.values().flat_map(|it| it.first()));
            first_bindings.map(|&id| Symbol::new(&function.file, id)).filter(|it| it.kind == Kind::Parameter).collect()
        };
        functions.flat_map(|it| if let Target::Symbol(it) = it { parameters(it) } else { Vec::new() }).collect()
    }
}
