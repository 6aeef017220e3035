//! PHP's meta-object, and making instances.

use crate::{PHP, callable, errors, names, throw};
use creole_bytecode::{Constraint, Initial, MemberKind, Modifiers};
use creole_heap::{Cell, HashMap, Locked, Object, Str, Value};
use creole_vm::{Accepts, Constructor, Cx, Linked, Result, Thrown, Type};

/// A property, a static property, a constant or a case.
pub struct Property {
    pub name: Str,
    pub kind: MemberKind,
    pub modifiers: Modifiers,
    pub owner: &'static Type,
    pub constraint: Option<&'static Constraint>,
    pub(crate) accepts: Accepts,
    pub(crate) unit: &'static Linked,
    pub(crate) initial: &'static Initial,
    pub(crate) storage: Storage,
}

pub(crate) enum Storage {
    Slot(usize),
    /// Unset until its first use in each environment. The flag is set while its value is computed.
    Cell(Cell, std::cell::Cell<bool>),
}

#[derive(Clone)]
pub struct Method {
    pub name: Str,
    pub function: Value,
    pub modifiers: Modifiers,
    pub owner: &'static Type,
}

/// The members, inherited ones included.
#[derive(Clone, Default)]
pub struct Members {
    pub properties: HashMap<Str, &'static Property>,
    pub slots: Vec<&'static Property>,
    /// In the order of their declaration.
    pub constants: Vec<&'static Property>,
    /// By name in lower case.
    pub methods: HashMap<Str, Method>,
}

pub struct Class {
    pub modifiers: Modifiers,
    pub parent: Option<&'static Type>,
    pub traits: Vec<&'static Type>,
    pub members: Locked<Members>,
    /// Where it is declared.
    pub(crate) source: (&'static Linked, usize),
}

pub fn modifiers(class: &Type) -> Modifiers {
    class.meta::<Class>().map_or(Modifiers::OPEN, |meta| meta.modifiers)
}

pub fn parent(class: &Type) -> Option<&'static Type> {
    class.meta::<Class>().map_or_else(|| class.parents.first().copied(), |meta| meta.parent)
}

/// The name that PHP knows a class of any language by.
pub fn name(class: &Type) -> String {
    let known = class.foreign_name.borrow().clone();
    known.unwrap_or_else(|| {
        if class.language == &PHP { class.name.to_string() } else { class.language.rules.public_name(class) }
    })
}

/// Whether a class is, extends or implements one of the library's.
pub fn derives_from(class: &Type, name: &str) -> bool {
    class.ancestors().iter().any(|ancestor| ancestor.name == name && ancestor.language == &PHP)
}

/// A method by its name in lower case.
pub fn method(cx: &Cx, class: &Type, key: &str) -> Option<Method> {
    method_named(cx, class, &key.into())
}

pub(crate) fn method_named(cx: &Cx, class: &Type, key: &Str) -> Option<Method> {
    class.meta::<Class>()?.members.get(cx).methods.get(key).cloned()
}

/// Whether code in a scope may use a member with this visibility.
pub fn is_visible(modifiers: Modifiers, owner: &Type, scope: Option<&Type>) -> bool {
    let root = || std::iter::successors(Some(owner), |class| parent(class)).last().unwrap_or(owner);
    match scope {
        _ if !modifiers.has(Modifiers::PRIVATE | Modifiers::PROTECTED) => true,
        Some(scope) if modifiers.has(Modifiers::PRIVATE) => scope == owner,
        Some(scope) => scope.is_subtype(owner) || owner.is_subtype(scope) || scope.is_subtype(root()),
        None => false,
    }
}

pub fn visibility_word(modifiers: Modifiers) -> &'static str {
    if modifiers.has(Modifiers::PRIVATE) {
        "private"
    } else if modifiers.has(Modifiers::PROTECTED) {
        "protected"
    } else {
        "public"
    }
}

pub(crate) fn scope_words(scope: Option<&Type>) -> String {
    scope.map_or("global scope".into(), |scope| format!("scope {}", scope.name))
}

/// The class whose private members the running code may use.
pub fn current_scope(cx: &Cx) -> Option<&'static Type> {
    cx.guest_frame()?.code().scope
}

impl Property {
    /// The declared value; unset for a typed property that has none.
    fn first_value(&self, cx: &mut Cx) -> Result<Value> {
        let value = match self.initial {
            Initial::Constant(constant) => cx.constant(constant)?,
            Initial::Function(index) => {
                let code = self.unit.code(cx, *index, Some(self.owner))?;
                let function = cx.function(code, Vec::new());
                callable::call(cx, &function, &[])?
            }
            _ if self.constraint.is_some() || self.modifiers.has(Modifiers::READONLY) => return Ok(Value::UNSET),
            _ => return Ok(Value::NULL),
        };
        crate::types::for_property(cx, self, value)
    }

    /// The cell of a static property, a constant or a case, with its first value if it has had none.
    pub fn cell(&'static self, cx: &mut Cx) -> Result<&'static Cell> {
        let Storage::Cell(cell, is_computing) = &self.storage else {
            unreachable!("an instance's property has no cell")
        };
        if cell.get(cx).is_unset() {
            if is_computing.replace(true) {
                throw!(cx, "Error", "Cannot declare self-referencing constant self::{}", self.name);
            }
            let value = self.first_value(cx);
            is_computing.set(false);
            let mut value = value?;
            if self.kind == MemberKind::Case {
                let case = Object::new(self.owner.shape);
                case.slots_mut(cx).iter_mut().zip([(&self.name).into(), value]).for_each(|(slot, value)| *slot = value);
                value = case.into();
            }
            cell.set(cx, value);
        }
        Ok(cell)
    }
}

fn plan_construction(cx: &mut Cx, class: &'static Type) -> Result<Constructor> {
    let (slots, mut defaults) =
        (class.meta::<Class>().map(|meta| meta.members.get(cx).slots.clone()).unwrap_or_default(), Vec::new());
    for (slot, property) in slots.into_iter().enumerate() {
        defaults.extend(property.first_value(cx)?.if_set().map(|value| (slot, value.clone())));
    }
    let prepare = class.shape.plan().payload.is::<Thrown>().then_some(errors::prepare as fn(&mut Cx, &Object));
    Ok(Constructor {
        shape: class.shape,
        defaults,
        prepare,
        initialiser: method(cx, class, "__construct").map(|method| method.function),
    })
}

fn refuse_uninstantiable(cx: &mut Cx, class: &'static Type) -> Result<()> {
    let kinds = [
        (Modifiers::INTERFACE, "interface"),
        (Modifiers::TRAIT, "trait"),
        (Modifiers::ENUM, "enum"),
        (Modifiers::ABSTRACT, "abstract class"),
    ];
    match kinds.into_iter().find(|(kind, _)| modifiers(class).has(*kind)) {
        Some((_, kind)) => throw!(cx, "Error", "Cannot instantiate {kind} {}", class.name),
        None if !class.shape.plan().payload.has_default() => {
            throw!(cx, "Error", "Instantiation of class {} is not allowed", class.name)
        }
        None => Ok(()),
    }
}

/// An instance with its default properties, whose constructor has not run.
pub fn blank_instance(cx: &mut Cx, class: &'static Type) -> Result<Object> {
    refuse_uninstantiable(cx, class)?;
    Ok(construction(cx, class)?.instantiate(cx))
}

pub fn new_std_class(cx: &mut Cx) -> Object {
    Object::new(names::builtin_class(cx, "stdClass").shape)
}

/// The constructors that are known but may not be used without a check, or not in the next environment.
#[derive(Default)]
pub(crate) struct Constructors {
    all: std::cell::RefCell<HashMap<usize, &'static Constructor>>,
    computed: std::cell::RefCell<Vec<&'static Type>>,
}

impl Constructors {
    /// Forgets the constructors whose defaults were computed from the environment's constants.
    pub fn end_environment(&self, cx: &Cx) {
        for class in self.computed.take() {
            self.all.borrow_mut().remove(&class.shape.address());
            class.invalidate(cx, None);
        }
    }
}

fn construction(cx: &mut Cx, class: &'static Type) -> Result<&'static Constructor> {
    let known = cx.state::<Constructors>();
    if let Some(constructor) = known.all.borrow().get(&class.shape.address()) {
        return Ok(constructor);
    }
    let constructor = Box::leak(Box::new(plan_construction(cx, class)?));
    known.all.borrow_mut().insert(class.shape.address(), constructor);
    if class
        .meta::<Class>()
        .is_some_and(|meta| meta.members.get(cx).slots.iter().any(|it| matches!(it.initial, Initial::Function(_))))
    {
        known.computed.borrow_mut().push(class);
    }
    Ok(constructor)
}

pub(crate) fn constructor(cx: &mut Cx, class: &'static Type) -> Result<&'static Constructor> {
    refuse_uninstantiable(cx, class)?;
    let (constructor, scope) = (construction(cx, class)?, current_scope(cx));
    match method(cx, class, "__construct") {
        Some(method) if !is_visible(method.modifiers, method.owner, scope) => {
            throw!(
                cx,
                "Error",
                "Call to {} {}::__construct() from {}",
                visibility_word(method.modifiers),
                class.name,
                scope_words(scope)
            )
        }
        Some(method) if !is_visible(method.modifiers, method.owner, None) => {}
        _ => class.constructor.set(Some(constructor)),
    }
    Ok(constructor)
}

/// `instanceof`, which also knows what another language's values count as.
pub fn is_instance(cx: &mut Cx, value: &Value, class: &'static Type) -> bool {
    let Some(own) = Type::of(value) else { return false };
    let counts_as = match own.shape.plan().payload {
        _ if own.language == &PHP || class.language != &PHP => return own.is_subtype(class),
        payload if payload.is::<Thrown>() && own.ancestors().iter().any(|ancestor| ancestor.name == "Exception") => {
            "PyException"
        }
        payload if payload.is::<creole_vm::Generator>() => "Generator",
        _ if callable::is_closure(value) => "Closure",
        _ if own.find_member(cx, &"__iter__".into()).is_some() => "Traversable",
        _ => return own.is_subtype(class),
    };
    own.is_subtype(class) || names::builtin_class(cx, counts_as).is_subtype(class)
}
