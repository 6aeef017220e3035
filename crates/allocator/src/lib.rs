//! The command's allocator, for all that is not in a guest's heap.

pub use mimalloc::MiMalloc as Allocator;

/// `mi_option_purge_delay`, in milliseconds, which mimalloc's crate does not name.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

/// By default, what the compilers have freed stays in the process for a second.
pub fn purge_soon() {
    // SAFETY: the option exists, and any delay is valid.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 20) };
}

/// For a process that goes through the same memory again and again: fewer page faults, and fewer misses in the TLB.
pub fn keep_warm() {
    /// The size and the alignment of the one region that mimalloc reserves at first.
    const ARENA: (usize, usize) = (1 << 30, 32 << 20);
    let inside = Box::new(0_u8);
    let start = (&raw const *inside).addr() / ARENA.1 * ARENA.1;
    // SAFETY: the option exists, and any delay is valid. The advice changes no contents, wherever it applies.
    unsafe {
        libmimalloc_sys::mi_option_set(PURGE_DELAY, 10_000);
        libc::madvise(std::ptr::without_provenance_mut(start), ARENA.0, libc::MADV_HUGEPAGE);
    }
}
