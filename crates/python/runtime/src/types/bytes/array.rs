//! `bytearray`, and the methods that change one. Each runs any guest code before it looks at the length.

use super::{byte, construct, methods, try_gather};
use crate::native::type_name;
use crate::types::slice::Slice;
use crate::types::text::{self, Strand, sequence};
use crate::{TypeDef, bail, unbox};
use creole_heap::{Buf, Heap, Locked, Native, Str, Trace, Untraced, Value, new_buf};
use creole_vm::{Cx, Keywords, Result, builtins};
use std::rc::Rc;

pub static BYTE_ARRAY: TypeDef = TypeDef {
    methods: &text::with_shared::<11>(&[
        methods::Methods::BUILTINS,
        crate::types::memory_view::Exporting::BUILTINS,
        Mutable::BUILTINS,
    ]),
    class_methods: &[methods::ClassMethods::BUILTINS],
    static_methods: &[methods::StaticMethods::BUILTINS],
    is_unhashable: true,
    ..TypeDef::with_payload::<ByteArray>("bytearray")
};

static ITERATOR: TypeDef = sequence::iterator_type("bytearray_iterator");

/// A reader shares the bytes, so that it needs no copy and sees no change while it runs. Each view holds a count
/// of the second field.
#[derive(Trace)]
pub struct ByteArray(Untraced<Locked<Rc<Buf<u8>>>>, Untraced<Rc<()>>);

type This = Native<ByteArray>;

impl ByteArray {
    pub fn new(bytes: &[u8]) -> Self {
        let mut buffer = new_buf(bytes.len());
        buffer.extend_from_slice(bytes);
        Self(Untraced(Locked::new(Rc::new(buffer))), Untraced::default())
    }

    pub fn export(&self) -> Rc<()> {
        self.1.0.clone()
    }

    /// The bytes, to change their number.
    pub fn resizable<'a>(&'a self, cx: &'a mut Cx) -> Result<&'a mut Buf<u8>> {
        if Rc::strong_count(&self.1) > 1 {
            bail!(cx, BUFFER_ERROR, "Existing exports of data: object cannot be re-sized");
        }
        Ok(self.bytes_mut(cx))
    }

    #[inline]
    pub fn strand(&self, heap: &Heap) -> Strand {
        Strand::Array(self.0.cloned(heap))
    }

    #[inline]
    pub fn bytes<'a>(&'a self, heap: &'a Heap) -> &'a [u8] {
        self.0.get(heap)
    }

    #[inline]
    pub fn bytes_mut<'a>(&'a self, heap: &'a mut Heap) -> &'a mut Buf<u8> {
        Rc::make_mut(self.0.get_mut(heap))
    }

    pub fn append(&self, cx: &mut Cx, more: &[u8]) -> Result<()> {
        let (length, room) = (self.bytes(cx).len() + more.len(), self.0.get(cx).capacity());
        if length > room {
            cx.reserve(length, 2)?;
        }
        if !more.is_empty() {
            self.resizable(cx)?.extend_from_slice(more);
        }
        Ok(())
    }

    /// Replaces what a slice picks. An empty replacement deletes it, whatever the step.
    fn replace(&self, cx: &mut Cx, slice: &Slice, new: &[u8]) -> Result<()> {
        let (start, step, count) = slice.bounds(cx)?.indices(self.bytes(cx).len());
        let positions = (0..count as i64).map(|index| (start + index * step) as usize);
        if step != 1 && !new.is_empty() && new.len() != count {
            bail!(cx, VALUE_ERROR, "attempt to assign bytes of size {} to extended slice of size {count}", new.len());
        }
        cx.reserve(new.len(), 2)?;
        let bytes = if new.len() == count { self.bytes_mut(cx) } else { self.resizable(cx)? };
        if step == 1 {
            bytes.splice(start as usize..start as usize + count, new.iter().copied());
        } else if new.is_empty() {
            let mut kept = vec![true; bytes.len()];
            positions.for_each(|position| kept[position] = false);
            let mut kept = kept.into_iter();
            bytes.retain(|_| kept.next() == Some(true));
        } else {
            positions.zip(new).for_each(|(position, &byte)| bytes[position] = byte);
        }
        Ok(())
    }

    fn position(&self, cx: &mut Cx, key: &Value) -> Result<usize> {
        let index = sequence::index(cx, "bytearray", key)?;
        let length = self.bytes(cx).len();
        sequence::position(cx, "bytearray ", index, length)
    }
}

pub fn new_array(cx: &mut Cx, bytes: &[u8]) -> Value {
    BYTE_ARRAY.make(cx, ByteArray::new(bytes)).into()
}

#[builtins]
impl Mutable {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        BYTE_ARRAY.make_as(cx, class, ByteArray::new(&[]))
    }

    fn __init__(
        cx: &mut Cx,
        this: This,
        source: Option<&Value>,
        encoding: Option<Str>,
        errors: Option<Str>,
    ) -> Result<()> {
        let bytes = construct(cx, "bytearray", source, encoding, errors)?;
        this.resizable(cx)?.clear();
        this.append(cx, &bytes)
    }

    fn __repr__(cx: &mut Cx, this: This) -> String {
        let quoted = text::quote(&this.strand(cx)).to_string();
        let quoted = if quoted.starts_with('"') { quoted.replace('\'', "\\'") } else { quoted };
        format!("{}(b{quoted})", type_name(cx, &this.into()))
    }

    fn __iter__(cx: &mut Cx, this: This) -> Value {
        sequence::units(cx, &ITERATOR, this.into())
    }

    fn __setitem__(cx: &mut Cx, this: This, key: &Value, value: &Value) -> Result<()> {
        let Some(slice) = key.payload::<Slice>() else {
            let (index, byte) = (sequence::index(cx, "bytearray", key)?, byte(cx, value, "byte")?);
            let position = this.position(cx, &index.into())?;
            this.bytes_mut(cx)[position] = byte;
            return Ok(());
        };
        match try_gather(cx, value, "byte")? {
            Some(new) => this.replace(cx, slice, &new),
            None => bail!(cx, TYPE_ERROR, "can assign only bytes, buffers, or iterables of ints in range(0, 256)"),
        }
    }

    fn __delitem__(cx: &mut Cx, this: This, key: &Value) -> Result<()> {
        match key.payload::<Slice>() {
            Some(slice) => this.replace(cx, slice, &[]),
            None => {
                this.position(cx, key).and_then(|position| this.resizable(cx).map(|bytes| _ = bytes.remove(position)))
            }
        }
    }

    fn __iadd__(cx: &mut Cx, this: This, other: &Value) -> Result<This> {
        let Some(more) = Strand::of(cx, other).filter(|more| !more.is_text()) else {
            bail!(cx, TYPE_ERROR, "can't concat {} to bytearray", type_name(cx, other))
        };
        this.append(cx, &more).map(|()| this)
    }

    fn __imul__(cx: &mut Cx, this: This, times: i64) -> Result<This> {
        let (times, length) = (times.max(0) as usize, this.bytes(cx).len());
        cx.reserve(times, 2 * length)?;
        let repeated = this.bytes(cx).repeat(times);
        this.resizable(cx)?.clear();
        this.append(cx, &repeated).map(|()| this)
    }

    fn append(cx: &mut Cx, this: This, item: &Value) -> Result<()> {
        byte(cx, item, "byte").and_then(|byte| this.append(cx, &[byte]))
    }

    fn extend(cx: &mut Cx, this: This, iterable_of_ints: &Value) -> Result<()> {
        match (try_gather(cx, iterable_of_ints, "byte")?, unbox(iterable_of_ints).as_str()) {
            (Some(more), _) => this.append(cx, &more),
            (_, Some(text)) if text.is_empty() => Ok(()),
            (_, Some(_)) => bail!(cx, TYPE_ERROR, "expected iterable of integers; got: 'str'"),
            _ => bail!(cx, TYPE_ERROR, "can't extend bytearray with {}", type_name(cx, iterable_of_ints)),
        }
    }

    fn insert(cx: &mut Cx, this: This, index: i64, item: &Value) -> Result<()> {
        let (byte, length) = (byte(cx, item, "byte")?, this.bytes(cx).len() as i64);
        this.resizable(cx)?.insert(if index < 0 { index + length } else { index }.clamp(0, length) as usize, byte);
        Ok(())
    }

    fn pop(cx: &mut Cx, this: This, #[default(-1)] index: i64) -> Result<u32> {
        let length @ 1.. = this.bytes(cx).len() else { bail!(cx, INDEX_ERROR, "pop from empty bytearray") };
        sequence::position(cx, "pop ", index, length)
            .and_then(|position| Ok(this.resizable(cx)?.remove(position).into()))
    }

    fn remove(cx: &mut Cx, this: This, value: &Value) -> Result<()> {
        let Some(position) = memchr::memchr(byte(cx, value, "byte")?, this.bytes(cx)) else {
            bail!(cx, VALUE_ERROR, "value not found in bytearray")
        };
        this.resizable(cx)?.remove(position);
        Ok(())
    }

    fn resize(cx: &mut Cx, this: This, size: i64) -> Result<()> {
        let Ok(size) = usize::try_from(size) else {
            bail!(cx, VALUE_ERROR, "Can only resize to positive sizes, got {size}")
        };
        if size == this.bytes(cx).len() {
            return Ok(());
        }
        cx.reserve(size, 1).and_then(|()| this.resizable(cx).map(|bytes| bytes.resize(size, 0)))
    }

    fn reverse(cx: &mut Cx, this: This) {
        this.bytes_mut(cx).reverse();
    }

    fn clear(cx: &mut Cx, this: This) -> Result<()> {
        this.resizable(cx).map(|bytes| *bytes = new_buf(0))
    }

    fn __reduce__(cx: &mut Cx, this: This) -> Result<creole_heap::Tuple> {
        let bytes = Value::bytes(this.bytes(cx));
        crate::reduce::by_calling(cx, &this.into(), creole_heap::Tuple::new([bytes]))
    }

    fn __alloc__(cx: &mut Cx, this: This) -> usize {
        this.0.get(cx).capacity() + 1
    }

    fn copy(cx: &mut Cx, this: This) -> Value {
        let bytes = this.strand(cx);
        new_array(cx, &bytes)
    }
}
