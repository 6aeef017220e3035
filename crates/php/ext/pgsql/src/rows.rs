//! Columns' descriptions, and rows, whose values all come as text.

use crate::connection::client_error;
use creole_heap::{Array, Str, Value};
use creole_php_support::list;
use creole_vm::{Cx, Result, builtins};

const BOOL: u32 = 16;
const BYTEA: u32 = 17;
const INT8: u32 = 20;
const INT2: u32 = 21;
const INT4: u32 = 23;
const OID: u32 = 26;
const FLOAT4: u32 = 700;
const FLOAT8: u32 = 701;

/// The names; a letter for what each column's values become; and each one's table, type, size and modifier.
pub fn columns(body: &[u8]) -> Option<Array> {
    let (count, mut rest) = body.split_first_chunk()?;
    let (mut names, mut layout, mut facts) = (Array::new(), Str::empty(), Array::new());
    for _ in 0..u16::from_be_bytes(*count) {
        let (name, after) = rest.split_at(rest.iter().position(|&byte| byte == 0)?);
        let (&[_, a, b, c, d, _, _, e, f, g, h, i, j, k, l, m, n, _, _], after) = after.split_first_chunk()?;
        let (table, kind) = (u32::from_be_bytes([a, b, c, d]), u32::from_be_bytes([e, f, g, h]));
        names.push(Str::new(name));
        layout.push(match kind {
            BOOL => "b",
            BYTEA => "x",
            INT2 | INT4 | INT8 | OID => "i",
            FLOAT4 | FLOAT8 => "f",
            _ => "s",
        });
        facts.push(list![table, kind, i64::from(i16::from_be_bytes([i, j])), i32::from_be_bytes([k, l, m, n])]);
        rest = after;
    }
    Some(list![names, layout, facts])
}

fn digits(text: &[u8], radix: u32) -> Option<u8> {
    u8::from_str_radix(str::from_utf8(text).ok()?, radix).ok()
}

/// From either of the forms that `bytea_output` chooses between.
fn bytes(mut text: &[u8]) -> Option<Vec<u8>> {
    if let Some(hexadecimal) = text.strip_prefix(b"\\x") {
        return hexadecimal.chunks(2).map(|pair| digits(pair, 16)).collect();
    }
    let mut all = Vec::new();
    loop {
        let (byte, rest) = match text {
            [] => return Some(all),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', a, b, c, rest @ ..] => (digits(&[*a, *b, *c], 8)?, rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        all.push(byte);
        text = rest;
    }
}

fn decode(body: &[u8], layout: &[u8]) -> Option<Array> {
    let mut rest = body.get(2..)?;
    let value = |letter: &u8| {
        let (length, after) = rest.split_first_chunk()?;
        rest = after;
        let Ok(length) = usize::try_from(i32::from_be_bytes(*length)) else { return Some(Value::NULL) };
        let text = rest.split_off(..length)?;
        Some(match letter {
            b'b' => (text == b"t").into(),
            b'x' => Str::from(bytes(text)?).into(),
            b'i' => str::from_utf8(text).ok()?.parse::<i64>().ok()?.into(),
            b'f' => str::from_utf8(text).ok()?.parse::<f64>().ok()?.into(),
            _ => Str::new(text).into(),
        })
    };
    layout.iter().map(value).collect()
}

#[builtins]
impl Statics {
    fn decode(cx: &mut Cx, _class: &Value, row: Str, layout: Str) -> Result<Array> {
        decode(&row, &layout).ok_or_else(|| client_error("the server has sent a row that cannot be read").throw(cx))
    }
}
