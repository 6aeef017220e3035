//! What an object's memory holds: at most one native payload, then slots.
//!
//! Shapes live as long as their thread, so objects and caches point to them without counting. All the shapes that
//! are reached from one root have the same size, payload and capacity, so an object may move between them.

use crate::object::ObjectBody;
use crate::{Str, Trace, Tracer, Value};
use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};

/// Native state inside an object. Derive [`Trace`] to make one.
pub trait Payload: Trace + 'static {}

impl<T: Trace + 'static> Payload for T {}

#[derive(Clone, Copy)]
pub struct PayloadKind {
    pub(crate) id: TypeId,
    size: usize,
    pub(crate) drop: Option<unsafe fn(*mut u8)>,
    pub(crate) trace: unsafe fn(*const u8, &mut Tracer<'_>),
    pub(crate) initialise: Option<unsafe fn(*mut u8)>,
}

impl PayloadKind {
    pub const NONE: Self = Self::defaulted::<()>();

    /// A payload that must be given when an object is made.
    pub const fn of<T: Payload>() -> Self {
        assert!(align_of::<T>() <= 16);
        Self {
            id: TypeId::of::<T>(),
            size: size_of::<T>(),
            // SAFETY: objects call this only on their own payload, once.
            drop: if std::mem::needs_drop::<T>() { Some(|at| unsafe { at.cast::<T>().drop_in_place() }) } else { None },
            // SAFETY: objects call this only on their own payload.
            trace: |at, tracer| unsafe { (*at.cast::<T>()).trace(tracer) },
            initialise: None,
        }
    }

    /// A payload that starts as its default.
    pub const fn defaulted<T: Payload + Default>() -> Self {
        // SAFETY: objects call this only on the room for their own payload.
        Self { initialise: Some(|at| unsafe { at.cast::<T>().write(T::default()) }), ..Self::of::<T>() }
    }

    #[inline(always)]
    pub fn is<T: Payload>(&self) -> bool {
        self.id == TypeId::of::<T>()
    }

    pub fn has_default(&self) -> bool {
        self.initialise.is_some()
    }
}

impl PartialEq for PayloadKind {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

#[derive(Clone, Copy)]
pub struct ShapePlan {
    pub payload: PayloadKind,
    /// Slots that the type declares.
    pub declared: usize,
    /// Slots for attributes that are added later.
    pub spare: usize,
    /// Whether objects get a small number, which is reused when they die.
    pub numbered: bool,
}

pub struct Shape {
    pub(crate) plan: ShapePlan,
    pub(crate) size: usize,
    pub(crate) slots_offset: usize,
    pub(crate) capacity: usize,
    /// Whether new objects wait for a finalizer when they die.
    pub finalized: Cell<bool>,
    /// What the shape belongs to. The heap never looks at it.
    pub owner: Cell<*const ()>,
    root: Option<&'static Shape>,
    added: Vec<Str>,
    transitions: RefCell<Vec<&'static Shape>>,
    spilled: OnceCell<&'static Shape>,
    is_spilled: bool,
}

/// More ways than this to extend one shape means that the objects are used as maps.
const MAX_TRANSITIONS: usize = 16;

impl Shape {
    pub fn new(plan: ShapePlan) -> &'static Self {
        Box::leak(Box::new(Self::unlinked(plan)))
    }

    fn unlinked(plan: ShapePlan) -> Self {
        let slots_offset = size_of::<ObjectBody>() + plan.payload.size.next_multiple_of(16);
        let capacity = plan.declared + plan.spare;
        Self {
            plan,
            size: slots_offset + capacity * size_of::<Value>(),
            slots_offset,
            capacity,
            finalized: Cell::new(false),
            owner: Cell::new(std::ptr::null()),
            root: None,
            added: Vec::new(),
            transitions: RefCell::default(),
            spilled: OnceCell::new(),
            is_spilled: false,
        }
    }

    fn derive(&'static self, added: Vec<Str>, is_spilled: bool) -> &'static Self {
        let (owner, root) = (self.owner.clone(), Some(self.root()));
        Box::leak(Box::new(Self { owner, root, added, is_spilled, ..Self::unlinked(self.plan) }))
    }

    pub fn root(&'static self) -> &'static Self {
        self.root.unwrap_or(self)
    }

    #[inline(always)]
    pub fn plan(&self) -> &ShapePlan {
        &self.plan
    }

    /// The names of the added attributes, whose slots follow the declared ones.
    pub fn added(&self) -> &[Str] {
        &self.added
    }

    /// The slot of an added attribute.
    pub fn slot_of(&self, name: &Str) -> Option<usize> {
        self.added.iter().position(|added| added == name).map(|index| self.plan.declared + index)
    }

    /// The shape with one more attribute, and that attribute's slot, unless there is no room.
    pub fn extend(&'static self, name: &Str) -> Option<(&'static Self, usize)> {
        let mut transitions = self.transitions.borrow_mut();
        let known = transitions.iter().find(|next| next.added.last() == Some(name)).copied();
        if known.is_none() {
            if self.is_spilled || self.added.len() == self.plan.spare || transitions.len() == MAX_TRANSITIONS {
                return None;
            }
            transitions.push(self.derive([&self.added[..], std::slice::from_ref(name)].concat(), false));
        }
        Some((known.or(transitions.last().copied())?, self.plan.declared + self.added.len()))
    }

    /// The shape of an object whose added attributes are in a dict.
    pub(crate) fn spilled(&'static self) -> &'static Self {
        self.root().spilled.get_or_init(|| self.derive(Vec::new(), true))
    }

    pub fn is_spilled(&self) -> bool {
        self.is_spilled
    }

    /// Where a slot lies, in bytes from the start of the object.
    pub fn offset_of(&self, slot: usize) -> usize {
        assert!(slot < self.capacity);
        self.slots_offset + slot * size_of::<Value>()
    }

    /// Whether an object of one shape may take the other.
    pub fn fits(&self, other: &Self) -> bool {
        self.plan.payload == other.plan.payload && self.capacity == other.capacity
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }
}
