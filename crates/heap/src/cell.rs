//! A shared place for one value. The tag of the value that points to a cell says what the sharing means.
//!
//! Chains are short: a `Var` may hold a `Ref`, either may hold a `Tie`, and a tie holds an array.

use crate::alloc::cold;
use crate::header::{Counted, Header};
use crate::{Heap, Locked, Signal, Tag, Value};

/// Compiled code assumes the contents.
const WATCHED: u8 = 1;
/// The contents change, so nothing may assume them.
const VOLATILE: u8 = 2;
/// Writing an element of a container with identity in this cell changes the container itself, not a copy.
pub(crate) const ALIASING: u8 = 4;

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
        self.as_cell().filter(|_| self.tag() == Tag::Tie).cloned()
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
