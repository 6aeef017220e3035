//! The parts of `binascii` for mail: quoted-printable and uuencoding.

use creole_heap::Value;
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::raise;
use creole_vm::{Cx, Result, builtins};

use crate::ascii::{Ascii, ERROR};

const LONGEST_LINE: usize = 76;
const MOST_UUENCODED: usize = 45;

fn escape(byte: u8) -> Vec<u8> {
    format!("={byte:02X}").into()
}

#[builtins]
impl Functions {
    fn b2a_uu(cx: &mut Cx, __data: Readable, #[named] backtick: Option<bool>) -> Result<Value> {
        if __data.len() > MOST_UUENCODED {
            return Err(raise(cx, &ERROR, "At most 45 bytes at once"));
        }
        let digits = __data.chunks(3).flat_map(|group| {
            let bits = (0..3).fold(0, |bits, index| bits << 8 | u32::from(group.get(index).copied().unwrap_or(0)));
            [18, 12, 6, 0].map(|shift| (bits >> shift & 63) as u8)
        });
        let spell = |digit| if digit == 0 && backtick == Some(true) { b'`' } else { b' ' + digit };
        Ok(Value::bytes(
            std::iter::once(__data.len() as u8).chain(digits).map(spell).chain([b'\n']).collect::<Vec<_>>(),
        ))
    }

    fn a2b_uu(cx: &mut Cx, __data: Ascii) -> Result<Value> {
        let Some((first, rest)) = __data.0.split_first() else { return Ok(Value::bytes("")) };
        let length = usize::from(first.wrapping_sub(b' ') & 63);
        let (digits, after) = rest.split_at(rest.len().min((length * 4).div_ceil(3)));
        if !digits.iter().all(|digit| matches!(digit, b' '..=b'`' | b'\n' | b'\r')) {
            return Err(raise(cx, &ERROR, "Illegal char"));
        } else if !after.iter().all(|byte| b" `\n\r".contains(byte)) {
            return Err(raise(cx, &ERROR, "Trailing garbage"));
        }
        let digit = |index: usize| digits.get(index).map_or(0, |digit| u32::from(digit.saturating_sub(b' ') & 63));
        let byte = |index: usize| ((digit(index * 4 / 3) << 6 | digit(index * 4 / 3 + 1)) >> (4 - index % 3 * 2)) as u8;
        Ok(Value::bytes((0..length).map(byte).collect::<Vec<_>>()))
    }

    fn a2b_qp(data: Ascii, #[default(false)] header: bool) -> Value {
        let (mut decoded, mut rest, digit) = (Vec::new(), &data.0[..], |byte: &u8| char::from(*byte).to_digit(16));
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (b'=', []) => after,
                (b'=', [b'\n' | b'\r', ..]) => {
                    after.iter().position(|&byte| byte == b'\n').map_or(&[], |end| &after[end + 1..])
                }
                (b'=', [b'=', later @ ..]) => (decoded.push(b'='), later).1,
                (b'=', [high, low, later @ ..]) if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                    (decoded.push((high << 4 | low) as u8), later).1
                }
                _ => (decoded.push(if header && *first == b'_' { b' ' } else { *first }), after).1,
            };
        }
        Value::bytes(decoded)
    }

    fn b2a_qp(
        data: Readable,
        #[default(false)] quotetabs: bool,
        #[default(true)] istext: bool,
        #[default(false)] header: bool,
    ) -> Value {
        let uses_returns = data.iter().position(|&byte| byte == b'\n').is_some_and(|end| data[..end].ends_with(b"\r"));
        let (ending, mut encoded, mut column, mut rest) =
            (if uses_returns { &b"\r\n"[..] } else { b"\n" }, Vec::new(), 0, &data[..]);
        while let [byte, after @ ..] = rest {
            if let Some(later) = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n")).filter(|_| istext) {
                let blank = encoded.pop_if(|last| matches!(last, b' ' | b'\t'));
                encoded.extend(blank.into_iter().flat_map(escape).chain(ending.iter().copied()));
                (column, rest) = (0, later);
                continue;
            }
            let is_escaped = match byte {
                b'=' | 127.. => true,
                b'_' => header,
                b'.' => column == 0 && matches!(after.first(), None | Some(b'\n' | b'\r' | 0)),
                b'\r' | b'\n' => !istext,
                b' ' | b'\t' => quotetabs || after.is_empty(),
                _ => *byte < b' ',
            };
            let piece =
                if is_escaped { escape(*byte) } else { vec![if header && *byte == b' ' { b'_' } else { *byte }] };
            if column + piece.len() >= LONGEST_LINE && (is_escaped || after.first().is_some_and(|&next| next != b'\n'))
            {
                encoded.extend([b"=", ending].concat());
                column = 0;
            }
            (column, rest) = (column + piece.len(), after);
            encoded.extend(piece);
        }
        Value::bytes(encoded)
    }
}
