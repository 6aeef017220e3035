//! Types: a layout, plus a meta-object that belongs to the type's language.
//!
//! Every type of every language is made by a [`TypeBuilder`], and lives as long as its worker. Each class object has
//! a shape of its own, so a site tells classes apart as it does their instances.

use crate::{Cx, Habits, Language, Result, Watch};
use creole_heap::{Dict, HashMap, Heap, Object, PayloadKind, Shape, ShapePlan, Str, Trace, Value};
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::sync::atomic::{AtomicU32, Ordering};

/// The payload of a type as a value.
#[derive(Trace)]
pub struct ClassObject(pub &'static Type);

/// How to instantiate a type without asking its language.
pub struct Constructor {
    /// Its payload has a default.
    pub shape: &'static Shape,
    /// The first values of the declared slots.
    pub defaults: Vec<(usize, Value)>,
    /// Runs on the new object before the initialiser. It runs no guest code.
    pub prepare: Option<fn(&mut Cx, &Object)>,
    /// Whether the object, which is an exception, keeps the positional arguments.
    pub keeps_arguments: bool,
    /// A function that is called with the object and the arguments. Without one the arguments are ignored.
    pub initialiser: Option<Value>,
}

impl Constructor {
    pub fn keep_arguments<'a>(
        heap: &mut Heap,
        instance: &Value,
        arguments: impl IntoIterator<Item = &'a Value, IntoIter: ExactSizeIterator>,
    ) {
        if let Some(thrown) = instance.payload::<crate::Thrown>() {
            thrown.arguments.set(heap, creole_heap::Tuple::new(arguments).into());
        }
    }
    #[inline]
    pub fn instantiate(&self, cx: &mut Cx) -> Object {
        let object = Object::new(self.shape);
        for (slot, value) in &self.defaults {
            object.slots_mut(cx)[*slot] = value.clone();
        }
        if let Some(prepare) = self.prepare {
            prepare(cx, &object);
        }
        object
    }
}

pub struct Type {
    pub name: Str,
    pub language: &'static Language,
    /// The language whose protocols the instances follow.
    pub ruler: &'static Language,
    /// Whether it has an ancestor of another language.
    pub is_mixed: bool,
    /// What another language than its own knows about it.
    pub foreign_meta: OnceCell<Box<dyn Any>>,
    pub parents: Vec<&'static Type>,
    /// This type, then all that it derives from, in the order in which members are searched.
    ancestors: Cell<&'static [&'static Type]>,
    /// The type's own members that are values, by name.
    pub members: Dict,
    /// The names of the declared slots, inherited ones first.
    pub slots: Vec<Str>,
    /// The shape of a new instance.
    pub shape: &'static Shape,
    /// Set by the language when instantiation is always the same. Invalidating every member clears it.
    pub constructor: Cell<Option<&'static Constructor>>,
    /// What calling an instance runs, with the instance as its first argument. It is set and cleared likewise.
    pub caller: Cell<Option<&'static Value>>,
    pub habits: Cell<Habits>,
    /// One bit that it shares with few other types, and the bits of all its ancestors.
    mark: u64,
    ancestors_marks: Cell<u64>,
    /// Whether calling the class with one to three integers gives a range that a loop may count through itself.
    pub is_range: Cell<bool>,
    /// What other languages call it, where that is not its name.
    pub foreign_name: RefCell<Option<String>>,
    object: OnceCell<Value>,
    meta: OnceCell<(std::any::TypeId, Box<dyn Any>)>,
    children: RefCell<Vec<&'static Type>>,
    watches: RefCell<HashMap<Str, &'static Watch>>,
}

impl PartialEq for Type {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Type {
    #[inline(always)]
    pub fn of_shape(shape: &Shape) -> &'static Type {
        // SAFETY: the VM makes every shape, and gives each a leaked type as its owner before any guest sees it.
        unsafe { shape.owner.get().cast::<Type>().as_ref() }.expect("a shape has a type")
    }

    #[inline(always)]
    pub fn of_object(object: &Object) -> &'static Type {
        Self::of_shape(object.shape())
    }

    /// The type of an object.
    #[inline(always)]
    pub fn of(value: &Value) -> Option<&'static Type> {
        value.as_object().map(Self::of_object)
    }

    /// The type that a class object stands for.
    #[inline(always)]
    pub fn from_value(value: &Value) -> Option<&'static Type> {
        value.payload::<ClassObject>().map(|class| class.0)
    }

    /// The class object.
    #[inline]
    pub fn value(&self) -> &Value {
        self.object.get().expect("composing makes the class object")
    }

    #[inline]
    pub fn ancestors(&self) -> &[&'static Type] {
        self.ancestors.get()
    }

    /// Changes the order in which members are searched. The layout stays as it is.
    pub fn set_ancestors(&'static self, cx: &Cx, ancestors: Vec<&'static Type>) {
        self.store_ancestors(ancestors);
        self.invalidate(cx, None);
    }

    fn store_ancestors(&self, ancestors: Vec<&'static Type>) {
        self.ancestors_marks.set(ancestors.iter().fold(0, |marks, ancestor| marks | ancestor.mark));
        self.ancestors.set(ancestors.leak());
    }

    #[inline(always)]
    pub fn has_habits(&self, habits: Habits) -> bool {
        self.habits.get().has(habits)
    }

    #[inline]
    pub fn add_habits(&self, habits: Habits) {
        self.habits.update(|known| known.with(habits));
    }

    /// Makes the type a child of other parents, so that it follows their changes.
    pub fn move_under(&'static self, old: &[&'static Type], new: &[&'static Type]) {
        old.iter().for_each(|parent| parent.children.borrow_mut().retain(|child| *child != self));
        new.iter().for_each(|parent| parent.children.borrow_mut().push(self));
    }

    #[inline]
    pub fn is_subtype(&self, other: &Type) -> bool {
        self.ancestors_marks.get() & other.mark != 0 && self.ancestors().contains(&other)
    }

    #[inline]
    pub fn counts(&self) -> bool {
        self.is_range.get()
    }

    pub fn children(&self) -> Vec<&'static Type> {
        self.children.borrow().clone()
    }

    /// What the type's language knows about it.
    #[inline]
    pub fn meta<T: 'static>(&self) -> Option<&T> {
        let (_, meta) = self.meta.get().filter(|(id, _)| *id == std::any::TypeId::of::<T>())?;
        // SAFETY: the meta-object is kept beside the identity of its own type, which spares a virtual call.
        Some(unsafe { &*std::ptr::from_ref::<dyn Any>(&**meta).cast() })
    }

    pub fn set_meta<T: 'static>(&self, meta: T) {
        assert!(self.meta.set((std::any::TypeId::of::<T>(), Box::new(meta))).is_ok(), "a type has one meta-object");
    }

    /// The first member of that name among the ancestors, and the ancestor that has it.
    #[inline]
    pub fn find_member<'a>(&'a self, heap: &'a Heap, name: &Str) -> Option<(&'static Type, &'a Value)> {
        self.ancestors().iter().find_map(|&ancestor| Some((ancestor, ancestor.members.get(heap, name)?)))
    }

    /// Holds while neither this type nor an ancestor changes its member of that name.
    pub fn watch(&self, name: &Str) -> &'static Watch {
        self.watches.borrow_mut().entry(name.clone()).or_insert_with(|| Box::leak(Box::default()))
    }

    /// Breaks what was assumed about one member, or about all of them, here and in every subtype.
    pub fn invalidate(&'static self, cx: &Cx, name: Option<&Str>) {
        cx.tier.filter(|_| name.is_none()).inspect(|tier| tier.invalidate(crate::tier::ANCESTRY));
        let mut pending = vec![self];
        while let Some(class) = pending.pop() {
            let watches = class.watches.borrow();
            match name {
                Some(name) => watches.get(name).into_iter().for_each(|watch| watch.invalidate(cx)),
                None => watches.values().for_each(|watch| watch.invalidate(cx)),
            }
            if let (None, Some(constructor)) = (name, class.constructor.get()) {
                class.constructor.set(None);
                cx.tier.inspect(|tier| tier.invalidate(std::ptr::from_ref(constructor) as usize));
            }
            if name.is_none() {
                class.habits.take();
                if class.caller.take().is_some() {
                    cx.tier.inspect(|tier| tier.invalidate(std::ptr::from_ref(class) as usize));
                }
            }
            pending.extend(class.children.borrow().iter());
        }
    }

    /// A shape for one instance alone, so that sites can cache what is true of that instance.
    pub fn unique_shape(&'static self) -> &'static Shape {
        self.shape_with(self.shape.plan().payload)
    }

    /// A new shape for instances that have another payload than the usual one.
    pub fn shape_with(&'static self, payload: PayloadKind) -> &'static Shape {
        let shape = Shape::new(ShapePlan { payload, ..*self.shape.plan() });
        shape.owner.set(std::ptr::from_ref(self).cast());
        shape
    }

    /// A shape for one instance that was made for another type with the same layout.
    pub fn shape_like(&'static self, other: &Shape) -> &'static Shape {
        let shape = Shape::new(ShapePlan { spare: other.plan().spare, ..*self.shape.plan() });
        shape.owner.set(std::ptr::from_ref(self).cast());
        shape
    }

    /// Makes the class object, as an instance of a type whose payload is a [`ClassObject`].
    pub fn instantiate_as(&'static self, metatype: &'static Type) {
        self.object.get_or_init(|| Object::with(metatype.unique_shape(), ClassObject(self)).into());
    }
}

/// The protocol: new type, add parent, add attribute, add method, compose.
pub struct TypeBuilder {
    name: Str,
    language: &'static Language,
    parents: Vec<&'static Type>,
    attributes: Vec<Str>,
    pub members: Dict,
    /// The payload, if the type does not inherit one.
    pub payload: PayloadKind,
    /// Slots for attributes that instances add.
    pub spare_slots: usize,
    pub numbered: bool,
    /// The order in which the ancestors are searched, if it is not depth first.
    pub order: Option<Vec<&'static Type>>,
}

impl TypeBuilder {
    pub fn new(language: &'static Language, name: impl Into<Str>) -> Self {
        let (parents, attributes, members, payload) = (Vec::new(), Vec::new(), Dict::new(), PayloadKind::NONE);
        Self {
            name: name.into(),
            language,
            parents,
            attributes,
            members,
            payload,
            spare_slots: 0,
            numbered: false,
            order: None,
        }
    }

    pub fn add_parent(&mut self, parent: &'static Type) {
        self.parents.push(parent);
    }

    /// Declares a slot, after all the inherited ones.
    pub fn add_attribute(&mut self, name: Str) {
        self.attributes.push(name);
    }

    pub fn add_method(&mut self, heap: &mut Heap, name: impl Into<Str>, method: Value) {
        self.members.set(heap, name, method);
    }

    /// Makes the type, or gives `None` if the parents' layouts conflict. Without a metatype, the caller must call
    /// [`Type::instantiate_as`] next.
    pub fn compose(self, metatype: Option<&'static Type>) -> Option<&'static Type> {
        let payloads = self.parents.iter().map(|parent| parent.shape.plan().payload).chain([self.payload]);
        let mut payloads = payloads.filter(|payload| *payload != PayloadKind::NONE);
        let payload = payloads.next().unwrap_or(PayloadKind::NONE);
        let inherited =
            self.parents.iter().map(|parent| &parent.slots[..]).max_by_key(|slots| slots.len()).unwrap_or(&[]);
        if payloads.any(|other| other != payload)
            || self.parents.iter().any(|parent| !inherited.starts_with(&parent.slots))
        {
            return None;
        }
        let slots = [inherited, &self.attributes].concat();
        let numbered = self.numbered || self.parents.iter().any(|parent| parent.shape.plan().numbered);
        let is_mixed = self.parents.iter().any(|parent| parent.is_mixed || parent.language != self.language);
        let ruler =
            self.parents.iter().map(|parent| parent.ruler).find(|ruler| ruler.rules_heirs).unwrap_or(self.language);
        static MADE: AtomicU32 = AtomicU32::new(0);
        let class: &'static Type = Box::leak(Box::new(Type {
            caller: Cell::new(None),
            habits: Cell::default(),
            mark: 1_u64.rotate_left(MADE.fetch_add(1, Ordering::Relaxed)),
            ancestors_marks: Cell::new(0),
            ruler: if self.language.rules_heirs { self.language } else { ruler },
            is_mixed,
            foreign_meta: OnceCell::new(),
            name: self.name,
            language: self.language,
            shape: Shape::new(ShapePlan { payload, declared: slots.len(), spare: self.spare_slots, numbered }),
            parents: self.parents,
            ancestors: Cell::new(&[]),
            members: self.members,
            slots,
            constructor: Cell::new(None),
            is_range: Cell::new(false),
            foreign_name: RefCell::default(),
            object: OnceCell::new(),
            meta: OnceCell::new(),
            children: RefCell::default(),
            watches: RefCell::default(),
        }));
        class.shape.owner.set(std::ptr::from_ref(class).cast());
        class.shape.finalized.set(class.parents.iter().any(|parent| parent.shape.finalized.get()));
        let depth_first = || class.parents.iter().flat_map(|parent| parent.ancestors()).copied().collect();
        let mut ancestors = vec![class];
        for ancestor in self.order.unwrap_or_else(depth_first) {
            if !ancestors.contains(&ancestor) {
                ancestors.push(ancestor);
            }
        }
        class.store_ancestors(ancestors);
        class.parents.iter().for_each(|parent| parent.children.borrow_mut().push(class));
        metatype.inspect(|metatype| class.instantiate_as(metatype));
        Some(class)
    }
}

impl Cx {
    pub(crate) fn constructor(&mut self, class: &'static Type) -> Result<Option<&'static Constructor>> {
        if class.has_habits(Habits::LACKS_CONSTRUCTOR) {
            return Ok(None);
        }
        class.constructor.get().map_or_else(|| class.language.rules.constructor(self, class), |known| Ok(Some(known)))
    }
}
