//! Sequences with identity: the growable list and the fixed tuple. Their items are never cells.

use crate::alloc::allocate_traced;
use crate::header::{Counted, Header};
use crate::{Buf, Heap, Locked, Tag, Value, new_buf};

/// Starts as an array's body does, so that compiled code reads both alike.
#[repr(C)]
pub(crate) struct ListBody {
    header: Header,
    pub items: Locked<Buf<Value>>,
}

#[derive(Clone)]
#[repr(transparent)]
pub struct List(pub(crate) Counted<ListBody>);

impl List {
    #[inline]
    pub fn new() -> Self {
        new_buf(0).into()
    }

    #[inline(always)]
    pub fn items<'a>(&'a self, heap: &'a Heap) -> &'a [Value] {
        self.0.body().items.get(heap)
    }

    #[inline(always)]
    pub fn items_mut<'a>(&'a self, heap: &'a mut Heap) -> &'a mut Buf<Value> {
        self.0.body().items.get_mut(heap)
    }

    #[inline]
    pub fn push(&self, heap: &mut Heap, value: impl Into<Value>) {
        self.items_mut(heap).push(value.into());
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }
}

impl Default for List {
    fn default() -> Self {
        Self::new()
    }
}

impl From<Buf<Value>> for List {
    #[inline]
    fn from(items: Buf<Value>) -> Self {
        let header = Header::new(Tag::List, 0, size_of::<ListBody>());
        Self(Counted::traced(ListBody { header, items: Locked::new(items) }))
    }
}

#[inline]
pub(crate) fn collect<T: Into<Value>>(values: impl IntoIterator<Item = T>) -> Buf<Value> {
    let values = values.into_iter();
    let mut items = new_buf(values.size_hint().0);
    values.for_each(|value| items.push(value.into()));
    items
}

impl<T: Into<Value>> FromIterator<T> for List {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        collect(values).into()
    }
}

/// The items follow the body.
#[repr(C)]
pub(crate) struct TupleBody {
    header: Header,
    pub len: usize,
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Tuple(pub(crate) Counted<TupleBody>);

impl Tuple {
    /// Takes an array, a vector or any other iterator that knows its length.
    #[inline]
    pub fn new<I>(values: I) -> Self
    where
        I: IntoIterator<Item: Into<Value>, IntoIter: ExactSizeIterator>,
    {
        let values = values.into_iter();
        let capacity = values.len();
        let size = size_of::<TupleBody>() + capacity * size_of::<Value>();
        let block = allocate_traced(size).cast::<TupleBody>();
        // SAFETY: the block has room for `capacity` items, and `len` counts only those that are written.
        unsafe {
            block.write(TupleBody { header: Header::new(Tag::Tuple, 0, size), len: 0 });
            for (index, value) in values.take(capacity).enumerate() {
                block.add(1).cast::<Value>().add(index).write(value.into());
                (*block.as_ptr()).len = index + 1;
            }
        }
        Self(Counted(block))
    }

    pub fn empty() -> Self {
        Self::new([Value::NULL; 0])
    }
}

impl TupleBody {
    /// # Safety
    /// The block is a live tuple.
    #[inline(always)]
    pub unsafe fn items(block: *mut Self) -> *mut [Value] {
        // SAFETY: the items follow the body.
        unsafe { std::ptr::slice_from_raw_parts_mut(block.add(1).cast(), (*block).len) }
    }
}

impl std::ops::Deref for Tuple {
    type Target = [Value];
    #[inline(always)]
    fn deref(&self) -> &[Value] {
        // SAFETY: our count keeps the tuple alive, and its items never change.
        unsafe { &*TupleBody::items(self.0.0.as_ptr()) }
    }
}

impl Default for Tuple {
    fn default() -> Self {
        Self::empty()
    }
}

impl<T: Into<Value>> FromIterator<T> for Tuple {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::new(collect(values))
    }
}
