//! Splitting and joining strings.

use super::Mask;
use creole_heap::{Array, Kind, Str, Value};
use creole_php_runtime::{arrays, convert, local, throw};
use creole_php_support::text::{append, occurrences};
use creole_php_support::{FALSE, OrFalse, array_argument, type_error, value_error, warning};
use creole_vm::{Cx, FromArg, Result, builtins};

fn join<'a>(cx: &mut Cx, separator: &Str, pieces: impl Iterator<Item = &'a Value> + Clone) -> Result<Str> {
    let length = |piece: &Value| separator.len() + piece.as_str().map_or(4, |text| text.len());
    let expected = pieces.clone().map(length).fold(0, usize::saturating_add);
    cx.reserve(expected, 1)?;
    let mut joined = Str::with_capacity(expected);
    for (index, piece) in pieces.enumerate() {
        if index > 0 && !separator.is_empty() {
            joined.append(separator);
        }
        match piece.kind() {
            Kind::Str(text) => joined.append(text),
            Kind::Int(number) => joined.push_int(number),
            _ => convert::to_string(cx, piece).and_then(|text| append(cx, &mut joined, &text))?,
        }
    }
    Ok(joined)
}

/// The string that `strtok` is working through, and how far it is.
#[derive(Default)]
struct Tokens(Option<(Str, usize)>);

fn positive(cx: &mut Cx, length: i64) -> Result<usize> {
    if length > 0 { Ok(length as usize) } else { Err(value_error(cx, 1, "must be greater than 0")) }
}

#[builtins]
impl Functions {
    #[name("implode")]
    #[name("join")]
    fn implode(cx: &mut Cx, separator: &Value, array: Option<&Value>) -> Result<Str> {
        let (separator, pieces) = match array.filter(|array| !array.is_null()) {
            Some(array) if !arrays::is_array(array) => return Err(type_error(cx, 1, "?array", array)),
            Some(array) => match creole_php_support::Texts::from_arg(cx, separator, 0)? {
                creole_php_support::Texts::One(separator) => (separator, array),
                _ => return Err(type_error(cx, 0, "string", separator)),
            },
            None if arrays::is_array(separator) => (Str::empty(), separator),
            None => {
                let function = creole_php_runtime::errors::current_function(cx);
                throw!(
                    cx,
                    "TypeError",
                    "{function}(): If argument #1 ($separator) is of type string, argument #2 ($array) must be of type array, null given"
                )
            }
        };
        let pieces = array_argument(cx, 0, pieces)?;
        match pieces.packed() {
            Some(items) => join(cx, &separator, items.iter()),
            None => join(cx, &separator, pieces.values().collect::<Vec<_>>().into_iter()),
        }
    }

    fn explode(cx: &mut Cx, separator: Str, string: Str, #[default(i64::MAX)] limit: i64) -> Result<Array> {
        if separator.is_empty() {
            return Err(value_error(cx, 0, "must not be empty"));
        }
        let (mut pieces, mut start) = (creole_heap::new_buf::<Value>(4), 0);
        for at in occurrences(&string, &separator).take(if limit < 0 {
            usize::MAX
        } else {
            (limit as usize).saturating_sub(1)
        }) {
            cx.reserve(1, size_of::<Value>())?;
            pieces.push(string.slice(start..at).into());
            start = at + separator.len();
        }
        pieces.push(string.slice(start..string.len()).into());
        pieces.truncate(pieces.len().saturating_sub(limit.min(0).unsigned_abs() as usize));
        Ok(pieces.into())
    }

    fn str_split(cx: &mut Cx, string: Str, #[default(1)] length: i64) -> Result<Array> {
        let pieces = string.chunks(positive(cx, length)?);
        cx.reserve(pieces.len(), size_of::<Value>()).map(|()| pieces.map(Str::new).collect())
    }

    fn chunk_split(
        cx: &mut Cx,
        string: Str,
        #[default(76)] length: i64,
        #[default("\r\n".into())] separator: Str,
    ) -> Result<Str> {
        let pieces = string.chunks(positive(cx, length)?);
        cx.reserve(pieces.len(), separator.len())?;
        Ok([&pieces.collect::<Vec<_>>().join(&separator[..]), &separator[..]].concat().into())
    }

    fn strtok(cx: &mut Cx, string: Str, token: Option<Str>) -> Result<Value> {
        let Tokens(state) = local(cx);
        let separators = Mask::of(token.as_ref().unwrap_or(&string));
        if token.is_some() {
            *state = Some((string, 0));
        }
        let Some((text, position)) = state else {
            return warning(cx, "Both arguments must be provided when starting tokenization").map(|()| FALSE);
        };
        if *position >= text.len() {
            return Ok(FALSE);
        }
        let piece = (*position..text.len()).find(|&at| !separators.has(text[at])).map(|start| {
            let end = (start..text.len()).find(|&at| separators.has(text[at])).unwrap_or(text.len());
            *position = end + 1;
            text.slice(start..end)
        });
        state.take_if(|_| piece.is_none());
        Ok(piece.or_false())
    }

    fn str_word_count(cx: &mut Cx, string: Str, #[default(0)] format: i64, characters: Option<Str>) -> Result<Value> {
        if !(0..=2).contains(&format) {
            return Err(value_error(cx, 1, "must be a valid format value"));
        }
        let (extra, mut words) = (Mask::with_ranges(cx, &characters.unwrap_or_default())?, Array::new());
        let mut at = usize::from(string.first().is_some_and(|&first| b"'-".contains(&first) && !extra.has(first)));
        let end = string.len() - usize::from(string.ends_with(b"-") && !extra.has(b'-'));
        for word in string[at..end.max(at)]
            .split(|&byte| !(byte.is_ascii_alphabetic() || b"'-".contains(&byte) || extra.has(byte)))
        {
            if !word.is_empty() {
                words.insert(if format == 2 { at } else { words.len() } as i64, Str::new(word));
            }
            at += word.len() + 1;
        }
        Ok(if format == 0 { words.len().into() } else { words.into() })
    }

    fn wordwrap(
        cx: &mut Cx,
        string: Str,
        #[default(75)] width: i64,
        #[default("\n".into())] break_: Str,
        #[default(false)] cut_long_words: bool,
    ) -> Result<Str> {
        match () {
            () if string.is_empty() => return Ok(string),
            () if break_.is_empty() => return Err(value_error(cx, 2, "must not be empty")),
            () if width == 0 && cut_long_words => {
                return Err(value_error(cx, 3, "cannot be true when argument #2 ($width) is 0"));
            }
            () => {}
        }
        let (mut wrapped, mut line, mut space, mut at) = (Str::empty(), 0, 0, 0);
        let is_simple = break_.len() == 1 && !cut_long_words;
        while at < string.len() {
            let is_full = (at as i64 - line as i64) >= width;
            // Where this line ends, and where the next one starts.
            let end = match string[at] {
                _ if string[at..].starts_with(&break_) && (is_simple || at + break_.len() < string.len()) => {
                    at += break_.len() - 1;
                    space = at + 1;
                    Some((space - break_.len(), space))
                }
                b' ' => {
                    space = at;
                    is_full.then_some((at, at + 1))
                }
                _ if is_full && line < space => {
                    space += 1;
                    Some((space - 1, space))
                }
                _ if is_full && cut_long_words => {
                    space = at;
                    Some((at, at))
                }
                _ => None,
            };
            if let Some((end, next)) = end {
                wrapped.push(&string[line..end]);
                append(cx, &mut wrapped, &break_)?;
                line = next;
            }
            at += 1;
        }
        wrapped.push(&string[line..]);
        creole_php_support::within_limit(cx, wrapped)
    }
}
