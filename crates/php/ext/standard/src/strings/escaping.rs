//! Backslashes, and quoting for the shell.

use super::Mask;
use creole_heap::Str;
use creole_php_support::Path;
use creole_php_support::text::Scanner;
use creole_vm::{Cx, Result, builtins};

const CONTROLS: &[u8] = b"\x07\x08\t\n\x0B\x0C\r";
const CONTROL_LETTERS: &[u8] = b"abtnvfr";

/// Writes the bytes of a set by a rule, and the others as they are.
#[inline]
pub(super) fn escape(text: &Str, special: &Mask, mut write: impl FnMut(&mut Vec<u8>, u8)) -> Str {
    let Some(first) = text.iter().position(|&byte| special.has(byte)) else { return text.clone() };
    let mut escaped = Vec::with_capacity(text.len() + 16);
    escaped.extend(&text[..first]);
    text[first..]
        .iter()
        .for_each(|&byte| if special.has(byte) { write(&mut escaped, byte) } else { escaped.push(byte) });
    escaped.into()
}

/// Reads what follows each marker by a rule, and keeps the rest.
pub(crate) fn unescape(text: &[u8], marker: u8, read: impl Fn(&mut Scanner<'_>) -> Option<u8>) -> Str {
    let (mut scanner, mut plain) = (Scanner::new(text), Vec::with_capacity(text.len()));
    while let Some(byte) = scanner.byte() {
        plain.extend(if byte == marker { read(&mut scanner) } else { Some(byte) });
    }
    plain.into()
}

fn check_length(cx: &mut Cx, what: &str, text: &[u8]) -> Result<()> {
    /// Linux's usual room for the arguments of a program.
    const LONGEST: usize = 2 << 20;
    if text.len() > LONGEST - 3 {
        creole_php_runtime::throw!(cx, "ValueError", "{what} exceeds the allowed length of {LONGEST} bytes");
    }
    Ok(())
}

#[builtins]
impl Functions {
    fn addslashes(string: Str) -> Str {
        escape(&string, &const { Mask::of(b"'\"\\\0") }, |out, byte| {
            out.extend([b'\\', if byte == 0 { b'0' } else { byte }])
        })
    }

    fn stripslashes(string: Str) -> Str {
        unescape(&string, b'\\', |rest| rest.byte().map(|byte| if byte == b'0' { 0 } else { byte }))
    }

    fn addcslashes(cx: &mut Cx, string: Str, characters: Str) -> Result<Str> {
        Ok(escape(&string, &Mask::with_ranges(cx, &characters)?, |out, byte| {
            match CONTROLS.iter().position(|&it| it == byte) {
                Some(index) => out.extend([b'\\', CONTROL_LETTERS[index]]),
                None if (32..127).contains(&byte) => out.extend([b'\\', byte]),
                None => out.extend(format!("\\{byte:03o}").bytes()),
            }
        }))
    }

    fn stripcslashes(string: Str) -> Str {
        unescape(&string, b'\\', |rest| {
            rest.digits(3, 8).map(|code| code as u8).or_else(|| match rest.byte().unwrap_or(b'\\') {
                b'x' => Some(rest.digits(2, 16).map_or(b'x', |code| code as u8)),
                byte => Some(CONTROL_LETTERS.iter().position(|&it| it == byte).map_or(byte, |index| CONTROLS[index])),
            })
        })
    }

    fn quotemeta(string: Str) -> Str {
        escape(&string, &Mask::of(b".\\+*?[^$()]"), |out, byte| out.extend([b'\\', byte]))
    }

    fn escapeshellarg(cx: &mut Cx, arg: Path) -> Result<Str> {
        check_length(cx, "Argument", &arg)?;
        Ok([b"'", &escape(&arg, &Mask::of(b"'"), |out, _| out.extend(b"'\\''"))[..], b"'"].concat().into())
    }

    fn escapeshellcmd(cx: &mut Cx, command: Path) -> Result<Str> {
        check_length(cx, "Command", &command)?;
        let (mut escaped, mut open_quote) = (Vec::new(), None);
        for (at, &byte) in command.iter().enumerate() {
            match byte {
                b'"' | b'\'' if open_quote.is_none() && command[at + 1..].contains(&byte) => open_quote = Some(byte),
                _ if open_quote == Some(byte) => open_quote = None,
                _ if b"\"'#&;`|*?~<>^()[]{}$\\\n\xFF".contains(&byte) => escaped.push(b'\\'),
                _ => {}
            }
            escaped.push(byte);
        }
        Ok(escaped.into())
    }
}
