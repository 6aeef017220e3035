//! Offsets and addresses for generated code.

use super::CompiledEntry;
use crate::{Bound, Code, Cx, Function, Generator};
use creole_heap::Value;
use creole_heap::layout::OBJECT_PAYLOAD;
use std::cell::Cell;
use std::mem::offset_of;

pub const FUNCTION_CODE: usize = OBJECT_PAYLOAD + offset_of!(Function, code);
pub const BOUND_FUNCTION: usize = OBJECT_PAYLOAD + offset_of!(Bound, function);
pub const BOUND_RECEIVER: usize = OBJECT_PAYLOAD + offset_of!(Bound, receiver);
pub const GENERATOR_FRAME: usize = OBJECT_PAYLOAD + offset_of!(Generator, frame);
/// A `u8`.
pub const GENERATOR_STATE: usize = OBJECT_PAYLOAD + offset_of!(Generator, state);

/// Where a function object points to its captures. A slice's two words have no promised order, so this asks a sample.
pub fn function_captures() -> usize {
    // SAFETY: a pointer to a slice is two plain words, as the transmute's size check confirms.
    let words: [usize; 2] = unsafe { std::mem::transmute(std::ptr::from_ref::<[Value]>(&[])) };
    OBJECT_PAYLOAD + offset_of!(Function, captures) + if words[0] == 0 { 8 } else { 0 }
}

/// A `u32`.
pub const TYPE_HABITS: usize = offset_of!(crate::Type, habits);

pub const CX_ASKER: usize = offset_of!(Cx, asker);
pub const CX_FRAME: usize = offset_of!(Cx, frame);
/// The current frame's `top` must not be past this. Frames may then reach [`STACK_SLACK`] bytes further.
pub const CX_STACK_END: usize = offset_of!(Cx, stack.end);
pub const CX_NATIVE_FLOOR: usize = offset_of!(Cx, stack.native_floor);
/// A `u32`.
pub const CX_DEPTH_LIMIT: usize = offset_of!(Cx, depth_limit);
pub const STACK_SLACK: usize = crate::frame::STACK_STEP;

impl Code {
    /// The shape of its function objects, once one has been made.
    pub fn function_shape(&self) -> Option<&'static creole_heap::Shape> {
        self.shapes[0].get().copied()
    }

    /// What a frame's `pc` holds at an instruction.
    pub fn address_of(&self, pc: usize) -> *const u32 {
        self.instructions().wrapping_add(pc)
    }

    /// The machine code for each word of the instructions. The table is never freed.
    pub fn entries(&self) -> *const Cell<Option<CompiledEntry>> {
        if self.inner_entries.get().is_null() {
            self.inner_entries.set(vec![Cell::new(None); self.proto.code.len()].leak().as_ptr());
        }
        self.inner_entries.get()
    }
}
