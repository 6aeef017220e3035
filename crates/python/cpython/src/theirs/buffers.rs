//! Sharing memory in both directions.

use super::api::{Buffer, Raw, Slot, TypeSpecification, api};
use super::object::{Failed, Gil, Object, Result};
use super::side;
use crate::message::Memory;
use std::ffi::{CStr, c_int};

/// The memory behind a `memoryview` that nothing else holds, and so nothing can release.
pub fn memory_of(view: Object<'_>) -> Result<Memory> {
    const STRIDES_AND_FORMAT: c_int = 0x1C;
    // SAFETY: zeros are a valid record. Once it is filled, its arrays have an entry for each dimension and its format is
    // a C string, until it is released. The view keeps the memory itself in place.
    let (buffer, shape, strides, format) = unsafe {
        let mut buffer: Buffer = std::mem::zeroed();
        ((api().PyObject_GetBuffer)(view.raw(), &raw mut buffer, STRIDES_AND_FORMAT) == 0)
            .then_some(())
            .ok_or(Failed)?;
        let each = |numbers: *const isize| {
            (0..buffer.dimensions as usize).map(|index| *numbers.add(index)).collect::<Vec<_>>()
        };
        let described = (each(buffer.shape), each(buffer.strides), CStr::from_ptr(buffer.format).to_bytes().to_vec());
        (api().PyBuffer_Release)(&raw mut buffer);
        (buffer, described.0, described.1, described.2)
    };
    let (rows, size) = (shape.first().copied().unwrap_or(1), buffer.length);
    let row_size = size.checked_div(rows).unwrap_or(buffer.item_size);
    let stride = strides.first().copied().filter(|_| rows > 1 && size > 0).unwrap_or(row_size);
    let letter = match format
        .strip_prefix(b"@")
        .or(format.strip_prefix(b"<"))
        .or(format.strip_prefix(b"="))
        .unwrap_or(&format)
    {
        &[letter] => {
            creole_python_runtime::buffer::Format::new(letter).filter(|it| it.size() as isize == buffer.item_size)
        }
        _ => None,
    };
    let mut shape: Vec<_> = shape.into_iter().map(|length| length as usize).collect();
    // Items of any other format are seen as their bytes.
    shape.extend(letter.is_none().then_some(buffer.item_size as usize));
    let reach = stride * (rows - 1).max(0);
    let (start, length) =
        (buffer.start.addr().wrapping_add_signed(reach.min(0)), if size == 0 { 0 } else { reach.abs() + row_size });
    let stride = if rows > 1 {
        stride
    } else {
        shape.iter().skip(1).product::<usize>() as isize * letter.map_or(1, |it| it.size() as isize)
    };
    let (format, is_read_only) = (letter.map_or(b'B', |it| it.0), buffer.is_read_only != 0);
    Ok(Memory { owner: view.into_reference(), start, length: length as usize, format, shape, stride, is_read_only })
}

/// `_cpython_side.memory_of` gives another object to ask, or an address, a length and whether the bytes are read-only.
unsafe extern "C" fn export(this: Raw, buffer: *mut Buffer, flags: c_int) -> c_int {
    // SAFETY: CPython calls this with its lock, a live object and a record to fill. An address is that of a view of
    // Creole's, which the object keeps alive.
    unsafe {
        let gil = Gil::assumed();
        let Ok(answer) = side(gil, b"memory_of").and_then(|it| it.call(&[gil.shared(this as usize)])) else {
            return -1;
        };
        if answer.class().address() != api().PyTuple_Type {
            return (api().PyObject_GetBuffer)(answer.raw(), buffer, flags);
        }
        let numbers: Vec<_> = answer.items().into_iter().flatten().filter_map(|item| item.as_int()).collect();
        (api().PyBuffer_FillInfo)(buffer, this, numbers[0] as Raw, numbers[1] as isize, numbers[2] as c_int, flags)
    }
}

/// Whoever finds that a type has this keeps the buffer for as long as it uses the memory.
unsafe extern "C" fn release(_: Raw, _: *mut Buffer) {}

/// The base class of the proxies that have buffers.
pub fn exporter(gil: Gil<'_>) -> Result<Object<'_>> {
    const IS_BASE: u32 = 1 << 10;
    let slots = [Slot(1, export as *const _), Slot(2, release as *const _), Slot(0, std::ptr::null())];
    let specification = TypeSpecification {
        name: c"creole.Exporter".as_ptr(),
        size: 0,
        item_size: 0,
        flags: IS_BASE,
        slots: slots.as_ptr(),
    };
    // SAFETY: the slots are those for getting and releasing a buffer. The function keeps only the name, which is static.
    unsafe { gil.owned((api().PyType_FromSpec)(&raw const specification)) }
}
