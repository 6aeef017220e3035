//! `pack` and `unpack`.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{convert, throw};
use creole_php_support::text::{Scanner, hex};
use creole_php_support::{fail, value_error, warning};
use creole_vm::{Cx, Result, builtins};

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Signed,
    Unsigned,
    Float,
}

/// The sort, the size, and whether the high byte comes first.
fn number_layout(code: u8) -> Option<(Sort, usize, bool)> {
    let size = match code {
        b'c' | b'C' => 1,
        b's' | b'S' | b'n' | b'v' => 2,
        b'i' | b'I' | b'l' | b'L' | b'N' | b'V' | b'f' | b'g' | b'G' => 4,
        b'q' | b'Q' | b'J' | b'P' | b'd' | b'e' | b'E' => 8,
        _ => return None,
    };
    let sort = if b"fgGdeE".contains(&code) {
        Sort::Float
    } else if b"csilq".contains(&code) {
        Sort::Signed
    } else {
        Sort::Unsigned
    };
    Some((sort, size, b"nNJGE".contains(&code)))
}

/// `None` for `*`.
fn repeater(format: &mut Scanner<'_>) -> Option<usize> {
    (!format.eat(b'*')).then(|| format.number().unwrap_or(1) as usize)
}

fn pack_hex(cx: &mut Cx, packed: &mut Vec<u8>, code: u8, text: &[u8], count: usize) -> Result<()> {
    let letter = char::from(code);
    if count > text.len() {
        warning(cx, format!("Type {letter}: not enough characters in string"))?;
    }
    for pair in text[..count.min(text.len())].chunks(2) {
        let mut byte = 0;
        for (digit, shift) in pair.iter().map(|&it| char::from(it)).zip(if code == b'H' { [4, 0] } else { [0, 4] }) {
            byte |= digit
                .to_digit(16)
                .map_or_else(|| warning(cx, format!("Type {letter}: illegal hex digit {digit}")).map(|()| 0), Ok)?
                << shift;
        }
        packed.push(byte as u8);
    }
    Ok(())
}

fn read_number(bytes: &[u8], (sort, size, is_big): (Sort, usize, bool)) -> Value {
    let bits = (0..size).fold(0, |bits, at| bits << 8 | u64::from(bytes[if is_big { at } else { size - 1 - at }]));
    match sort {
        Sort::Float if size == 4 => f64::from(f32::from_bits(bits as u32)).into(),
        Sort::Float => f64::from_bits(bits).into(),
        Sort::Signed => ((bits as i64) << (64 - 8 * size) >> (64 - 8 * size)).into(),
        Sort::Unsigned => (bits as i64).into(),
    }
}

fn read_text(code: u8, bytes: &[u8], count: Option<usize>) -> Str {
    match code {
        b'A' => bytes[..bytes.iter().rposition(|byte| !b"\0 \t\r\n".contains(byte)).map_or(0, |last| last + 1)].into(),
        b'Z' => bytes.split(|&byte| byte == 0).next().unwrap_or_default().into(),
        b'h' => read_text(b'H', &bytes.iter().map(|byte| byte.rotate_left(4)).collect::<Vec<_>>(), count),
        b'H' => hex(bytes).slice(0..count.unwrap_or(2 * bytes.len())),
        _ => bytes.into(),
    }
}

#[builtins]
impl Functions {
    fn pack(cx: &mut Cx, format: Str, values: &[Value]) -> Result<Str> {
        let (mut format, mut values, mut packed) = (Scanner::new(&format), values, Vec::new());
        while let Some(code) = format.byte() {
            let (letter, count) = (char::from(code), repeater(&mut format));
            match (code, number_layout(code)) {
                (_, Some((sort, size, is_big))) => {
                    let Some(numbers) = values.split_off(..count.unwrap_or(values.len())) else {
                        throw!(cx, "ValueError", "Type {letter}: too few arguments")
                    };
                    for number in numbers {
                        let bits = match sort {
                            Sort::Float if size == 4 => (convert::to_float(cx, number)? as f32).to_bits().into(),
                            Sort::Float => convert::to_float(cx, number)?.to_bits(),
                            _ => convert::to_int(cx, number)? as u64,
                        };
                        if is_big {
                            packed.extend(&bits.to_be_bytes()[8 - size..])
                        } else {
                            packed.extend(&bits.to_le_bytes()[..size])
                        }
                    }
                }
                (b'a' | b'A' | b'Z' | b'h' | b'H', _) => {
                    let Some(value) = values.split_off_first() else {
                        throw!(cx, "ValueError", "Type {letter}: not enough arguments")
                    };
                    let (text, terminator) = (convert::to_string(cx, value)?, usize::from(code == b'Z'));
                    let count = count.unwrap_or(text.len() + terminator);
                    if matches!(code, b'h' | b'H') {
                        pack_hex(cx, &mut packed, code, &text, count)?;
                        continue;
                    }
                    cx.reserve(packed.len().saturating_add(count), 1)?;
                    let padding = std::iter::repeat(if code == b'A' { &b' ' } else { &0 });
                    packed.extend(text.iter().take(count.saturating_sub(terminator)).chain(padding).take(count));
                }
                (b'x' | b'X' | b'@', _) => {
                    let count =
                        count.map_or_else(|| warning(cx, format!("Type {letter}: '*' ignored")).map(|()| 1), Ok)?;
                    let length = match code {
                        b'x' => packed.len().saturating_add(count),
                        b'X' => packed
                            .len()
                            .checked_sub(count)
                            .map_or_else(|| warning(cx, "Type X: outside of string").map(|()| 0), Ok)?,
                        _ => count,
                    };
                    cx.reserve(length, 1).map(|()| packed.resize(length, 0))?;
                }
                _ => throw!(cx, "ValueError", "Type {letter}: unknown format code"),
            }
        }
        if !values.is_empty() {
            warning(cx, format!("{} arguments unused", values.len()))?;
        }
        Ok(packed.into())
    }

    fn unpack(cx: &mut Cx, format: Str, string: Str, #[default(0)] offset: i64) -> Result<Value> {
        let Some(input) = string.get(offset as usize..) else {
            return Err(value_error(cx, 2, "must be contained in argument #2 ($data)"));
        };
        let (mut format, mut unpacked, mut at) = (Scanner::new(&format), Array::new(), 0);
        while let Some(code) = format.byte() {
            let (letter, count, name) =
                (char::from(code), repeater(&mut format), format.take_while(|byte| byte != b'/'));
            format.byte();
            let (size, times) = match (code, number_layout(code)) {
                _ if count > Some(i32::MAX as usize) => return fail(cx, format!("Type {letter}: integer overflow")),
                (_, Some((_, size, _))) => (size, count),
                (b'x', _) => (1, count),
                (b'a' | b'A' | b'Z', _) => (count.unwrap_or(input.len() - at), Some(1)),
                (b'h' | b'H', _) => (count.map_or(input.len() - at, |count| count.div_ceil(2)), Some(1)),
                (b'X' | b'@', _) => {
                    let count = count
                        .map_or_else(|| warning(cx, format!("Type {letter}: '*' ignored")).map(|()| at.min(1)), Ok)?;
                    let place = if code == b'X' {
                        at.checked_sub(count)
                    } else {
                        Some(count).filter(|&count| count <= input.len())
                    };
                    at = place.map_or_else(
                        || {
                            warning(cx, format!("Type {letter}: outside of string"))
                                .map(|()| if code == b'X' { 0 } else { at })
                        },
                        Ok,
                    )?;
                    continue;
                }
                _ => throw!(cx, "ValueError", "Invalid format type {letter}"),
            };
            for index in 1..=times.unwrap_or_else(|| (input.len() - at) / size) {
                let Some(bytes) = input[at..].get(..size) else {
                    let (left, verb) = (input.len() - at, if input.len() - at == 1 { "was" } else { "were" });
                    return fail(
                        cx,
                        format!(
                            "Type {letter}: not enough input values, need {size} values but only {left} {verb} provided"
                        ),
                    );
                };
                let mut key = Str::new(name);
                if times != Some(1) || name.is_empty() {
                    key.push_int(index as i64);
                }
                match number_layout(code) {
                    Some(layout) => unpacked.insert(&key, read_number(bytes, layout)),
                    None if code == b'x' => {}
                    None => unpacked.insert(&key, read_text(code, bytes, count)),
                }
                at += size;
            }
        }
        Ok(unpacked.into())
    }
}
