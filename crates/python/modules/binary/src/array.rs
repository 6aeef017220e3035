//! `array`.

use creole_bytecode::{BinaryOp, Comparison};
use creole_heap::{List, Native, Str, Tuple, Untraced, Value};
use creole_python_runtime::buffer::{self, Format, Numbers, Readable, item_bytes};
use creole_python_runtime::class::{ClassInfo, Collection};
use creole_python_runtime::types::bytes::{BYTE_ARRAY, ByteArray};
use creole_python_runtime::types::{alias, memory_view, object, slice::Slice, text};
use creole_python_runtime::{
    ModuleDef, TypeDef, attribute, bail, comparisons, display, errors, iteration, protocol, raise, reduce, sequence,
    type_of, unbox,
};
use creole_vm::{Cx, Keywords, Result, builtins};

use creole_python_runtime::import;

const CODES: &str = "bBuwhHiIlLqQfd";

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&ARRAY],
    finish: Some(|cx, names| {
        let class = ARRAY.value(cx);
        let mutable = import::member(cx, "_collections_abc", "MutableSequence")?;
        attribute::call_method(cx, &mutable, "register", std::slice::from_ref(&class))?;
        names.set(cx, "ArrayType", class);
        names.set(cx, "typecodes", CODES);
        Ok(())
    }),
    ..ModuleDef::new("array")
};

static ARRAY: TypeDef = TypeDef {
    module: "array",
    methods: &[Protocols::BUILTINS, Methods::BUILTINS, Comparisons::BUILTINS, memory_view::Exporting::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_unhashable: true,
    finish: Some(|_, class| {
        _ = class.meta::<ClassInfo>().inspect(|info| info.collection.set(Some(Collection::Sequence)))
    }),
    ..TypeDef::with_payload::<Numbers>("array")
};

type This = Native<Numbers>;

fn numbers(cx: &mut Cx, format: Format, bytes: &[u8]) -> Numbers {
    Numbers { storage: BYTE_ARRAY.make(cx, ByteArray::new(bytes)), format: Untraced(format) }
}

fn new(cx: &mut Cx, format: Format, bytes: &[u8]) -> This {
    let payload = numbers(cx, format, bytes);
    ARRAY.make(cx, payload)
}

fn length(cx: &Cx, array: &Numbers) -> usize {
    array.storage.bytes(cx).len() / array.format.size()
}

fn is_text(array: &Numbers) -> bool {
    b"uw".contains(&array.format.0.0)
}

fn item(cx: &mut Cx, array: &Numbers, position: usize) -> Value {
    let bytes = item_bytes(array.storage.bytes(cx).chunks(array.format.size()).nth(position).unwrap_or_default());
    array.format.unpack(cx, bytes)
}

fn packed(cx: &mut Cx, array: &Numbers, value: &Value) -> Result<[u8; 8]> {
    array.format.pack(cx, value)?.ok_or_else(|| {
        raise(
            cx,
            &errors::OVERFLOW_ERROR,
            format!("value is out of range for type code '{}'", char::from(array.format.0.0)),
        )
    })
}

fn position(cx: &mut Cx, array: &Numbers, key: &Value, what: &str) -> Result<usize> {
    if !sequence::has_index(cx, key) {
        bail!(cx, TYPE_ERROR, "array indices must be integers");
    }
    sequence::position(sequence::sized_index(cx, key, &errors::INDEX_ERROR)?, length(cx, array))
        .ok_or_else(|| raise(cx, &errors::INDEX_ERROR, format!("{what} index out of range")))
}

/// The bytes of another array of the same type.
fn operand(cx: &mut Cx, array: &Numbers, other: &Value) -> Result<Vec<u8>> {
    match other.payload::<Numbers>() {
        Some(other) if *other.format == *array.format => Ok(other.storage.bytes(cx).into()),
        Some(_) => bail!(cx, TYPE_ERROR, "can only combine with array of same kind"),
        None => bail!(cx, TYPE_ERROR, "can only combine array (not \"{}\") with array", type_of(cx, other).name),
    }
}

fn splice(cx: &mut Cx, array: &Numbers, items: std::ops::Range<usize>, new: &[u8]) -> Result<()> {
    let range = items.start * array.format.size()..items.end * array.format.size();
    cx.reserve(new.len(), 2)?;
    let bytes = if range.len() == new.len() { array.storage.bytes_mut(cx) } else { array.storage.resizable(cx)? };
    bytes.splice(range, new.iter().copied());
    Ok(())
}

fn replace_slice(cx: &mut Cx, array: &Numbers, slice: &Slice, new: &[u8]) -> Result<()> {
    let (bounds, size) = (slice.bounds(cx)?, array.format.size());
    let ((start, step, count), positions) =
        (bounds.indices(length(cx, array)), sequence::positions(bounds, length(cx, array)));
    if step == 1 {
        return splice(cx, array, start as usize..start as usize + count, new);
    } else if new.is_empty() && count > 0 {
        let (removed, mut offsets): (creole_heap::HashSet<_>, _) = (positions.collect(), 0..);
        return array
            .storage
            .resizable(cx)
            .map(|bytes| bytes.retain(|_| offsets.next().is_some_and(|offset| !removed.contains(&(offset / size)))));
    } else if new.len() != count * size {
        bail!(
            cx,
            VALUE_ERROR,
            "attempt to assign array of size {} to extended slice of size {count}",
            new.len() / size
        );
    }
    positions.zip(new.chunks(size)).try_for_each(|(position, bytes)| splice(cx, array, position..position + 1, bytes))
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &This, other: &Value) -> Result<Value> {
    let Some(other) = other.as_object().and_then(|it| it.native()) else { return Ok(object::not_implemented(cx)) };
    let [own, other] = [this.clone(), other].map(|array| Methods::tolist(cx, array));
    // Equal bits do not make two NaNs equal.
    match own
        .items(cx)
        .iter()
        .zip(other.items(cx))
        .find(|(left, right)| left.as_float().is_some_and(f64::is_nan) && left.is(right))
    {
        Some(_) => Ok(comparison.is_negated().into()),
        _ => sequence::compare(cx, comparison, &own, &other),
    }
}

comparisons!(Comparisons, This, compare);

#[builtins]
impl Protocols {
    fn __new__(cx: &mut Cx, class: &Value, code: Str, initializer: Option<&Value>, keywords: Keywords) -> Result<This> {
        let format = match code[..] {
            _ if keywords.0.is_some() && class.is(&ARRAY.value(cx)) => {
                bail!(cx, TYPE_ERROR, "array.array() takes no keyword arguments")
            }
            [letter] if CODES.as_bytes().contains(&letter) => Format(letter),
            [_] => bail!(cx, VALUE_ERROR, "bad typecode (must be b, B, u, h, H, i, I, l, L, q, Q, f or d)"),
            _ => bail!(
                cx,
                TYPE_ERROR,
                "array() argument 1 must be a unicode character, not a string of length {}",
                code.char_count()
            ),
        };
        if format.0 == b'u' {
            errors::warn(
                cx,
                &errors::DEPRECATION_WARNING,
                "The 'u' type code is deprecated and will be removed in Python 3.16",
            )?;
        }
        let payload = numbers(cx, format, &[]);
        let this = ARRAY.make_as(cx, class, payload)?;
        match initializer {
            Some(bytes) if unbox(bytes).as_bytes().is_some() || bytes.payload::<ByteArray>().is_some() => {
                buffer::read(cx, bytes).and_then(|it| Methods::frombytes(cx, this.clone(), Readable(it)))?
            }
            Some(other) if other.payload::<Numbers>().is_some_and(is_text) && !is_text(&this) => {
                bail!(cx, TYPE_ERROR, "cannot use a unicode array to initialize an array with typecode '{code}'")
            }
            Some(text) if unbox(text).as_str().is_some() && !is_text(&this) => {
                bail!(cx, TYPE_ERROR, "cannot use a str to initialize an array with typecode '{code}'")
            }
            Some(items) => iteration::for_each(cx, items, |cx, item| Methods::append(cx, this.clone(), &item))?,
            None => {}
        }
        Ok(this)
    }

    fn __len__(cx: &mut Cx, this: This) -> usize {
        length(cx, &this)
    }

    fn __iter__(cx: &mut Cx, this: This) -> Value {
        iteration::by_index(cx, this.into())
    }

    fn __getitem__(cx: &mut Cx, this: This, key: &Value) -> Result<Value> {
        let Some(slice) = key.payload::<Slice>() else {
            return position(cx, &this, key, "array").map(|at| item(cx, &this, at));
        };
        let (positions, size) = (sequence::positions(slice.bounds(cx)?, length(cx, &this)), this.format.size());
        let bytes: Vec<_> = positions.flat_map(|at| &this.storage.bytes(cx)[at * size..][..size]).copied().collect();
        Ok(new(cx, *this.format, &bytes).into())
    }

    fn __setitem__(cx: &mut Cx, this: This, key: &Value, value: &Value) -> Result<()> {
        if let Some(slice) = key.payload::<Slice>() {
            return operand(cx, &this, value).and_then(|new| replace_slice(cx, &this, slice, &new));
        }
        let (bytes, at, size) =
            (packed(cx, &this, value)?, position(cx, &this, key, "array assignment")?, this.format.size());
        this.storage.bytes_mut(cx)[at * size..][..size].copy_from_slice(&bytes[..size]);
        Ok(())
    }

    fn __delitem__(cx: &mut Cx, this: This, key: &Value) -> Result<()> {
        match key.payload::<Slice>() {
            Some(slice) => replace_slice(cx, &this, slice, &[]),
            None => position(cx, &this, key, "array assignment").and_then(|at| splice(cx, &this, at..at + 1, &[])),
        }
    }

    fn __add__(cx: &mut Cx, this: This, other: &Value) -> Result<This> {
        let copy = Methods::copy(cx, this, None);
        Self::__iadd__(cx, copy, other)
    }

    fn __iadd__(cx: &mut Cx, this: This, other: &Value) -> Result<This> {
        operand(cx, &this, other).and_then(|more| this.storage.append(cx, &more)).map(|()| this)
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn repeat(cx: &mut Cx, this: This, count: i64) -> Result<This> {
        let copy = Methods::copy(cx, this, None);
        Self::__imul__(cx, copy, count)
    }

    fn __imul__(cx: &mut Cx, this: This, count: i64) -> Result<This> {
        protocol::binary(cx, BinaryOp::Mul, true, &(&this.storage).into(), &count.into()).map(|_| this)
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<Str> {
        let contents = if is_text(&this) {
            Methods::tounicode(cx, this.clone())?.into()
        } else {
            Methods::tolist(cx, this.clone()).into()
        };
        let (name, shown) =
            (type_of(cx, &(&this).into()).name.to_string(), [Str::byte(this.format.0.0).into(), contents]);
        display::call(cx, &name, &shown[..1 + length(cx, &this).min(1)], &[])
    }

    fn __reduce_ex__(cx: &mut Cx, this: This, protocol: i64) -> Result<Tuple> {
        let (code, state) =
            (Value::from(Str::byte(this.format.0.0)), attribute::find(cx, &(&this).into(), &"__dict__".into())?);
        if protocol < 3 {
            return Ok(reduce::by_class(
                this.object(),
                [code, Methods::tolist(cx, this.clone()).into()],
                Some(state.into()),
            ));
        }
        let kind = MACHINE_FORMATS.iter().position(|&(letter, is_big)| !is_big && letter == canonical(*this.format));
        let arguments =
            Tuple::new([type_of(cx, &(&this).into()).value().clone(), code, kind.into(), Methods::tobytes(cx, this)]);
        Ok(Tuple::new([import::member(cx, "array", "_array_reconstructor")?, arguments.into(), state.into()]))
    }
}

/// The forms that a pickle may give items in, by number: a letter, and whether it is big-endian. `t` is UTF-16.
#[rustfmt::skip]
const MACHINE_FORMATS: [(u8, bool); 22] = [
    (b'B', false), (b'b', false), (b'H', false), (b'H', true), (b'h', false), (b'h', true), (b'I', false), (b'I', true),
    (b'i', false), (b'i', true), (b'Q', false), (b'Q', true), (b'q', false), (b'q', true), (b'f', false), (b'f', true),
    (b'd', false), (b'd', true), (b't', false), (b't', true), (b'w', false), (b'w', true),
];

fn canonical(format: Format) -> u8 {
    match format.0 {
        b'l' => b'q',
        b'L' => b'Q',
        b'u' => b'w',
        letter => letter,
    }
}

#[builtins]
impl Functions {
    fn _array_reconstructor_(
        cx: &mut Cx,
        class: &Value,
        code: Str,
        kind: i64,
        bytes: creole_vm::Bytes,
    ) -> Result<This> {
        let mut array = Protocols::__new__(cx, class, code, None, Keywords::default())?;
        let Some(&(letter, is_big)) = MACHINE_FORMATS.get(kind as usize) else {
            bail!(cx, VALUE_ERROR, "third argument must be a valid machine format code.")
        };
        if letter == b't' {
            let text =
                text::codec::decode(cx, &bytes.0, Some(if is_big { "utf-16-be" } else { "utf-16-le" }.into()), None)?;
            return Methods::fromunicode(cx, array.clone(), text).map(|()| array);
        } else if letter != canonical(*array.format) {
            array = Protocols::__new__(cx, class, Str::byte(letter), None, Keywords::default())?;
        }
        Methods::frombytes(cx, array.clone(), Readable(text::Strand::Bytes(bytes.0)))?;
        is_big.then(|| Methods::byteswap(cx, array.clone()));
        Ok(array)
    }
}

#[builtins]
impl Methods {
    #[name("__copy__")]
    #[name("__deepcopy__")]
    fn copy(cx: &mut Cx, this: This, _memo: Option<&Value>) -> This {
        let bytes = this.storage.strand(cx);
        new(cx, *this.format, &bytes)
    }

    fn append(cx: &mut Cx, this: This, value: &Value) -> Result<()> {
        packed(cx, &this, value).and_then(|bytes| this.storage.append(cx, &bytes[..this.format.size()]))
    }

    fn extend(cx: &mut Cx, this: This, items: &Value) -> Result<()> {
        match items.payload::<Numbers>() {
            Some(_) => Protocols::__iadd__(cx, this, items).map(drop),
            None => iteration::for_each(cx, items, |cx, item| Self::append(cx, this.clone(), &item)),
        }
    }

    fn insert(cx: &mut Cx, this: This, index: i64, value: &Value) -> Result<()> {
        let (bytes, at) = (packed(cx, &this, value)?, sequence::nearest(index, length(cx, &this)));
        splice(cx, &this, at..at, &bytes[..this.format.size()])
    }

    fn pop(cx: &mut Cx, this: This, #[default(-1)] index: i64) -> Result<Value> {
        let at = position(cx, &this, &index.into(), "pop")?;
        let taken = item(cx, &this, at);
        splice(cx, &this, at..at + 1, &[]).map(|()| taken)
    }

    fn index(cx: &mut Cx, this: This, value: &Value, start: Option<&Value>, stop: Option<&Value>) -> Result<usize> {
        let items = Self::tolist(cx, this);
        sequence::index(cx, &items, value, [start, stop])?
            .ok_or_else(|| raise(cx, &errors::VALUE_ERROR, "array.index(x): x not in array"))
    }

    fn count(cx: &mut Cx, this: This, value: &Value) -> Result<usize> {
        let items = Self::tolist(cx, this);
        sequence::count(cx, &items, value)
    }

    fn remove(cx: &mut Cx, this: This, value: &Value) -> Result<()> {
        Self::index(cx, this.clone(), value, None, None).and_then(|at| Self::pop(cx, this, at as i64)).map(drop)
    }

    fn clear(cx: &mut Cx, this: This) -> Result<()> {
        this.storage.resizable(cx).map(|bytes| bytes.clear())
    }

    fn byteswap(cx: &mut Cx, this: This) {
        this.storage.bytes_mut(cx).chunks_mut(this.format.size()).for_each(<[u8]>::reverse);
    }

    fn reverse(cx: &mut Cx, this: This) {
        this.storage.bytes_mut(cx).reverse();
        Self::byteswap(cx, this);
    }

    fn buffer_info(cx: &mut Cx, this: This) -> Tuple {
        Tuple::new([this.storage.bytes(cx).as_ptr() as usize, length(cx, &this)])
    }

    fn tolist(cx: &mut Cx, this: This) -> List {
        (0..length(cx, &this)).map(|at| item(cx, &this, at)).collect()
    }

    fn tobytes(cx: &mut Cx, this: This) -> Value {
        Value::bytes(this.storage.bytes(cx))
    }

    fn tounicode(cx: &mut Cx, this: This) -> Result<Str> {
        let codes: Vec<_> =
            this.storage.bytes(cx).chunks(4).map(|bytes| u64::from_le_bytes(item_bytes(bytes)) as u32).collect();
        if !is_text(&this) || codes.iter().any(|&code| code > char::MAX.into()) {
            bail!(cx, VALUE_ERROR, "tounicode() may only be called on unicode type arrays ('u' or 'w')");
        }
        Ok(text::from_codes(codes))
    }

    fn tofile(cx: &mut Cx, this: This, file: &Value) -> Result<()> {
        let bytes = Self::tobytes(cx, this);
        attribute::call_method(cx, file, "write", &[bytes]).map(drop)
    }

    fn frombytes(cx: &mut Cx, this: This, bytes: Readable) -> Result<()> {
        if !bytes.len().is_multiple_of(this.format.size()) {
            bail!(cx, VALUE_ERROR, "bytes length not a multiple of item size");
        }
        this.storage.append(cx, &bytes)
    }

    fn fromlist(cx: &mut Cx, this: This, items: List) -> Result<()> {
        let more = new(cx, *this.format, &[]);
        Self::extend(cx, more.clone(), &items.into()).and_then(|()| Self::extend(cx, this, &more.into()))
    }

    fn fromunicode(cx: &mut Cx, this: This, text: Str) -> Result<()> {
        if !is_text(&this) {
            bail!(cx, VALUE_ERROR, "fromunicode() may only be called on unicode type arrays ('u' or 'w')");
        }
        Self::extend(cx, this, &text.into())
    }

    fn fromfile(cx: &mut Cx, this: This, file: &Value, count: i64) -> Result<()> {
        let wanted @ 0.. = count.saturating_mul(this.format.size() as i64) else {
            bail!(cx, VALUE_ERROR, "negative count")
        };
        let bytes = attribute::call_method(cx, file, "read", &[wanted.into()]).and_then(|it| buffer::read(cx, &it))?;
        Self::frombytes(cx, this, Readable(bytes.clone()))?;
        if bytes.len() as i64 != wanted {
            bail!(cx, EOF_ERROR, "read() didn't return enough bytes");
        }
        Ok(())
    }
}

#[builtins]
impl Getters {
    fn typecode(this: This) -> Str {
        Str::byte(this.format.0.0)
    }

    fn itemsize(this: This) -> usize {
        this.format.size()
    }
}
