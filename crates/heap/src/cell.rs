//! A shared place for one value. The tag of the value that points to a cell says what the sharing means.
//!
//! Chains are short: a `Var` may hold a `Ref`, and either may hold a `Tie`. A tie holds an array, unless it is a seal.

use crate::alloc::cold;
use crate::header::{Counted, Header};
use crate::{Heap, Locked, Signal, Tag, Value};

/// Compiled code assumes the contents.
const WATCHED: u8 = 1;
/// The contents change, so nothing may assume them.
const VOLATILE: u8 = 2;
/// Writing an element of a container with identity in this cell changes the container itself, not a copy.
pub(crate) const ALIASING: u8 = 4;
/// Its death is reported.
pub(crate) const SEAL: u8 = 8;

#[repr(C)]
pub(crate) struct CellBody {
    header: Header,
    pub value: Locked<Value>,
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Cell(pub(crate) Counted<CellBody>);

impl Cell {
    #[inline]
    pub fn new(value: Value) -> Self {
        Self::with_flags(value, VOLATILE)
    }

    /// A cell through which a container with identity is changed in place.
    #[inline]
    pub fn aliasing(value: Value) -> Self {
        Self::with_flags(value, VOLATILE | ALIASING)
    }

    /// Puts the contents under a seal: a tie that readers see through, and that an assignment therefore breaks. That is
    /// reported as [`crate::Death::Seal`], so a write can be judged afterwards and unsealed cells pay nothing. Gives the
    /// seal's address, unless the contents are tied already.
    pub fn seal(&self, heap: &mut Heap) -> Option<usize> {
        let place = Some(self.raw_mut(heap)).filter(|place| !place.tag().is_indirect())?;
        *place = Value::cell(Tag::Tie, Self::with_flags(place.take(), VOLATILE | SEAL));
        Some(place.bits() as usize)
    }

    #[inline]
    pub fn is_seal(&self) -> bool {
        self.0.header().has(SEAL)
    }

    /// Whether this cell, or the reference in it, was made by [`Cell::aliasing`].
    #[inline]
    pub fn is_aliasing(&self, heap: &Heap) -> bool {
        let inner = self.raw(heap);
        self.0.header().has(ALIASING)
            || (inner.tag() == Tag::Ref && inner.as_cell().is_some_and(|cell| cell.is_aliasing(heap)))
    }

    /// A cell whose contents compiled code may assume. It must be written only with [`Cell::set`].
    pub fn watchable(value: Value) -> Self {
        Self::with_flags(value, 0)
    }

    #[inline]
    fn with_flags(value: Value, flags: u8) -> Self {
        let header = Header::new(Tag::Var, flags, size_of::<CellBody>());
        Self(Counted::traced(CellBody { header, value: Locked::new(value) }))
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }

    /// The contents, which may be another cell.
    #[inline(always)]
    pub fn raw<'a>(&'a self, heap: &'a Heap) -> &'a Value {
        self.0.body().value.get(heap)
    }

    #[inline(always)]
    pub fn raw_mut<'a>(&'a self, heap: &'a mut Heap) -> &'a mut Value {
        if self.0.header().has(WATCHED) {
            self.break_watch();
        }
        self.0.body().value.get_mut(heap)
    }

    /// The value at the end of the chain.
    #[inline(always)]
    pub fn get<'a>(&'a self, heap: &'a Heap) -> &'a Value {
        self.raw(heap).resolve(heap)
    }

    /// The value at the end of the chain, to change in place. Views see the change.
    #[inline]
    pub fn get_mut<'a>(&'a self, heap: &'a mut Heap) -> &'a mut Value {
        // SAFETY: the token stays borrowed for `'a`, so nothing else reads or drops a cell of the chain.
        unsafe { &mut *Value::end_of_chain(self.raw_mut(heap), Tag::Tie) }
    }

    /// Assigns as a variable does: through a reference, and in place of a tie.
    #[inline]
    pub fn set(&self, heap: &mut Heap, value: Value) {
        // SAFETY: we hold the token, and the old value is dropped after the last use of the place.
        drop(unsafe { Value::end_of_chain(self.raw_mut(heap), Tag::Ref).replace(value) });
    }

    /// Asks for [`Signal::BrokenWatch`] at the next write. Fails if the cell is known to change.
    pub fn watch(&self) -> bool {
        let steady = !self.0.header().has(VOLATILE);
        self.0.header().set(WATCHED, steady);
        steady
    }

    /// Says that the contents are going to change, so that nothing may assume them any more.
    pub fn expect_writes(&self) {
        if self.0.header().has(WATCHED) {
            self.break_watch();
        }
        self.0.header().set(VOLATILE, true);
    }

    #[cold]
    fn break_watch(&self) {
        self.0.header().flags.set(VOLATILE);
        cold(|cold| cold.broken_cells.push(self.address()));
        Signal::BrokenWatch.raise();
    }
}

impl Value {
    /// The place that is reached by following every cell whose tag is `weakest` or later.
    ///
    /// # Safety
    /// The caller holds the heap's token mutably for as long as it uses the result.
    #[inline(always)]
    pub unsafe fn end_of_chain(mut place: *mut Value, weakest: Tag) -> *mut Value {
        // SAFETY: each cell is kept alive by the place before it.
        unsafe {
            while (*place).tag() >= weakest {
                place = (*((*place).bits() as *const CellBody)).value.0.get();
            }
        }
        place
    }

    /// Turns this place into a reference, unless it is one, and gives the reference's cell.
    pub fn make_reference(&mut self) -> Cell {
        if self.tag() != Tag::Ref {
            let value = Some(self.take()).filter(|value| !value.is_unset()).unwrap_or(Value::NULL);
            *self = Value::cell(Tag::Ref, Cell::new(value));
        }
        self.as_cell().expect("a reference has a cell").clone()
    }

    /// Ties the array in this place, unless it is tied, and gives the tie's cell.
    pub fn make_tie(&mut self) -> Option<Cell> {
        if self.tag() == Tag::Array {
            *self = Value::cell(Tag::Tie, Cell::new(self.take()));
        }
        // SAFETY: only the tag is read, and no caller holds a tie's contents while it holds the place of the tie.
        let holds_array = |tie: &&Cell| unsafe { (*tie.0.body().value.0.get()).tag() == Tag::Array };
        self.as_cell().filter(|_| self.tag() == Tag::Tie).filter(holds_array).cloned()
    }
}

/// An element for the copy of an array: only a reference that something else shares stays one.
#[inline]
pub(crate) fn copy_element(mut element: &Value) -> Value {
    while element.tag().is_indirect() && (element.tag() == Tag::Tie || element.count() == 1) {
        // SAFETY: the contents are only read and cloned here, and no caller holds them mutably: a cell that is
        // reached through a shared array is written only after that array has been separated.
        element = unsafe { &*(*(element.bits() as *const CellBody)).value.0.get() };
    }
    element.clone()
}
