//! `bytes` and `bytearray`. Most of their methods are those of `str`.

mod array;
mod methods;

pub use array::{BYTE_ARRAY, ByteArray, new_array};

use super::int::{self, Index};
use super::text::{self, Strand, codec};
use crate::native::type_name;
use crate::{Boxed, TypeDef, bail, iteration, protocol, unbox};
use creole_heap::{Str, Tuple, Value};
use creole_vm::{Bytes, Cx, Result, builtins};

pub static BYTES: TypeDef = TypeDef {
    methods: &text::with_shared::<11>(&[
        methods::Methods::BUILTINS,
        super::memory_view::Exporting::BUILTINS,
        Immutable::BUILTINS,
    ]),
    class_methods: &[methods::ClassMethods::BUILTINS],
    static_methods: &[methods::StaticMethods::BUILTINS],
    ..TypeDef::with_payload::<Boxed>("bytes")
};

/// An integer from 0 to 255. The error calls it `what`.
pub fn byte(cx: &mut Cx, value: &Value, what: &str) -> Result<u8> {
    match u8::try_from(Index::of(cx, value)?.get().saturated()) {
        Ok(byte) => Ok(byte),
        Err(_) => bail!(cx, VALUE_ERROR, "{what} must be in range(0, 256)"),
    }
}

/// The bytes of a bytes-like value, or of one with `__bytes__`.
pub fn try_convert(cx: &mut Cx, source: &Value) -> Result<Option<Str>> {
    let converted =
        if source.as_object().is_some() { protocol::call_special(cx, source, "__bytes__", &[])? } else { None };
    match converted.as_ref().map(|result| (unbox(result).as_bytes(), result)) {
        Some((None, result)) => bail!(cx, TYPE_ERROR, "__bytes__ returned non-bytes (type {})", type_name(cx, result)),
        Some((bytes, _)) => Ok(bytes.cloned()),
        None => Ok(Strand::of(cx, source).filter(|strand| !strand.is_text()).map(|strand| strand.to_str())),
    }
}

/// The bytes of a bytes-like value, or of an iterable of integers.
fn try_gather(cx: &mut Cx, source: &Value, what: &str) -> Result<Option<Str>> {
    if let Some(strand) = Strand::of(cx, source) {
        return Ok((!strand.is_text()).then(|| strand.to_str()));
    }
    if let Some(bytes) = crate::buffer::try_read(cx, source)? {
        return Ok(Some(bytes.to_str()));
    }
    let Some(iterator) = iteration::try_iterator(cx, source)? else { return Ok(None) };
    let mut bytes = Str::empty();
    while let Some(item) = iteration::next(cx, &iterator)? {
        bytes.push([byte(cx, &item, what)?]);
    }
    Ok(Some(bytes))
}

/// The bytes of a bytes-like value, or of an iterable of integers, for the type that is named `target`.
pub fn gather(cx: &mut Cx, source: &Value, target: &str) -> Result<Str> {
    match try_gather(cx, source, if target == "bytes" { "bytes" } else { "byte" })? {
        Some(bytes) => Ok(bytes),
        None => bail!(cx, TYPE_ERROR, "cannot convert '{}' object to {target}", type_name(cx, source)),
    }
}

/// What the constructor of either type makes of its arguments.
fn construct(
    cx: &mut Cx,
    target: &str,
    source: Option<&Value>,
    encoding: Option<Str>,
    errors: Option<Str>,
) -> Result<Str> {
    if let Some(source) = source.filter(|_| target == "bytes" && encoding.is_none() && errors.is_none())
        && let Some(bytes) = try_convert(cx, source)?
    {
        return Ok(bytes);
    }
    match source.and_then(|source| unbox(source).as_str()) {
        Some(text) if encoding.is_some() => return codec::encode(cx, text, encoding, errors),
        Some(_) => bail!(cx, TYPE_ERROR, "string argument without an encoding"),
        None if encoding.is_some() => bail!(cx, TYPE_ERROR, "encoding without a string argument"),
        None if errors.is_some() => bail!(cx, TYPE_ERROR, "errors without a string argument"),
        None => {}
    }
    let Some(source) = source else { return Ok(Str::empty()) };
    match crate::errors::unless(cx, &crate::errors::TYPE_ERROR, |cx| int::try_index(cx, source))?
        .flatten()
        .map(|count| count.as_int())
    {
        None => gather(cx, source, target),
        Some(None) => bail!(cx, OVERFLOW_ERROR, "cannot fit 'int' into an index-sized integer"),
        Some(Some(..0)) => bail!(cx, VALUE_ERROR, "negative count"),
        Some(Some(count)) => cx.reserve(count as usize, 2).map(|()| vec![0; count as usize].into()),
    }
}

#[builtins]
impl Immutable {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        source: Option<&Value>,
        encoding: Option<Str>,
        errors: Option<Str>,
    ) -> Result<Value> {
        let bytes = construct(cx, "bytes", source, encoding, errors)?;
        BYTES.box_as(cx, class, Value::bytes(bytes))
    }

    fn __repr__(this: Bytes) -> Str {
        Str::concat(&Str::byte(b'b'), &text::quote(&Strand::Bytes(this.0)))
    }

    fn __hash__(this: Bytes) -> i64 {
        this.0.hash_code() as i64
    }

    fn __bytes__(this: Bytes) -> Bytes {
        this
    }

    fn __getnewargs__(this: Bytes) -> Tuple {
        Tuple::new([this])
    }
}
