//! Offsets and addresses for generated code, which reads the heap's blocks directly.

use crate::alloc::state;
use crate::array::ArrayBody;
use crate::cell::CellBody;
use crate::header::Header;
use crate::list::{ListBody, TupleBody};
use crate::object::ObjectBody;
use crate::string::StrBody;
use crate::{Buf, Str, Value, new_buf};
use std::mem::offset_of;

pub const VALUE_PAYLOAD: usize = 8;
/// A `u32`.
pub const COUNT: usize = offset_of!(Header, count);
/// A `u8`.
pub const FLAGS: usize = offset_of!(Header, flags);
pub const STR_LEN: usize = offset_of!(StrBody, len);
pub const STR_BYTES: usize = size_of::<StrBody>();
pub const STR_ASCII_FLAG: u8 = crate::string::ASCII;
pub const STR_UTF8_FLAG: u8 = crate::string::UTF8;
/// Null for a packed array.
pub const ARRAY_HASHED: usize = offset_of!(ArrayBody, hashed);
pub const TUPLE_LEN: usize = offset_of!(TupleBody, len);
pub const TUPLE_ITEMS: usize = size_of::<TupleBody>();
pub const CELL_VALUE: usize = offset_of!(CellBody, value);
pub const CELL_ALIASING_FLAG: u8 = crate::cell::ALIASING;
pub const OBJECT_SHAPE: usize = offset_of!(ObjectBody, shape);
pub const SHAPE_OWNER: usize = offset_of!(crate::Shape, owner);
pub const OBJECT_PAYLOAD: usize = size_of::<ObjectBody>();

const ITEMS: usize = offset_of!(ListBody, items);
const _: () = assert!(offset_of!(crate::alloc::State, interrupted) == 4);
const _: () = assert!(ITEMS == offset_of!(ArrayBody, items) && OBJECT_PAYLOAD.is_multiple_of(16));

/// Where a list or a packed array keeps its items.
#[derive(Clone, Copy)]
pub struct Items {
    pub pointer: usize,
    pub len: usize,
    pub capacity: usize,
}

/// A vector's fields have no promised order, so this finds them in a sample.
pub fn items() -> Items {
    let mut sample: Buf<Value> = new_buf(3);
    sample.push(Value::NULL);
    // SAFETY: the vector is three plain words, as the transmute's size check confirms.
    let words: [usize; 3] = unsafe { std::mem::transmute(std::ptr::read(&sample)) };
    let find = |word| ITEMS + 8 * words.iter().position(|&field| field == word).expect("a vector has this field");
    Items { pointer: find(sample.as_ptr() as usize), len: find(1), capacity: find(sample.capacity()) }
}

/// The address of this thread's `u32` of [`Signal`](crate::Signal)s. The `u32` that interrupts it follows.
pub fn signals_address() -> usize {
    state().signals.as_ptr() as usize
}

/// The address of this thread's table of the 256 one-byte strings.
pub fn characters_address() -> usize {
    (0..=255).for_each(|byte| drop(Str::byte(byte)));
    state().characters.as_ptr() as usize
}
