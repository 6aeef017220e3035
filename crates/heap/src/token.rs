//! The one token of a thread, which unlocks its mutable containers.

use crate::alloc::{cold, schedule_collection, state, total_bytes};
use crate::pages::release_empty_pages;
use std::cell::UnsafeCell;
use std::marker::PhantomData;

/// At most one exists on a thread, and it cannot leave it. So `&mut Heap` proves that no [`Locked`] is borrowed.
pub struct Heap(PhantomData<*const ()>);

impl Heap {
    /// The thread's token, unless somebody holds it.
    pub fn claim() -> Option<Self> {
        (!state().token_taken.replace(true)).then(|| Self(PhantomData))
    }

    pub fn limit(&self) -> Option<usize> {
        Some(state().limit.get()).filter(|&limit| limit != usize::MAX).map(|limit| limit - state().floor.get())
    }

    /// Lifts the limit, and leaves what is in use now out of the next one.
    pub fn start_counting(&mut self) {
        self.set_limit(None);
        state().floor.set(total_bytes());
    }

    pub fn set_limit(&mut self, limit: Option<usize>) {
        state().limit.set(limit.map_or(usize::MAX, |limit| limit.saturating_add(state().floor.get())));
        let planned = state().collect_at.get();
        schedule_collection(usize::MAX / 2);
        state().collect_at.update(|latest| latest.min(planned));
    }

    /// Whether `bytes` more fit under the limit, and in the machine.
    #[inline]
    pub fn has_room(&self, bytes: usize) -> bool {
        const ALWAYS_AVAILABLE: usize = 64 << 20;
        let fits = || total_bytes().saturating_add(bytes) <= state().limit.get();
        (fits() || (release_empty_pages(), fits()).1) && (bytes <= ALWAYS_AVAILABLE || system_can_commit(bytes))
    }

    /// The size of the allocation that has left the heap over its limit, if it is.
    pub fn overdraft(&self) -> Option<usize> {
        (!self.has_room(0)).then(|| state().overdraft.get())
    }

    /// The addresses of the watched cells that were written since the last call.
    pub fn take_broken_cells(&mut self) -> Vec<usize> {
        cold(|cold| std::mem::take(&mut cold.broken_cells))
    }

    /// How many numbered objects are alive.
    pub fn numbered_objects(&self) -> usize {
        // SAFETY: the list is borrowed only within single statements that run no other code.
        (state().last_number.get() as usize).saturating_sub(unsafe { (*state().free_numbers.get()).len() })
    }

    /// Makes the next numbered object number 1, as at the start of a program, unless that could repeat a number.
    pub fn restart_numbers(&mut self) {
        if self.numbered_objects() == 0 {
            state().last_number.set(0);
            // SAFETY: the list is borrowed only within single statements that run no other code.
            unsafe { (*state().free_numbers.get()).clear() };
        }
    }
}

/// Asks the system's allocator, since a global one may hand out address space that nothing backs.
#[cold]
fn system_can_commit(bytes: usize) -> bool {
    use std::alloc::{GlobalAlloc, Layout, System};
    let Ok(layout) = Layout::from_size_align(bytes, 16) else { return false };
    // SAFETY: the layout is not empty, and the block is freed with it, untouched.
    unsafe {
        let block = std::hint::black_box(System.alloc(layout));
        if !block.is_null() {
            System.dealloc(block, layout);
        }
        !block.is_null()
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        state().token_taken.set(false);
    }
}

/// Mutable state that is borrowed together with the thread's [`Heap`].
#[derive(Default)]
#[repr(transparent)]
pub struct Locked<T>(pub(crate) UnsafeCell<T>, PhantomData<*const ()>);

impl<T> Locked<T> {
    #[inline]
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value), PhantomData)
    }

    #[inline(always)]
    pub fn get<'a>(&'a self, _: &'a Heap) -> &'a T {
        // SAFETY: a mutable borrow would hold the thread's only token exclusively.
        unsafe { &*self.0.get() }
    }

    #[inline(always)]
    pub fn get_mut<'a>(&'a self, _: &'a mut Heap) -> &'a mut T {
        // SAFETY: any other borrow would hold the thread's only token.
        unsafe { &mut *self.0.get() }
    }

    #[inline]
    pub fn set(&self, heap: &mut Heap, value: T) {
        drop(self.replace(heap, value));
    }

    #[inline]
    pub fn replace(&self, heap: &mut Heap, value: T) -> T {
        std::mem::replace(self.get_mut(heap), value)
    }

    #[inline]
    pub fn cloned(&self, heap: &Heap) -> T
    where
        T: Clone,
    {
        self.get(heap).clone()
    }
}
