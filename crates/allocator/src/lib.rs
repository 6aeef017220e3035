//! The command's allocator, for all that is not in a guest's heap.

pub use mimalloc::MiMalloc as Allocator;

/// By default, what the compilers have freed stays in the process for a second.
pub fn purge_soon() {
    /// `mi_option_purge_delay`, in milliseconds, which mimalloc's crate does not name.
    const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
    // SAFETY: the option exists, and any delay is valid.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 20) };
}
