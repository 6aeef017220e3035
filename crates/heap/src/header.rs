//! The first word of every block, and the counted pointer that all handles are made of.

use crate::Tag;
use std::cell::Cell;
use std::ptr::NonNull;

/// A live block has `count >= 1`. A block on a free list has `kind == Tag::Unset`.
#[repr(C)]
pub(crate) struct Header {
    pub count: Cell<u32>,
    pub kind: u8,
    /// Each kind of block gives these its own meaning.
    pub flags: Cell<u8>,
    /// The block's size in 16-byte grains, or 0 if it is too large for a pool.
    pub grains: u8,
    pub reachable: Cell<bool>,
}

impl Header {
    #[inline]
    pub fn new(kind: Tag, flags: u8, size: usize) -> Self {
        let grains = crate::alloc::grains(size) as u8;
        Self { count: Cell::new(1), kind: kind as u8, flags: Cell::new(flags), grains, reachable: Cell::new(false) }
    }

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags.get() & flag != 0
    }

    #[inline]
    pub fn set(&self, flag: u8, on: bool) {
        self.flags.set(if on { self.flags.get() | flag } else { self.flags.get() & !flag });
    }

    #[inline(always)]
    pub fn retain(&self) {
        self.count.set(self.count.get().wrapping_add(1));
    }
}

/// Gives up one count of a block.
///
/// # Safety
/// The caller owns one count of the live block, and does not use it afterwards.
#[inline(always)]
pub(crate) unsafe fn release(block: NonNull<Header>) {
    // SAFETY: the block is live until its count reaches zero, and then nobody else can reach it.
    unsafe {
        let count = &block.as_ref().count;
        count.set(count.get() - 1);
        if count.get() == 0 {
            crate::free::free_block(block.as_ptr().cast());
        }
    }
}

/// Owns one count of a block whose `repr(C)` body `T` starts with a [`Header`].
#[repr(transparent)]
pub(crate) struct Counted<T>(pub NonNull<T>);

impl<T> Counted<T> {
    /// Moves a body into a new block that the collector can find.
    #[inline]
    pub fn traced(body: T) -> Self {
        let block = crate::alloc::allocate_traced(size_of::<T>()).cast::<T>();
        // SAFETY: the block is new, 16-aligned and large enough.
        unsafe { block.write(body) };
        Self(block)
    }

    #[inline(always)]
    pub fn header(&self) -> &Header {
        // SAFETY: our count keeps the block alive, and it starts with a header.
        unsafe { self.0.cast().as_ref() }
    }

    #[inline(always)]
    pub fn body(&self) -> &T {
        // SAFETY: our count keeps the block alive; bodies change only through cells or a unique handle.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn is_unique(&self) -> bool {
        self.header().count.get() == 1
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }
}

impl<T> Clone for Counted<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        self.header().retain();
        Self(self.0)
    }
}

impl<T> Drop for Counted<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: we own one count.
        unsafe { release(self.0.cast()) }
    }
}
