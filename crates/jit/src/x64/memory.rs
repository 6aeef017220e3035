//! Memory for machine code, which is never writable and executable at once.
//!
//! Functions are packed into chunks, and a chunk is unmapped with its last function. Chunks lie just below the
//! program's own code if they can, so that calls into the runtime are direct.

use super::assembler::{ALIGNMENT, Assembly};
use std::cell::Cell;
use std::io::{Error, Result};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

const PAGE: usize = 4096;
const CHUNK: usize = 128 << 10;
/// The addresses that are asked for lie in a window of this size, this far below the runtime.
const WINDOW: usize = 512 << 20;

struct Chunk {
    start: *mut u8,
    size: usize,
    /// The size of all the chunks of its space.
    total: Rc<Cell<usize>>,
}

impl Drop for Chunk {
    fn drop(&mut self) {
        self.total.update(|total| total - self.size);
        // SAFETY: this is the whole of a mapping of ours, and none of its functions is left.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}

/// A function, which can be run for as long as this is kept.
pub struct Installed {
    pub entry: *const u8,
    _chunk: Rc<Chunk>,
}

#[derive(Default)]
pub struct CodeSpace {
    /// The chunk that is being filled, and how much of it is used.
    open: Option<(Rc<Chunk>, usize)>,
    total: Rc<Cell<usize>>,
}

impl CodeSpace {
    pub fn size(&self) -> usize {
        self.total.get()
    }

    fn map(&self, size: usize) -> Result<Rc<Chunk>> {
        static MAPPED: AtomicUsize = AtomicUsize::new(0);
        let window = (creole_heap::free_block as *const () as usize / PAGE * PAGE).saturating_sub(2 * WINDOW);
        let hint = window + MAPPED.fetch_add(size, Ordering::Relaxed) % WINDOW;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: without `MAP_FIXED` the address is only a hint, so no existing mapping is replaced.
        let start = unsafe { libc::mmap(hint as *mut _, size, libc::PROT_NONE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(Error::last_os_error());
        }
        self.total.update(|total| total + size);
        Ok(Rc::new(Chunk { start: start.cast(), size, total: self.total.clone() }))
    }

    pub fn install(&mut self, assembly: Assembly) -> Result<Installed> {
        let (room, entry) = (assembly.room(), assembly.entry);
        let (chunk, used) = match self.open.take().filter(|(chunk, used)| used + room <= chunk.size) {
            Some(open) => open,
            None => (self.map(room.next_multiple_of(CHUNK))?, 0),
        };
        let start = chunk.start.wrapping_add(used);
        let bytes = assembly.place(start as usize);
        let (pages, length) = (start.wrapping_sub(used % PAGE).cast(), used % PAGE + bytes.len());
        // SAFETY: the bytes fit in the unused part of the chunk. Only this thread runs the functions that share their
        // first page, and it is here.
        unsafe {
            if libc::mprotect(pages, length, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return Err(Error::last_os_error());
            }
            start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            if libc::mprotect(pages, length, libc::PROT_READ | libc::PROT_EXEC) != 0 {
                // A page that was executable before can be made so again, so no function is lost.
                assert!(used == 0, "{}", Error::last_os_error());
                return Err(Error::last_os_error());
            }
        }
        self.open = Some((chunk.clone(), (used + bytes.len()).next_multiple_of(ALIGNMENT)));
        Ok(Installed { entry: start.wrapping_add(entry), _chunk: chunk })
    }
}
