//! The thread's allocator: one free list for each size, carved from pages.
//!
//! Blocks that can be part of a cycle have pools of their own, whose pages the collector walks. So neither
//! allocating nor freeing records anything for it, and bytes are counted a page at a time.

use crate::header::Header;
use crate::pages::{Page, new_page};
use crate::{Death, HashMap};
use allocator_api2::alloc::{AllocError, Allocator};
use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::{NonNull, null_mut};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

pub(crate) const GRAIN: usize = 16;
const MAX_GRAINS: usize = 32;
/// The heap may grow by this much, or by what is alive if that is more, between two collections.
const MIN_COLLECTION_STEP: usize = 4 << 20;

#[repr(C)]
pub(crate) struct FreeBlock {
    pub header: u64,
    pub next: *mut FreeBlock,
}

type Pools = [Cell<*mut FreeBlock>; MAX_GRAINS + 1];

#[repr(C)]
pub(crate) struct State {
    pub signals: Cell<u32>,
    /// Raised by other threads.
    pub interrupted: AtomicU32,
    pub traced: Pools,
    pub plain: Pools,
    pub bytes: Cell<usize>,
    pub limit: Cell<usize>,
    /// The bytes that count neither as used nor towards the limit.
    pub floor: Cell<usize>,
    /// The size of the latest charge that left the heap over its limit.
    pub overdraft: Cell<usize>,
    pub collect_at: Cell<usize>,
    pub free_depth: Cell<u32>,
    pub has_postponed: Cell<bool>,
    pub last_number: Cell<u32>,
    pub free_numbers: std::cell::UnsafeCell<Vec<u32>>,
    pub token_taken: Cell<bool>,
    pub characters: [Cell<usize>; 257],
    pub cold: RefCell<Option<Box<Cold>>>,
}

#[derive(Default)]
pub(crate) struct Cold {
    pub pages: Vec<Page>,
    pub large_traced: BTreeMap<NonNull<Header>, usize>,
    pub postponed: Vec<NonNull<Header>>,
    pub deaths: Vec<Death>,
    pub weak: HashMap<usize, Rc<crate::weak::Target>>,
    pub weak_cells: HashMap<usize, crate::WeakCell>,
    pub char_indexes: HashMap<usize, Rc<crate::string::CharIndex>>,
    pub broken_cells: Vec<usize>,
}

thread_local! {
    // No destructor: values in other thread-locals may outlive it, and a `const` local without one is a plain load.
    static STATE: ManuallyDrop<State> = const { ManuallyDrop::new(State {
        signals: Cell::new(0),
        interrupted: AtomicU32::new(0),
        traced: [const { Cell::new(null_mut()) }; MAX_GRAINS + 1],
        plain: [const { Cell::new(null_mut()) }; MAX_GRAINS + 1],
        bytes: Cell::new(0),
        limit: Cell::new(usize::MAX),
        floor: Cell::new(0),
        overdraft: Cell::new(0),
        collect_at: Cell::new(MIN_COLLECTION_STEP),
        free_depth: Cell::new(0),
        has_postponed: Cell::new(false),
        last_number: Cell::new(0),
        free_numbers: std::cell::UnsafeCell::new(Vec::new()),
        token_taken: Cell::new(false),
        characters: [const { Cell::new(0) }; 257],
        cold: RefCell::new(None),
    }) };
}

#[inline(always)]
pub(crate) fn state() -> &'static State {
    // SAFETY: the local is never dropped, and `State` is not `Sync`, so the reference stays on this thread.
    STATE.with(|state| unsafe { &*std::ptr::from_ref::<State>(state) })
}

/// Runs `work` on the rarely used state. It must not drop values.
pub(crate) fn cold<R>(work: impl FnOnce(&mut Cold) -> R) -> R {
    work(state().cold.borrow_mut().get_or_insert_default())
}

/// Work that the heap cannot do itself, and leaves for the next safe moment.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Signal {
    /// Finalizers or weak callbacks wait in [`take_deaths`](crate::take_deaths).
    Deaths = 1,
    /// A watched cell was written.
    BrokenWatch = 2,
    Collect = 4,
    OverLimit = 8,
}

impl Signal {
    /// The signals that must be served before the next instruction; the others wait for a poll.
    pub const URGENT: u32 = Self::Deaths as u32 | Self::BrokenWatch as u32;

    #[inline(always)]
    pub fn is_urgent() -> bool {
        state().signals.get() & Self::URGENT != 0
    }

    #[inline(always)]
    pub fn any() -> bool {
        state().signals.get() != 0 || state().interrupted.load(Ordering::Relaxed) != 0
    }

    pub fn raise(self) {
        state().signals.update(|signals| signals | self as u32);
    }

    /// Lowers the signal, and says whether it was raised.
    pub fn take(self) -> bool {
        let signals = &state().signals;
        signals.replace(signals.get() & !(self as u32)) & self as u32 != 0
    }
}

/// The bytes in use above the floor.
pub fn bytes_in_use() -> usize {
    total_bytes().saturating_sub(state().floor.get())
}

pub(crate) fn total_bytes() -> usize {
    state().bytes.get()
}

/// Counts memory that is held on the guest's behalf.
pub fn charge(bytes: usize) {
    let state = state();
    state.bytes.update(|total| total + bytes);
    if state.bytes.get() > state.collect_at.get() {
        Signal::Collect.raise();
    }
    if state.bytes.get() > state.limit.get() {
        state.overdraft.set(bytes);
        Signal::OverLimit.raise();
    }
}

/// Asks for a collection once the heap has grown by `step`, or sooner if garbage could otherwise reach the limit.
pub(crate) fn schedule_collection(step: usize) {
    let (bytes, limit) = (total_bytes(), state().limit.get());
    let room = limit.saturating_sub(bytes) / 4 * 3;
    state().collect_at.set(bytes + step.min(room).max(MIN_COLLECTION_STEP));
}

pub fn refund(bytes: usize) {
    state().bytes.update(|total| total - bytes);
}

/// The pool for a size, or 0 if it has none.
#[inline(always)]
pub(crate) fn grains(size: usize) -> usize {
    if size <= MAX_GRAINS * GRAIN { size.div_ceil(GRAIN) } else { 0 }
}

fn large_layout(size: usize) -> Layout {
    Layout::from_size_align(size, GRAIN).expect("sizes that a guest chose are checked before allocating")
}

#[inline(never)]
pub(crate) fn allocate_large(size: usize) -> NonNull<u8> {
    charge(size);
    // SAFETY: only sizes above the pools' come here, so the layout is not empty.
    NonNull::new(unsafe { std::alloc::alloc(large_layout(size)) })
        .unwrap_or_else(|| std::alloc::handle_alloc_error(large_layout(size)))
}

#[inline(always)]
fn pop(pools: &Pools, grains: usize, traced: bool) -> NonNull<u8> {
    let mut block = pools[grains].get();
    if block.is_null() {
        block = new_page(grains, traced);
    }
    // SAFETY: free lists hold only unused blocks of our pages.
    unsafe {
        pools[grains].set((*block).next);
        NonNull::new_unchecked(block.cast())
    }
}

/// # Safety
/// The block came from this pool and is no longer used.
#[inline(always)]
unsafe fn push(pool: &Cell<*mut FreeBlock>, block: NonNull<u8>) {
    let block = block.as_ptr().cast::<FreeBlock>();
    // SAFETY: every block has room for a `FreeBlock`. The zero header marks it free for the collector.
    unsafe { block.write(FreeBlock { header: 0, next: pool.replace(block) }) }
}

#[inline(always)]
pub(crate) fn allocate_plain(size: usize) -> NonNull<u8> {
    match grains(size) {
        0 => allocate_large(size),
        grains => pop(&state().plain, grains, false),
    }
}

/// # Safety
/// The block came from `allocate_plain(size)` and is no longer used.
#[inline(always)]
pub(crate) unsafe fn free_plain(block: NonNull<u8>, size: usize) {
    // SAFETY: the size selects the same pool or layout as it did when allocating.
    unsafe {
        match grains(size) {
            0 => {
                refund(size);
                std::alloc::dealloc(block.as_ptr(), large_layout(size));
            }
            grains => push(&state().plain[grains], block),
        }
    }
}

/// # Safety
/// The block came from `allocate_plain(old)`, and `new >= old`. Only the result may be used afterwards.
pub(crate) unsafe fn grow_plain(block: NonNull<u8>, old: usize, new: usize) -> NonNull<u8> {
    // SAFETY: both blocks hold at least `old` bytes, and the old one is freed as it was allocated.
    unsafe {
        if grains(old) == 0 {
            charge(new - old);
            return NonNull::new(std::alloc::realloc(block.as_ptr(), large_layout(old), new))
                .unwrap_or_else(|| std::alloc::handle_alloc_error(large_layout(new)));
        }
        let larger = allocate_plain(new);
        larger.copy_from_nonoverlapping(block, old);
        free_plain(block, old);
        larger
    }
}

/// The caller must write a whole body before the next collection.
#[inline(always)]
pub(crate) fn allocate_traced(size: usize) -> NonNull<u8> {
    match grains(size) {
        0 => allocate_large_traced(size),
        grains => pop(&state().traced, grains, true),
    }
}

#[cold]
fn allocate_large_traced(size: usize) -> NonNull<u8> {
    let block = allocate_large(size);
    cold(|cold| cold.large_traced.insert(block.cast(), size));
    block
}

/// # Safety
/// The block came from `allocate_traced`, and its contents are dropped.
#[inline(always)]
pub(crate) unsafe fn free_traced(block: NonNull<Header>) {
    #[cold]
    fn forget_large(block: NonNull<Header>) -> usize {
        cold(|cold| cold.large_traced.remove(&block)).expect("large blocks are listed")
    }
    // SAFETY: the header records the block's pool, which is at most `MAX_GRAINS`.
    unsafe {
        match block.as_ref().grains as usize {
            0 => free_plain(block.cast(), forget_large(block)),
            grains => push(state().traced.get_unchecked(grains), block.cast()),
        }
    }
}

/// A vector whose memory the heap counts.
pub type Buf<T> = allocator_api2::vec::Vec<T, HeapAllocator>;

#[inline]
pub fn new_buf<T>(capacity: usize) -> Buf<T> {
    Buf::with_capacity_in(capacity, HeapAllocator(PhantomData))
}

#[derive(Clone, Copy, Default)]
pub struct HeapAllocator(PhantomData<*const ()>);

// SAFETY: blocks stay valid until freed, and the allocator is not `Send`, so they are freed on their own thread.
unsafe impl Allocator for HeapAllocator {
    #[inline]
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        if layout.align() > GRAIN {
            return Err(AllocError);
        }
        Ok(NonNull::slice_from_raw_parts(allocate_plain(layout.size().max(1)), layout.size()))
    }

    #[inline]
    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller passes the layout that it allocated with.
        unsafe { free_plain(block, layout.size().max(1)) }
    }

    unsafe fn grow(&self, block: NonNull<u8>, old: Layout, new: Layout) -> Result<NonNull<[u8]>, AllocError> {
        // SAFETY: the caller passes the layout that it allocated with, and a larger one.
        let block = unsafe { grow_plain(block, old.size().max(1), new.size().max(1)) };
        Ok(NonNull::slice_from_raw_parts(block, new.size()))
    }
}
