//! A shared place for one value. The tag of the value that points to a cell says what the sharing means.
//!
//! Chains are short: a `Var` may hold a `Ref`, and either may hold a `Tie`. A tie holds an array, unless it is a seal.

use crate::alloc::cold;
use crate::header::{Counted, Header};
use crate::{Heap, Locked, Signal, Tag, Value};
use std::cell::RefCell;
use std::ptr::NonNull;
use std::rc::Rc;

/// Compiled code assumes the contents.
const WATCHED: u8 = 1;
/// The contents change, so nothing may assume them.
const VOLATILE: u8 = 2;
/// Writing an element of a container with identity in this cell changes the container itself, not a copy.
pub(crate) const ALIASING: u8 = 4;
/// Its death is reported.
pub(crate) const SEAL: u8 = 8;
/// Views of the arrays inside it are lists, where their keys allow.
const LISTING: u8 = 16;
/// A [`WeakCell`] may point to it.
pub(crate) const WEAKLY_HELD: u8 = 32;

#[repr(C)]
pub(crate) struct CellBody {
    header: Header,
    pub value: Locked<Value>,
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Cell(pub(crate) Counted<CellBody>);

enum Target {
    Alive(NonNull<CellBody>),
    /// What the cell held at its end; unset if that was a tie, or if it ended as part of a cycle.
    Gone(Value),
}

/// A reference that does not keep a cell alive, and inherits its last value.
#[derive(Clone)]
pub struct WeakCell(Rc<RefCell<Target>>);

impl WeakCell {
    pub fn new(cell: &Cell) -> Self {
        cell.0.header().set(WEAKLY_HELD, true);
        let make = || Self(Rc::new(Target::Alive(cell.0.0).into()));
        cold(|cold| cold.weak_cells.entry(cell.address()).or_insert_with(make).clone())
    }

    /// The cell, or else its last value.
    pub fn upgrade(&self) -> Result<Cell, Value> {
        match &*self.0.borrow() {
            Target::Alive(body) => {
                let cell = Cell(Counted(*body));
                cell.0.header().retain();
                Ok(cell)
            }
            Target::Gone(last) => Err(last.clone()),
        }
    }

    #[cold]
    pub(crate) fn sever(address: usize, last: Value) {
        let last = if last.tag().is_indirect() { Value::UNSET } else { last };
        if let Some(weak) = cold(|cold| cold.weak_cells.remove(&address)) {
            weak.0.replace(Target::Gone(last));
        }
    }
}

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
    pub fn is_listing(&self) -> bool {
        self.0.header().has(LISTING)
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

    /// Ties the array at a position of the array in this cell, so that writes to it reach that place.
    pub fn tie_element(&self, heap: &mut Heap, position: usize) -> Option<Cell> {
        let place = self.raw_mut(heap).as_array_mut()?.value_at_mut(position);
        match place.as_cell().filter(|_| place.tag() == Tag::Ref).cloned() {
            Some(reference) => reference.raw_mut(heap).make_tie(),
            None => place.make_tie(),
        }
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

    /// A dict view as a list view if its keys allow, and likewise the views of all arrays inside it. Any other value
    /// stays as it is.
    pub fn into_listing_view(self, heap: &Heap) -> Self {
        let Some(tie) = self.as_cell().filter(|_| self.tag() == Tag::DictView) else { return self };
        tie.0.header().set(LISTING, true);
        if tie.get(heap).as_array().is_some_and(crate::Array::is_list) {
            Self::cell(Tag::ListView, tie.clone())
        } else {
            self
        }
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
