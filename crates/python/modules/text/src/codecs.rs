//! `_codecs`. The codecs for escapes and for UTF-7 are the library's.

use creole_heap::{Dict, Str, Tuple, Value};
use creole_python_runtime::buffer::{self, Readable};
use creole_python_runtime::types::text::codec::{self, Decoded, Encoding, Registry};
use creole_python_runtime::types::text::codec_errors::{self, Handlers, SURROGATES, unit_bytes, unit_of};
use creole_python_runtime::{ModuleDef, bail, errors, import, mapping, protocol, unbox};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS, Plain::BUILTINS, Wide::BUILTINS, Borrowed::BUILTINS],
    ..ModuleDef::new("_codecs")
};

const BYTE_ORDER_MARK: u32 = 0xFEFF;
const UNDEFINED: u32 = 0xFFFE;

fn encoded(bytes: Str, text: &Str) -> Tuple {
    Tuple::new([Value::bytes(bytes), text.char_count().into()])
}

fn decoded((text, used): (Str, usize)) -> Tuple {
    Tuple::new([Value::from(text), used.into()])
}

fn wide_name(width: usize, order: i64) -> String {
    format!("utf-{}{}", 8 * width, ["-le", "", "-be"][(order.signum() + 1) as usize])
}

/// The order is negative for little-endian, positive for big-endian, and zero for a mark that says which.
fn encode_wide(cx: &mut Cx, width: usize, order: i64, text: &Str, handler: Option<Str>) -> Result<Tuple> {
    let put = |bytes: &mut Str, unit| unit_bytes(unit, width, order > 0).for_each(|byte| bytes.push([byte]));
    let mut mark = Str::empty();
    (order == 0).then(|| put(&mut mark, BYTE_ORDER_MARK));
    let bytes = codec::encode_with(
        cx,
        [&wide_name(width, order), "surrogates not allowed"],
        text,
        handler.as_ref(),
        |_, bytes, code| {
            match char::from_u32(code) {
                Some(character) if width == 2 => {
                    character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| put(bytes, unit.into()))
                }
                Some(_) => put(bytes, code),
                None => return Ok(false),
            }
            Ok(true)
        },
    )?;
    Ok(encoded(Str::concat(&mark, &bytes), text))
}

/// Gives the text, the number of bytes used, and the order.
fn decode_wide(
    cx: &mut Cx,
    width: usize,
    order: i64,
    data: &Readable,
    handler: Option<Str>,
    is_final: Option<bool>,
) -> Result<[Value; 3]> {
    let marked = [-1, 1].into_iter().find(|&found| {
        order == 0 && data.get(..width).is_some_and(|first| unit_of(first, found > 0) == BYTE_ORDER_MARK)
    });
    let (order, start) = marked.map_or((order, 0), |order| (order, width));
    let name = wide_name(width, if order > 0 { 1 } else { -1 });
    let (text, used) =
        codec::decode_with(cx, &name, (&data.0, start), handler.as_ref(), is_final == Some(true), |_, text, bytes| {
            let mut units = bytes.chunks_exact(width).map(|unit| unit_of(unit, order > 0));
            let (code, length) = match (units.next(), units.next(), width) {
                (None, ..) => return Ok(Decoded::Incomplete("truncated data")),
                (Some(0xD800..0xDC00), None, 2) => return Ok(Decoded::Incomplete("unexpected end of data")),
                (Some(high @ 0xD800..0xDC00), Some(low @ 0xDC00..0xE000), 2) => {
                    (0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF), 4)
                }
                (Some(0xD800..0xDC00), _, 2) => return Ok(Decoded::Wrong(2, "illegal UTF-16 surrogate")),
                (Some(0xDC00..0xE000), _, 2) => return Ok(Decoded::Wrong(2, "illegal encoding")),
                (Some(code), ..) if SURROGATES.contains(&code) => {
                    return Ok(Decoded::Wrong(4, "code point in surrogate code point range(0xd800, 0xe000)"));
                }
                (Some(0x11_0000..), ..) => return Ok(Decoded::Wrong(4, "code point not in range(0x110000)")),
                (Some(code), ..) => (code, width),
            };
            text.push_code_point(code);
            Ok(Decoded::Took(length))
        })?;
    Ok([text.into(), used.into(), order.into()])
}

macro_rules! codecs {
    (plain $($encode:ident $decode:ident $encoding:ident),*; wide $($wide_encode:ident $wide_decode:ident $width:literal $order:literal),*;
        extended $($extended:ident $size:literal),*; borrowed $($borrowed:ident)*) => {
        #[builtins]
        impl Plain {$(
            fn $encode(cx: &mut Cx, text: Str, errors: Option<Str>) -> Result<Tuple> {
                Encoding::$encoding.encode(cx, &text, errors.as_ref()).map(|bytes| encoded(bytes, &text))
            }

            fn $decode(cx: &mut Cx, data: Readable, errors: Option<Str>, final_: Option<bool>) -> Result<Tuple> {
                Encoding::$encoding.decode(cx, &data.0.to_str(), errors.as_ref(), final_ == Some(true)).map(decoded)
            }
        )*}

        #[builtins]
        impl Wide {$(
            fn $wide_encode(cx: &mut Cx, text: Str, errors: Option<Str>, order: Option<i64>) -> Result<Tuple> {
                encode_wide(cx, $width, order.unwrap_or($order), &text, errors)
            }

            fn $wide_decode(cx: &mut Cx, data: Readable, errors: Option<Str>, final_: Option<bool>) -> Result<Tuple> {
                Ok(Tuple::new(&decode_wide(cx, $width, $order, &data, errors, final_)?[..2]))
            }
        )* $(
            fn $extended(cx: &mut Cx, data: Readable, errors: Option<Str>, order: i64, last: bool) -> Result<Tuple> {
                decode_wide(cx, $size, order, &data, errors, Some(last)).map(Tuple::new)
            }
        )*}

        #[builtins]
        impl Borrowed {$(
            fn $borrowed(cx: &mut Cx, arguments: &[Value]) -> Result<Value> {
                import::call(cx, "_pycodecs", stringify!($borrowed), arguments)
            }
        )*}
    };
}

codecs! {
    plain utf_8_encode utf_8_decode Utf8, ascii_encode ascii_decode Ascii, latin_1_encode latin_1_decode Latin1;
    wide utf_16_encode utf_16_decode 2 0, utf_16_le_encode utf_16_le_decode 2 -1, utf_16_be_encode utf_16_be_decode 2 1,
        utf_32_encode utf_32_decode 4 0, utf_32_le_encode utf_32_le_decode 4 -1, utf_32_be_encode utf_32_be_decode 4 1;
    extended utf_16_ex_decode 2, utf_32_ex_decode 4;
    borrowed utf_7_encode utf_7_decode escape_encode escape_decode unicode_escape_encode unicode_escape_decode
        raw_unicode_escape_encode raw_unicode_escape_decode
}

fn mapped(cx: &mut Cx, table: &Value, key: u32) -> Result<Value> {
    errors::unless(cx, &errors::LOOKUP_ERROR, |cx| protocol::item(cx, table, &key.into())).map(Value::from)
}

fn require_callable(cx: &mut Cx, function: &Value) -> Result<()> {
    if !protocol::is_callable(cx, function) {
        bail!(cx, TYPE_ERROR, "argument must be callable");
    }
    Ok(())
}

#[builtins]
impl Functions {
    fn register(cx: &mut Cx, search_function: Value) -> Result<()> {
        require_callable(cx, &search_function).map(|()| cx.state::<Registry>().searches.push(cx, search_function))
    }

    fn unregister(cx: &mut Cx, search_function: &Value) {
        let registry = cx.state::<Registry>();
        registry.searches.items_mut(cx).retain(|other| !other.is(search_function));
        registry.found.clear(cx);
    }

    fn lookup(cx: &mut Cx, encoding: Str) -> Result<Value> {
        codec::lookup(cx, &encoding)
    }

    fn encode(cx: &mut Cx, obj: Value, #[default("utf-8".into())] encoding: Str, errors: Option<Str>) -> Result<Value> {
        codec::lookup(cx, &encoding).and_then(|found| codec::apply(cx, (&found, &encoding), false, obj, errors))
    }

    fn decode(cx: &mut Cx, obj: Value, #[default("utf-8".into())] encoding: Str, errors: Option<Str>) -> Result<Value> {
        codec::lookup(cx, &encoding).and_then(|found| codec::apply(cx, (&found, &encoding), true, obj, errors))
    }

    fn register_error(cx: &mut Cx, errors: Str, handler: Value) -> Result<()> {
        require_callable(cx, &handler).map(|()| cx.state::<Handlers>().0.set(cx, errors, handler))
    }

    fn _unregister_error_(cx: &mut Cx, errors: Str) -> bool {
        cx.state::<Handlers>().0.remove(cx, &errors).is_some()
    }

    fn lookup_error(cx: &mut Cx, name: Str) -> Result<Value> {
        codec_errors::lookup(cx, &name)
    }

    fn readbuffer_encode(cx: &mut Cx, data: &Value, _errors: Option<Str>) -> Result<Tuple> {
        let bytes = data.as_str().cloned().map_or_else(|| buffer::read(cx, data).map(|it| it.to_str()), Ok)?;
        Ok(Tuple::new([Value::bytes(&bytes), bytes.len().into()]))
    }

    fn charmap_build(cx: &mut Cx, table: Str) -> Result<Dict> {
        let (inverse, mut codes) =
            (Dict::new(), table.code_points().enumerate().filter(|(_, code)| *code != UNDEFINED));
        codes.try_for_each(|(byte, code)| mapping::insert(cx, &inverse, code.into(), byte.into())).map(|()| inverse)
    }

    fn charmap_encode(cx: &mut Cx, text: Str, errors: Option<Str>, mapping: Option<Value>) -> Result<Tuple> {
        let Some(table) = mapping.filter(|it| !it.is_null()) else { return Plain::latin_1_encode(cx, text, errors) };
        let put = |cx: &mut Cx, bytes: &mut Str, code| {
            let found = mapped(cx, &table, code)?;
            match (found.as_int().map(u8::try_from), found.as_bytes()) {
                (Some(Ok(byte)), _) => bytes.push([byte]),
                (_, Some(more)) => bytes.push(more),
                _ if found.is_null() => return Ok(false),
                _ => bail!(cx, TYPE_ERROR, "character mapping must be in range(256)"),
            }
            Ok(true)
        };
        codec::encode_with(cx, ["charmap", "character maps to <undefined>"], &text, errors.as_ref(), put)
            .map(|bytes| encoded(bytes, &text))
    }

    fn charmap_decode(cx: &mut Cx, data: Readable, errors: Option<Str>, mapping: Option<Value>) -> Result<Tuple> {
        let Some(table) = mapping.filter(|it| !it.is_null()) else {
            return Plain::latin_1_decode(cx, data, errors, None);
        };
        let take = |cx: &mut Cx, text: &mut Str, bytes: &[u8]| {
            let found = mapped(cx, &table, bytes[0].into())?;
            let piece = match (found.as_int(), unbox(&found).as_str()) {
                (Some(code @ 0..0x11_0000), _) => Str::from_code_point(code as u32),
                (_, Some(piece)) => piece.clone(),
                _ if found.is_null() => Str::from_code_point(UNDEFINED),
                _ => bail!(cx, TYPE_ERROR, "character mapping must be in range(0x110000)"),
            };
            Ok(if piece == "\u{FFFE}" {
                Decoded::Wrong(1, "character maps to <undefined>")
            } else {
                (text.append(&piece), Decoded::Took(1)).1
            })
        };
        codec::decode_with(cx, "charmap", (&data.0, 0), errors.as_ref(), true, take).map(decoded)
    }
}
