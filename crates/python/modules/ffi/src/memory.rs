//! From buffers to addresses, and back.

use creole_heap::{Heap, Native, Value};
use creole_python_runtime::bail;
use creole_python_runtime::buffer::{Outside, View};
use creole_python_runtime::types::memory_view::MEMORY_VIEW;
use creole_vm::{Cx, Result, builtins};

/// Bytes at an address that is not null.
struct Span {
    start: *mut u8,
    length: usize,
}

impl Outside for Span {
    fn bytes<'a>(&'a self, _: &'a Heap) -> &'a [u8] {
        // SAFETY: the program vouches for the bytes. No guest code runs while the heap is borrowed, so none writes.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }

    fn write(&self, _: &mut Heap, offset: usize, bytes: &[u8]) {
        if self.length.checked_sub(offset).is_some_and(|room| bytes.len() <= room) {
            // SAFETY: the place lies within the span, which the program vouches for, and `copy` allows overlap.
            unsafe { std::ptr::copy(bytes.as_ptr(), self.start.add(offset), bytes.len()) }
        }
    }
}

fn not_null(cx: &mut Cx, address: i64) -> Result<*mut u8> {
    if address == 0 {
        bail!(cx, VALUE_ERROR, "NULL pointer access");
    }
    Ok(address as *mut u8)
}

#[builtins]
impl Functions {
    /// Where a buffer's bytes start. They stay there while a view of them lives.
    fn address_of(cx: &mut Cx, buffer: &Value) -> Result<usize> {
        let Some(view) = View::of(cx, buffer)? else { bail!(cx, TYPE_ERROR, "a bytes-like object is required") };
        Ok(view.bytes_at(cx, view.layout.offset, 0).as_ptr() as usize)
    }

    fn view_at(cx: &mut Cx, address: i64, length: i64) -> Result<Native<View>> {
        let Ok(length) = usize::try_from(length) else { bail!(cx, VALUE_ERROR, "size must not be negative") };
        // Whoever copies the bytes of a view counts on there being room for them.
        cx.reserve(length, 1)?;
        let start = if length == 0 && address == 0 { std::ptr::dangling_mut() } else { not_null(cx, address)? };
        let view = View::of_outside(cx, Box::new(Span { start, length }));
        Ok(MEMORY_VIEW.make(cx, view))
    }

    /// How many characters come before the first zero.
    fn text_length(cx: &mut Cx, address: i64, is_wide: bool) -> Result<usize> {
        let start = not_null(cx, address)?;
        // SAFETY: the program vouches for a text there.
        Ok(unsafe { if is_wide { libc::wcslen(start.cast()) } else { libc::strlen(start.cast()) } })
    }
}
