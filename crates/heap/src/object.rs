//! An object: a body, then the payload and the slots that its shape describes.
//!
//! Added attributes live in spare slots, named by the shape, until they are spilled to a dict for good.

use crate::alloc::{allocate_traced, state};
use crate::header::{Counted, Header};
use crate::{Dict, Heap, Locked, Payload, Shape, Str, Tag, Value};
use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

/// The object goes on the queue of deaths, once, instead of being freed.
pub(crate) const FINALIZE: u8 = 1;
pub(crate) const WEAKLY_HELD: u8 = 2;

#[repr(C)]
pub(crate) struct ObjectBody {
    pub header: Header,
    pub shape: Cell<&'static Shape>,
    pub spill: Locked<Option<Dict>>,
    pub number: u32,
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Object(pub(crate) Counted<ObjectBody>);

impl ObjectBody {
    /// # Safety
    /// The block is a live object.
    #[inline(always)]
    pub unsafe fn slots(block: *mut Self) -> *mut [Value] {
        // SAFETY: the shape says where the slots lie.
        unsafe {
            let shape = (*block).shape.get();
            std::ptr::slice_from_raw_parts_mut(block.byte_add(shape.slots_offset).cast(), shape.capacity)
        }
    }
}

/// Makes an object's number the next to be taken.
#[inline(always)]
pub fn return_number(number: u32) {
    if number != 0 && number <= state().last_number.get() {
        // SAFETY: the list is borrowed only within single statements that run no other code.
        unsafe { (*state().free_numbers.get()).push(number) };
    }
}

#[inline(always)]
pub fn take_number() -> u32 {
    let state = state();
    // SAFETY: the list is borrowed only within single statements that run no other code.
    unsafe { (*state.free_numbers.get()).pop() }.unwrap_or_else(|| {
        state.last_number.update(|number| number.wrapping_add(1));
        state.last_number.get()
    })
}

impl Object {
    /// An object with unset slots, and room for a payload that the caller must write at once.
    #[inline(always)]
    fn allocate(shape: &'static Shape) -> NonNull<ObjectBody> {
        let block = allocate_traced(shape.size).cast::<ObjectBody>();
        let header = Header::new(Tag::Object, if shape.finalized.get() { FINALIZE } else { 0 }, shape.size);
        let number = if shape.plan.numbered { take_number() } else { 0 };
        // SAFETY: the block has the shape's size. An unset value needs only its tag.
        unsafe {
            block.write(ObjectBody { header, shape: Cell::new(shape), spill: Locked::new(None), number });
            let slots = block.as_ptr().byte_add(shape.slots_offset).cast::<Value>();
            (0..shape.capacity).for_each(|slot| slots.add(slot).cast::<Tag>().write_volatile(Tag::Unset));
        }
        block
    }

    /// An object with the default payload. The shape's payload must have one.
    #[inline]
    pub fn new(shape: &'static Shape) -> Self {
        let initialise = shape.plan.payload.initialise.expect("the payload has a default");
        let block = Self::allocate(shape);
        if shape.slots_offset > size_of::<ObjectBody>() {
            // SAFETY: the payload follows the body.
            unsafe { initialise(block.as_ptr().add(1).cast()) };
        }
        Self(Counted(block))
    }

    /// An object with the given payload, which must be of the shape's kind.
    #[inline]
    pub fn with<T: Payload>(shape: &'static Shape, payload: T) -> Native<T> {
        assert!(shape.plan.payload.is::<T>(), "the shape has another payload");
        let block = Self::allocate(shape);
        // SAFETY: the payload follows the body, and the shape has room for a `T`.
        unsafe { block.add(1).cast::<T>().write(payload) };
        Native(Self(Counted(block)), PhantomData)
    }

    #[inline(always)]
    pub fn shape(&self) -> &'static Shape {
        self.0.body().shape.get()
    }

    /// Moves to a shape that [fits](Shape::fits).
    pub fn set_shape(&self, shape: &'static Shape) {
        assert!(self.shape().fits(shape));
        self.0.body().shape.set(shape);
    }

    /// # Safety
    /// The shape [fits](Shape::fits) the present one.
    #[inline(always)]
    pub unsafe fn set_shape_unchecked(&self, shape: &'static Shape) {
        self.0.body().shape.set(shape);
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.address()
    }

    /// The object's small number, or 0 if its shape gives none.
    pub fn number(&self) -> u32 {
        self.0.body().number
    }

    /// Sets whether the object waits for a finalizer when it dies, and says whether it did.
    pub fn set_finalized(&self, finalized: bool) -> bool {
        let before = self.0.header().has(FINALIZE);
        self.0.header().set(FINALIZE, finalized);
        before
    }

    /// Spares the object around a payload its finalizer.
    ///
    /// # Safety
    /// The payload is that of a live object.
    #[inline]
    pub unsafe fn forgo_finalizer<T>(payload: *const T) {
        // SAFETY: the payload follows the body.
        unsafe { (*payload.cast::<ObjectBody>().sub(1)).header.set(FINALIZE, false) }
    }

    #[inline(always)]
    pub fn payload<T: Payload>(&self) -> Option<&T> {
        // SAFETY: the shape says that a `T` follows the body.
        self.shape().plan.payload.is::<T>().then(|| unsafe { self.0.0.add(1).cast().as_ref() })
    }

    #[inline]
    pub fn native<T: Payload>(&self) -> Option<Native<T>> {
        self.payload::<T>().map(|_| Native(self.clone(), PhantomData))
    }

    /// The slots as they are stored: any may be unset, or a cell.
    #[inline(always)]
    pub fn slots<'a>(&'a self, _: &'a Heap) -> &'a [Value] {
        // SAFETY: the object is alive, and a mutable borrow would hold the token.
        unsafe { &*ObjectBody::slots(self.0.0.as_ptr()) }
    }

    #[inline(always)]
    pub fn slots_mut<'a>(&'a self, _: &'a mut Heap) -> &'a mut [Value] {
        // SAFETY: the object is alive, and any other borrow would hold the token.
        unsafe { &mut *ObjectBody::slots(self.0.0.as_ptr()) }
    }

    /// Assigns to a slot as to a variable: through a reference, and in place of a tie.
    #[inline]
    pub fn assign(&self, heap: &mut Heap, slot: usize, value: Value) {
        // SAFETY: we hold the token, and the old value is dropped after the last use of the place.
        drop(unsafe { Value::end_of_chain(&mut self.slots_mut(heap)[slot], Tag::Ref).replace(value) });
    }

    /// The dict of added attributes, if they have been spilled.
    #[inline]
    pub fn spilled<'a>(&'a self, heap: &'a Heap) -> Option<&'a Dict> {
        self.0.body().spill.get(heap).as_ref()
    }

    /// Moves the added attributes to a dict, and gives it.
    pub fn spill(&self, heap: &mut Heap) -> Dict {
        if let Some(dict) = self.spilled(heap) {
            return dict.clone();
        }
        let (shape, dict) = (self.shape(), Dict::new());
        for (slot, name) in (shape.plan.declared..).zip(shape.added()) {
            let value = self.slots_mut(heap)[slot].take();
            dict.set(heap, name, value);
        }
        self.set_attributes(heap, dict.clone());
        dict
    }

    /// Makes a dict hold the added attributes, in place of those there were.
    pub fn set_attributes(&self, heap: &mut Heap, dict: Dict) {
        self.slots_mut(heap)[self.shape().plan.declared..].fill(Value::UNSET);
        self.set_shape(self.shape().spilled());
        self.0.body().spill.set(heap, Some(dict));
    }

    /// An added attribute.
    pub fn attribute<'a>(&'a self, heap: &'a Heap, name: &Str) -> Option<&'a Value> {
        match self.spilled(heap) {
            Some(dict) => dict.get(heap, name),
            None => Some(self.slots(heap)[self.shape().slot_of(name)?].resolve(heap)),
        }
    }

    pub fn set_attribute(&self, heap: &mut Heap, name: &Str, value: Value) {
        if let Some(slot) = self.shape().slot_of(name) {
            self.assign(heap, slot, value);
        } else if let Some((shape, slot)) = self.shape().extend(name) {
            self.set_shape(shape);
            self.assign(heap, slot, value);
        } else {
            self.spill(heap).set(heap, name, value);
        }
    }

    /// Where an added attribute is stored, which may hold a cell.
    pub fn stored_attribute<'a>(&'a self, heap: &'a Heap, name: &Str) -> Option<&'a Value> {
        match self.spilled(heap) {
            Some(dict) => Some(dict.stored_at(heap, dict.position_of(heap, name)?)),
            None => Some(&self.slots(heap)[self.shape().slot_of(name)?]),
        }
    }

    /// A snapshot of the added attributes, in order.
    pub fn attributes(&self, heap: &Heap) -> Vec<(Value, Value)> {
        if let Some(dict) = self.spilled(heap) {
            return dict.pairs(heap);
        }
        let values = &self.slots(heap)[self.shape().plan.declared..];
        self.shape()
            .added()
            .iter()
            .zip(values)
            .map(|(name, value)| (name.into(), value.resolve(heap).clone()))
            .collect()
    }
}

impl PartialEq for Object {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

/// An object that is known to have the payload `T`.
#[repr(transparent)]
pub struct Native<T>(pub(crate) Object, PhantomData<T>);

impl<T> Native<T> {
    #[inline(always)]
    pub fn object(&self) -> &Object {
        &self.0
    }
}

impl<T> Clone for Native<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> std::ops::Deref for Native<T> {
    type Target = T;
    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the payload was checked when this handle was made, and no change of shape changes it.
        unsafe { self.0.0.0.add(1).cast().as_ref() }
    }
}

impl<T> From<Native<T>> for Value {
    #[inline]
    fn from(native: Native<T>) -> Self {
        native.0.into()
    }
}

impl<T> From<&Native<T>> for Value {
    #[inline]
    fn from(native: &Native<T>) -> Self {
        native.object().into()
    }
}
