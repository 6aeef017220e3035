//! PHP's meta-object: what a class has, and who may see it.

use crate::{PHP, callable, names, throw};
use creole_bytecode::{ClassPlan, Constraint, Initial, MemberKind, MemberPlan, Modifiers, Proto};
use creole_heap::{Cell, HashMap, Locked, Object, Str, Value};
use creole_vm::{Accepts, Cx, Linked, Result, Type, Watch};
use std::cell::{OnceCell, RefCell};

pub use crate::instance::{blank_instance, new_std_class};
pub use crate::scope::class as current_scope;

pub type Ordered<T> = indexmap::IndexMap<Str, T, foldhash::fast::RandomState>;

/// A property, a static property, a constant or a case.
pub struct Property {
    pub name: Str,
    pub kind: MemberKind,
    pub modifiers: Modifiers,
    pub owner: &'static Type,
    /// The first ancestor that declares it, whose family may see it if it is protected.
    pub root: &'static Type,
    pub constraint: Option<&'static Constraint>,
    pub plan: &'static MemberPlan,
    pub unit: &'static Linked,
    pub storage: Storage,
    pub(crate) hooks: OnceCell<[Option<Method>; 2]>,
    pub(crate) accepts: Accepts,
    /// Set once a view may be tied to it, which breaks the watch.
    pub(crate) tied: (std::cell::Cell<bool>, Watch),
}

pub enum Storage {
    Slot(usize),
    /// Unset until its first use, in each environment if it is computed; with the number of evaluations that are running.
    Cell(Cell, std::cell::Cell<u8>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    Get,
    Set,
}

impl Hook {
    pub fn word(self) -> &'static str {
        if self == Self::Get { "get" } else { "set" }
    }
}

#[derive(Clone)]
pub struct Method {
    pub name: Str,
    pub function: &'static Value,
    pub modifiers: Modifiers,
    pub owner: &'static Type,
    /// The first ancestor that declares it.
    pub root: &'static Type,
    /// Its declaration in PHP, unless it is only written in Rust or another language.
    pub source: Option<(&'static Linked, &'static Proto)>,
}

/// The members, inherited ones included.
#[derive(Clone, Default)]
pub struct Members {
    /// The class's own first.
    pub properties: Ordered<&'static Property>,
    pub slots: Vec<&'static Property>,
    pub constants: Vec<&'static Property>,
    /// By name in lower case, the class's own first. Hooks and the runtime's own methods start with `$` and `.`.
    pub methods: Ordered<Method>,
    pub(crate) constants_by_name: HashMap<Str, &'static Property>,
}

pub struct Class {
    pub modifiers: Modifiers,
    pub parent: Option<&'static Type>,
    pub traits: Vec<&'static Type>,
    pub members: Locked<Members>,
    pub unit: &'static Linked,
    pub plan: &'static ClassPlan,
    /// What it declares or takes from traits.
    pub(crate) declared: Vec<crate::traits::Declared>,
    /// The checks against its ancestors that wait for other classes to be loaded.
    pub(crate) obligations: RefCell<Option<Vec<crate::variance::Obligation>>>,
}

pub fn modifiers(class: &Type) -> Modifiers {
    class.meta::<Class>().map_or(Modifiers::OPEN.when(class.language != &PHP), |meta| meta.modifiers)
}

pub fn members<'a>(cx: &'a Cx, class: &'a Type) -> Option<&'a Members> {
    class.meta::<Class>().map(|meta| meta.members.get(cx)).or_else(|| class.foreign_meta.get()?.downcast_ref())
}

pub fn parent(class: &Type) -> Option<&'static Type> {
    // The root of another language's classes is not a parent to PHP.
    let is_parent =
        |it: &&Type| !modifiers(it).has(Modifiers::INTERFACE) && (it.language == &PHP || !it.parents.is_empty());
    class.meta::<Class>().map_or_else(|| class.parents.iter().copied().find(is_parent), |meta| meta.parent)
}

pub fn interfaces(class: &Type) -> impl Iterator<Item = &'static Type> {
    class.ancestors()[1..].iter().copied().filter(|it| modifiers(it).has(Modifiers::INTERFACE))
}

/// The traits that a class uses. The library's are its own affair.
pub fn traits(class: &Type) -> &[&'static Type] {
    class.meta::<Class>().filter(|meta| !is_library(meta.unit)).map_or(&[], |meta| &meta.traits)
}

/// Whether a library declares it.
pub fn is_internal(class: &Type) -> bool {
    class.meta::<Class>().map_or(class.language == &PHP, |meta| is_library(meta.unit))
}

pub(crate) fn is_library(unit: &Linked) -> bool {
    unit.unit.functions[unit.unit.main as usize].flags.internal
}

/// `class`, `interface`, `trait` or `enum`.
pub fn is_abstract(class: &Type) -> bool {
    modifiers(class).has(Modifiers::ABSTRACT)
}

pub fn kind_word(modifiers: Modifiers) -> &'static str {
    let kinds = [(Modifiers::INTERFACE, "interface"), (Modifiers::TRAIT, "trait"), (Modifiers::ENUM, "enum")];
    kinds.into_iter().find(|(kind, _)| modifiers.has(*kind)).map_or("class", |(_, word)| word)
}

/// The name that PHP knows a class of any language by, as programs read it.
pub fn shown_name(class: &Type) -> Str {
    if class.language == &PHP && class.foreign_name.borrow().is_none() {
        class.name.clone()
    } else {
        names::restored(name(class))
    }
}

/// The same, as units and messages spell it.
pub fn name(class: &Type) -> String {
    let known = class.foreign_name.borrow().clone();
    known.unwrap_or_else(|| {
        if class.language == &PHP { names::as_in_unit(&class.name) } else { class.language.rules.public_name(class) }
    })
}

/// The name in messages, which leaves out what makes an anonymous class's unique.
pub fn short_name(class: &Type) -> String {
    if class.language == &PHP { names::as_in_unit(&class.name) } else { name(class) }
}

/// Whether a class is, extends or implements one of the library's.
pub fn derives_from(class: &Type, name: &str) -> bool {
    class.ancestors().iter().any(|ancestor| ancestor.name == name && ancestor.language == &PHP)
}

/// A method by its name in lower case.
pub fn method(cx: &Cx, class: &Type, key: &str) -> Option<Method> {
    method_named(cx, class, &key.into())
}

pub fn method_named(cx: &Cx, class: &Type, key: &Str) -> Option<Method> {
    members(cx, class)?.methods.get(key).cloned()
}

pub fn constant(cx: &Cx, class: &Type, name: &Str) -> Option<&'static Property> {
    members(cx, class)?.constants_by_name.get(name).copied()
}

/// Whether code in a scope may use a member with this visibility, which a class declares or was first to declare.
pub fn is_visible(modifiers: Modifiers, owner: &Type, scope: Option<&Type>) -> bool {
    match scope {
        _ if !modifiers.has(Modifiers::PRIVATE | Modifiers::PROTECTED) => true,
        Some(scope) if modifiers.has(Modifiers::PRIVATE) => scope == owner,
        Some(scope) => scope.is_subtype(owner) || owner.is_subtype(scope),
        None => false,
    }
}

/// 0 for public, 1 for protected and 2 for private.
pub(crate) fn privacy(modifiers: Modifiers) -> usize {
    if modifiers.has(Modifiers::PRIVATE) { 2 } else { modifiers.has(Modifiers::PROTECTED).into() }
}

pub fn visibility_word(modifiers: Modifiers) -> &'static str {
    ["public", "protected", "private"][privacy(modifiers)]
}

pub(crate) fn scope_words(scope: Option<&Type>) -> String {
    scope.map_or("global scope".into(), |scope| format!("scope {}", scope.name))
}

impl Method {
    pub fn is_visible(&self, scope: Option<&Type>) -> bool {
        is_visible(self.modifiers, if self.modifiers.has(Modifiers::PRIVATE) { self.owner } else { self.root }, scope)
    }

    /// The class that messages say it is of: the trait, for an abstract method that one asks for.
    pub(crate) fn declarer(&self) -> &'static Type {
        if modifiers(self.root).has(Modifiers::TRAIT) { self.root } else { self.owner }
    }

    /// Whether programs can find it among the methods. The library keeps its helpers and its hooks to itself.
    pub fn is_shown(&self) -> bool {
        let is_helper =
            self.modifiers.has(Modifiers::PRIVATE) && !["__construct", "__clone"].iter().any(|name| self.name == *name);
        self.is_listed()
            && !(is_internal(self.owner) && (is_helper || crate::restore::HOOKS.iter().any(|hook| self.name == *hook)))
    }

    /// Whether it is a method, and not a hook or the runtime's own.
    pub fn is_listed(&self) -> bool {
        !matches!(self.name.first(), Some(b'$' | b'.'))
    }
}

/// The value of a constant expression; unset if there is none.
pub fn evaluate(cx: &mut Cx, unit: &'static Linked, initial: &Initial, scope: Option<&'static Type>) -> Result<Value> {
    match initial {
        Initial::Constant(constant) => cx.constant(constant),
        Initial::Function(index) => {
            let code = unit.code(cx, *index, scope)?;
            let function = cx.function(code, Vec::new());
            callable::call(cx, &function, &[])
        }
        _ => Ok(Value::UNSET),
    }
}

impl Property {
    pub fn is_visible(&self, scope: Option<&Type>) -> bool {
        is_visible(self.modifiers, if self.modifiers.has(Modifiers::PRIVATE) { self.owner } else { self.root }, scope)
    }

    pub fn hook(&self, hook: Hook) -> Option<&Method> {
        self.hooks.get()?[hook as usize].as_ref()
    }

    /// Whether it is a library's, and has hooks but no value. No list of an object's properties has it.
    pub fn is_computed(&self) -> bool {
        self.modifiers.has(Modifiers::VIRTUAL) && is_internal(self.owner)
    }

    pub fn is_hooked(&self) -> bool {
        self.hooks.get().is_some()
    }

    /// Who may write it, as a visibility.
    pub fn set_visibility(&self) -> Modifiers {
        let has = |modifier| self.modifiers.has(modifier);
        let is_protected = has(Modifiers::PROTECTED_SET) || (has(Modifiers::READONLY) && !has(Modifiers::PUBLIC_SET));
        if has(Modifiers::PRIVATE_SET) { Modifiers::PRIVATE } else { Modifiers::PROTECTED.when(is_protected) }
    }

    /// `Class::$name`.
    pub fn label(&self) -> String {
        format!("{}::{}{}", self.owner.name, if self.kind == MemberKind::Attribute { "$" } else { "" }, self.name)
    }

    /// The declared value; unset for a property that starts without one.
    pub fn first_value(&self, cx: &mut Cx) -> Result<Value> {
        match evaluate(cx, self.unit, &self.plan.initial, Some(self.owner))? {
            value if !value.is_unset() => crate::types::for_initial(cx, self, value),
            _ if self.constraint.is_some() || self.modifiers.has(Modifiers::VIRTUAL) => Ok(Value::UNSET),
            _ => Ok(Value::NULL),
        }
    }

    pub(crate) fn is_being_computed(&self) -> bool {
        matches!(&self.storage, Storage::Cell(_, running) if running.get() > 0)
    }

    /// The cell of a static property, a constant or a case, with its first value if it has had none.
    pub fn cell(&'static self, cx: &mut Cx) -> Result<&'static Cell> {
        let Storage::Cell(cell, running) = &self.storage else { unreachable!("an instance's property has no cell") };
        if cell.get(cx).is_unset() {
            // An evaluation that the program itself starts weighs less, so a cycle is named by its second link.
            let (before, weight) = (running.get(), if crate::scope::is_in_constant(cx) { 2 } else { 1 });
            if before >= 2 {
                throw!(
                    cx,
                    "Error",
                    "Cannot declare self-referencing constant {}::{}",
                    crate::scope::as_written(cx, self.owner),
                    self.name
                );
            }
            running.set(before + weight);
            let value = self.first_value(cx);
            running.set(before);
            let mut value = value?;
            if !cell.get(cx).is_unset() {
                return Ok(cell);
            }
            if self.kind == MemberKind::Case {
                crate::enums::require_distinct(cx, self, &value)?;
                let case = Object::new(self.owner.shape);
                case.slots_mut(cx).iter_mut().zip([(&self.name).into(), value]).for_each(|(slot, value)| *slot = value);
                value = case.into();
            } else if !value.is_unset() && matches!(self.plan.initial, Initial::None | Initial::Constant(_)) {
                cx.keep_first_value(cell, &value);
            }
            cell.set(cx, value);
        }
        Ok(cell)
    }
}

/// `instanceof`, which also knows what another language's values count as.
pub fn is_instance(cx: &mut Cx, value: &Value, class: &'static Type) -> Result<bool> {
    Ok(match Type::of(value) {
        Some(own) if own.is_subtype(class) => true,
        _ if class.language != &PHP => cx.liaison().is_instance(cx, value, class)?,
        _ if callable::is_closure(value) => class.name == "Closure" && is_internal(class),
        own => own.is_some_and(|own| own.ruler != &PHP && cx.liaison().counts_as(cx, own, class)),
    })
}
