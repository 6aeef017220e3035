//! Bytes-like objects. A [`View`] describes some of the bytes of a `bytes`, a `bytearray` or C's memory, and is a
//! `memoryview`.

use crate::native::type_name;
use crate::types::bytes::ByteArray;
use crate::types::int::{self, Index};
use crate::types::text::Strand;
use crate::{TypeDef, bail, protocol, unbox};
use creole_heap::{Heap, Locked, Native, Str, Trace, Untraced, Value};
use creole_vm::{Cx, FromArg, Result};
use std::cell::Cell;
use std::rc::Rc;

/// A native number format, by its letter in `struct`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format(pub u8);

impl Format {
    pub const BYTE: Self = Self(b'B');

    pub fn new(letter: u8) -> Option<Self> {
        b"cbB?hHiIlLqQnNPfd".contains(&letter).then_some(Self(letter))
    }

    pub fn size(self) -> usize {
        match self.0 {
            b'c' | b'b' | b'B' | b'?' => 1,
            b'h' | b'H' => 2,
            b'i' | b'I' | b'f' | b'u' | b'w' => 4,
            _ => 8,
        }
    }

    fn is_signed(self) -> bool {
        self.0.is_ascii_lowercase()
    }

    pub fn unpack(self, cx: &mut Cx, bytes: [u8; 8]) -> Value {
        let (bits, spare) = (u64::from_le_bytes(bytes), 64 - 8 * self.size());
        match self.0 {
            b'c' => Value::bytes(Str::byte(bytes[0])),
            b'?' => (bits != 0).into(),
            b'f' => f64::from(f32::from_bits(bits as u32)).into(),
            b'd' => f64::from_bits(bits).into(),
            b'u' | b'w' => Str::from_code_point((bits as u32).min(char::MAX.into())).into(),
            _ if self.is_signed() => ((bits << spare) as i64 >> spare).into(),
            _ => i64::try_from(bits).map_or_else(|_| int::from_big(cx, bits.into()), Value::int),
        }
    }

    /// The bytes of a value, unless it is out of range.
    pub fn pack(self, cx: &mut Cx, value: &Value) -> Result<Option<[u8; 8]>> {
        let bits = match self.0 {
            b'c' => match unbox(value).as_bytes() {
                Some(bytes) => (bytes.len() == 1).then(|| bytes[0].into()),
                None => bail!(cx, TYPE_ERROR, "memoryview: invalid type for format 'c'"),
            },
            b'?' => Some(protocol::truth(cx, value)?.into()),
            b'f' => Some((protocol::real(cx, value)? as f32).to_bits().into()),
            b'd' => Some(protocol::real(cx, value)?.to_bits()),
            b'u' | b'w' => match unbox(value).as_str().filter(|text| text.char_count() == 1) {
                Some(text) => text.code_points().next().map(u64::from),
                None => bail!(cx, TYPE_ERROR, "array item must be a unicode character, not {}", type_name(cx, value)),
            },
            _ => {
                let number = value.as_int().map_or_else(
                    || Index::of(cx, value).map(|it| i128::try_from(&*it.get().big()).ok()),
                    |int| Ok(Some(int.into())),
                )?;
                let span = 1_i128 << (8 * self.size());
                number
                    .filter(|number| if self.is_signed() { -span / 2..span / 2 } else { 0..span }.contains(number))
                    .map(|number| number as u64)
            }
        };
        Ok(bits.map(u64::to_le_bytes))
    }
}

/// The payload of `array.array`: numbers of one format, in a hidden `bytearray`.
#[derive(Trace)]
pub struct Numbers {
    pub storage: Native<ByteArray>,
    pub format: Untraced<Format>,
}

/// Bytes that lie outside the heap, and keep their place and length.
pub trait Outside {
    fn bytes<'a>(&'a self, heap: &'a Heap) -> &'a [u8];

    /// Writes nothing unless all of it fits.
    fn write(&self, heap: &mut Heap, offset: usize, bytes: &[u8]);
}

#[derive(Trace)]
struct Memory(Untraced<Box<dyn Outside>>);

static MEMORY: TypeDef = TypeDef { is_final: true, ..TypeDef::with_payload::<Memory>("memory") };

/// Where a view's items lie. Only its first dimension may have gaps.
#[derive(Clone)]
pub struct Layout {
    pub offset: usize,
    pub format: Format,
    pub shape: Vec<usize>,
    pub stride: isize,
    pub is_read_only: bool,
}

impl Layout {
    /// The bytes of one item of the first dimension.
    pub fn row_size(&self) -> usize {
        self.format.size() * self.shape.iter().skip(1).product::<usize>()
    }

    pub fn rows(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    pub fn size(&self) -> usize {
        self.rows() * self.row_size()
    }

    pub fn is_contiguous(&self) -> bool {
        self.rows() < 2 || self.stride == self.row_size() as isize
    }

    pub fn row_offset(&self, row: usize) -> usize {
        self.offset.wrapping_add_signed(row as isize * self.stride)
    }
}

#[derive(Trace)]
pub struct View {
    /// The object that was asked for its bytes, and the storage that has them; unset once released.
    pub owners: Locked<(Value, Value)>,
    pub layout: Untraced<Layout>,
    /// Keeps a `bytearray` from being resized.
    pub export: Untraced<Cell<Option<Rc<()>>>>,
    /// How many of its own methods are running guest code, and need it to stay.
    pub users: Cell<u32>,
    pub hash: Cell<Option<i64>>,
}

impl View {
    pub fn new(source: Value, storage: Value, layout: Layout) -> Self {
        let export = Untraced(Cell::new(storage.payload::<ByteArray>().map(ByteArray::export)));
        Self {
            owners: Locked::new((source, storage)),
            layout: Untraced(layout),
            export,
            users: Cell::new(0),
            hash: Cell::new(None),
        }
    }

    pub fn of_outside(cx: &mut Cx, memory: Box<dyn Outside>) -> Self {
        let shape = vec![memory.bytes(cx).len()];
        let layout = Layout { offset: 0, format: Format::BYTE, shape, stride: 1, is_read_only: false };
        Self::new(Value::NULL, MEMORY.make(cx, Memory(Untraced(memory))).into(), layout)
    }

    pub fn while_in_use<T>(&self, cx: &mut Cx, work: impl FnOnce(&mut Cx) -> T) -> T {
        self.users.update(|users| users + 1);
        let outcome = work(cx);
        self.users.update(|users| users - 1);
        outcome
    }

    pub fn is_released(&self, heap: &Heap) -> bool {
        self.owners.get(heap).1.is_unset()
    }

    pub fn check(&self, cx: &mut Cx) -> Result<()> {
        if self.is_released(cx) {
            bail!(cx, VALUE_ERROR, "operation forbidden on released memoryview object");
        }
        Ok(())
    }

    pub fn with_layout(&self, heap: &Heap, layout: Layout) -> Self {
        let (source, storage) = self.owners.cloned(heap);
        Self::new(source, storage, layout)
    }

    /// A view of anything that has bytes.
    pub fn of(cx: &mut Cx, source: &Value) -> Result<Option<Self>> {
        if let Some(view) = source.payload::<Self>() {
            return view.check(cx).map(|()| Some(view.with_layout(cx, view.layout.0.clone())));
        }
        let (storage, format) = source
            .payload::<Numbers>()
            .map_or((unbox(source).clone(), Format::BYTE), |it| ((&it.storage).into(), *it.format));
        if let Some(bytes) = storage_bytes(cx, &storage) {
            let (shape, is_read_only) = (vec![bytes.len() / format.size()], storage.as_bytes().is_some());
            return Ok(Some(Self::new(
                source.clone(),
                storage,
                Layout { offset: 0, format, shape, stride: format.size() as isize, is_read_only },
            )));
        }
        const EVERYTHING_READ_ONLY: Value = Value::int(0x11C);
        match protocol::call_special(cx, source, "__buffer__", &[EVERYTHING_READ_ONLY])? {
            Some(view) if view.payload::<Self>().is_some() => Self::of(cx, &view),
            Some(_) => bail!(cx, TYPE_ERROR, "__buffer__ returned non-memoryview object"),
            None => Ok(None),
        }
    }

    /// Some of the storage, or nothing once the view is released.
    pub fn bytes_at<'a>(&'a self, heap: &'a Heap, offset: usize, length: usize) -> &'a [u8] {
        storage_bytes(heap, &self.owners.get(heap).1)
            .and_then(|bytes| bytes.get(offset..)?.get(..length))
            .unwrap_or_default()
    }

    pub fn write_at(&self, heap: &mut Heap, offset: usize, bytes: &[u8]) {
        let storage = self.owners.get(heap).1.clone();
        if let Some(memory) = storage.payload::<Memory>() {
            return memory.0.write(heap, offset, bytes);
        }
        let place = storage
            .payload::<ByteArray>()
            .and_then(|array| array.bytes_mut(heap).get_mut(offset..)?.get_mut(..bytes.len()));
        place.into_iter().for_each(|place| place.copy_from_slice(bytes));
    }

    pub fn to_bytes(&self, heap: &Heap) -> Str {
        let layout = &*self.layout;
        match layout.is_contiguous() {
            true => Str::new(self.bytes_at(heap, layout.offset, layout.size())),
            false => (0..layout.rows())
                .flat_map(|row| self.bytes_at(heap, layout.row_offset(row), layout.row_size()))
                .copied()
                .collect::<Vec<_>>()
                .into(),
        }
    }
}

fn storage_bytes<'a>(heap: &'a Heap, storage: &'a Value) -> Option<&'a [u8]> {
    storage
        .as_bytes()
        .map(Str::as_bytes)
        .or_else(|| storage.payload::<ByteArray>().map(|array| array.bytes(heap)))
        .or_else(|| storage.payload::<Memory>().map(|memory| memory.0.bytes(heap)))
}

/// The item whose bytes start a slice, as [`Format::unpack`] takes it.
pub fn item_bytes(bytes: &[u8]) -> [u8; 8] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

pub fn try_read(cx: &mut Cx, value: &Value) -> Result<Option<Strand>> {
    match Strand::of(cx, value) {
        Some(strand) => Ok((!strand.is_text()).then_some(strand)),
        None => Ok(View::of(cx, value)?.map(|view| Strand::Bytes(view.to_bytes(cx)))),
    }
}

pub fn read(cx: &mut Cx, value: &Value) -> Result<Strand> {
    match try_read(cx, value)? {
        Some(_) if value.payload::<View>().is_some_and(|view| !view.layout.is_contiguous()) => {
            bail!(cx, BUFFER_ERROR, "memoryview: underlying buffer is not C-contiguous")
        }
        Some(bytes) => Ok(bytes),
        None => bail!(cx, TYPE_ERROR, "a bytes-like object is required, not '{}'", type_name(cx, value)),
    }
}

/// A parameter that is any bytes-like object.
pub struct Readable(pub Strand);

impl FromArg<'_> for Readable {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        read(cx, value).map(Self)
    }
}

impl std::ops::Deref for Readable {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// A parameter that is a bytes-like object to write to.
pub struct Writable(View);

impl FromArg<'_> for Writable {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        match View::of(cx, value)?.filter(|view| !view.layout.is_read_only && view.layout.is_contiguous()) {
            Some(view) => Ok(Self(view)),
            None => {
                bail!(cx, TYPE_ERROR, "argument must be read-write bytes-like object, not {}", type_name(cx, value))
            }
        }
    }
}

impl Writable {
    pub fn size(&self) -> usize {
        self.0.layout.size()
    }

    /// Writes as much as fits, and says how much that is.
    pub fn write(&self, heap: &mut Heap, offset: usize, bytes: &[u8]) -> usize {
        let count = bytes.len().min(self.size().saturating_sub(offset));
        self.0.write_at(heap, self.0.layout.offset + offset, &bytes[..count]);
        count
    }
}
