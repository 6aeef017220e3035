//! Replacing parts of strings.

use super::Mask;
use super::changing::changed;
use creole_heap::{Array, HashMap, Str, Value};
use creole_php_runtime::names::lowercase;
use creole_php_runtime::{arrays, convert, errors};
use creole_php_support::text::{append, occurrences};
use creole_php_support::{Texts, assign, resolved, span, type_error, warning};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};

fn replace_all(
    cx: &mut Cx,
    subject: Str,
    search: &Str,
    replacement: &[u8],
    folds: bool,
    count: &mut usize,
) -> Result<Str> {
    if search.is_empty() || search.len() > subject.len() {
        return Ok(subject);
    }
    let (haystack, needle) =
        if folds { (lowercase(&subject), lowercase(search)) } else { (subject.clone(), search.clone()) };
    let (mut result, mut start) = (None, 0);
    for at in occurrences(&haystack, &needle) {
        let result = result.get_or_insert_with(|| Str::with_capacity(subject.len() + replacement.len()));
        result.push(&subject[start..at]);
        append(cx, result, replacement)?;
        (start, *count) = (at + needle.len(), *count + 1);
    }
    result.iter_mut().for_each(|result| result.push(&subject[start..]));
    Ok(result.unwrap_or(subject))
}

fn replace(
    cx: &mut Cx,
    [search, replace, subject]: [Texts; 3],
    count: Option<Reference>,
    folds: bool,
) -> Result<Value> {
    if let (Texts::One(_), Texts::Many(_)) = (&search, &replace) {
        return Err(errors::argument_error(
            cx,
            "TypeError",
            1,
            "must be of type string when argument #1 ($search) is a string",
        ));
    }
    let mut total = 0;
    let result = subject.map(cx, |cx, subject| match (&search, &replace) {
        (Texts::One(search), Texts::One(replacement)) => {
            replace_all(cx, subject, search, replacement, folds, &mut total).map(Some)
        }
        _ => {
            let mut replacements = replace.padded();
            search
                .values()
                .try_fold(subject, |subject, search| {
                    let (search, replacement) =
                        (convert::to_string(cx, &search)?, convert::to_string(cx, &replacements.next().into())?);
                    replace_all(cx, subject, &search, &replacement, folds, &mut total)
                })
                .map(Some)
        }
    })?;
    assign(cx, count.as_ref(), total);
    Ok(result)
}

/// Replaces the longest key at each place.
fn translate(cx: &mut Cx, subject: &Str, pairs: &Array) -> Result<Str> {
    /// Up to this many keys, trying each is quicker than hashing.
    const FEW: usize = 8;
    let (mut keys, mut starts) = (Vec::with_capacity(pairs.len()), Mask::default());
    for (key, replacement) in pairs.iter() {
        let key = convert::to_string(cx, &key.into())?;
        match key.first() {
            Some(&first) => starts.add(first),
            None => warning(cx, "Ignoring replacement of empty string")?,
        }
        keys.extend((1..=subject.len()).contains(&key.len()).then_some((key, replacement)));
    }
    if !subject.iter().any(|&byte| starts.has(byte)) {
        return Ok(subject.clone());
    }
    keys.sort_by_key(|(key, _)| std::cmp::Reverse(key.len()));
    let table: HashMap<&[u8], &Value> =
        keys.iter().filter(|_| keys.len() > FEW).map(|(key, value)| (&key[..], *value)).collect();
    let mut lengths: Vec<_> = keys.iter().filter(|_| keys.len() > FEW).map(|(key, _)| key.len()).collect();
    lengths.dedup();
    let (mut result, mut copied, mut at) = (Str::with_capacity(subject.len()), 0, 0);
    while let Some(skipped) = subject[at..].iter().position(|&byte| starts.has(byte)) {
        at += skipped;
        let rest = &subject[at..];
        let found = match table.is_empty() {
            true => keys.iter().find(|(key, _)| rest.starts_with(key)).map(|(key, value)| (key.len(), *value)),
            false => lengths.iter().find_map(|&length| Some((length, *table.get(rest.get(..length)?)?))),
        };
        if let Some((length, replacement)) = found {
            result.push(&subject[copied..at]);
            convert::to_string(cx, replacement).and_then(|text| append(cx, &mut result, &text))?;
            copied = at + length;
        }
        at = copied.max(at + 1);
    }
    result.push(&subject[copied..]);
    Ok(result)
}

/// The number for each string in turn: always the same, or the next of an array.
fn numbers(cx: &mut Cx, index: usize, argument: &Value, subject: &Texts) -> Result<Box<dyn Iterator<Item = i64>>> {
    match (arrays::as_array(cx, argument)?, subject) {
        (Some(_), Texts::One(_)) => {
            Err(errors::argument_error(cx, "TypeError", index, "cannot be an array when working on a single string"))
        }
        (Some(array), _) => Ok(Box::new(
            array.values().map(|it| convert::to_int(cx, &resolved(cx, it))).collect::<Result<Vec<_>>>()?.into_iter(),
        )),
        (None, _) => Ok(Box::new(std::iter::repeat(i64::from_arg(cx, argument, index)?))),
    }
}

#[builtins]
impl Functions {
    fn str_replace(
        cx: &mut Cx,
        search: Texts,
        replace: Texts,
        subject: Texts,
        count: Option<Reference>,
    ) -> Result<Value> {
        self::replace(cx, [search, replace, subject], count, false)
    }

    fn str_ireplace(
        cx: &mut Cx,
        search: Texts,
        replace: Texts,
        subject: Texts,
        count: Option<Reference>,
    ) -> Result<Value> {
        self::replace(cx, [search, replace, subject], count, true)
    }

    fn strtr(cx: &mut Cx, string: Str, from: &Value, to: Option<Str>) -> Result<Str> {
        match (arrays::as_array(cx, from)?, to) {
            (Some(_), None) if string.is_empty() => Ok(string),
            (Some(pairs), None) => translate(cx, &string, &pairs),
            (None, None) => Err(type_error(cx, 1, "array", from)),
            (_, Some(to)) => {
                if from.is_null() {
                    creole_php_support::deprecate_null(cx, 1, "array|string")?;
                }
                let from = if from.is_null() { Str::empty() } else { Str::from_arg(cx, from, 1)? };
                let mut table: [u8; 256] = std::array::from_fn(|byte| byte as u8);
                from.iter().zip(to.iter()).for_each(|(&from, &to)| table[usize::from(from)] = to);
                Ok(changed(string, |bytes| bytes.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)])))
            }
        }
    }

    fn substr_replace(
        cx: &mut Cx,
        string: Texts,
        replace: Texts,
        offset: &Value,
        length: Option<&Value>,
    ) -> Result<Value> {
        let (mut offsets, mut replacements) = (numbers(cx, 2, offset, &string)?, replace.padded());
        let mut lengths =
            length.filter(|it| !it.is_null()).map(|length| numbers(cx, 3, length, &string)).transpose()?;
        string.map(cx, |cx, text| {
            let part = span(text.len(), offsets.next().unwrap_or(0), lengths.as_mut().and_then(Iterator::next));
            let replacement = convert::to_string(cx, &replacements.next().into())?;
            Ok(Some([&text[..part.start], &replacement, &text[part.end..]].concat().into()))
        })
    }

    fn nl2br(cx: &mut Cx, string: Str, #[default(true)] use_xhtml: bool) -> Result<Str> {
        let (mut result, mut rest) = (Str::with_capacity(string.len()), &string[..]);
        while let Some(at) = memchr::memchr2(b'\r', b'\n', rest) {
            let end = at + if let [b'\r', b'\n', ..] | [b'\n', b'\r', ..] = rest[at..] { 2 } else { 1 };
            [&rest[..at], if use_xhtml { b"<br />" } else { b"<br>" }, &rest[at..end]]
                .into_iter()
                .for_each(|part| result.push(part));
            rest = &rest[end..];
        }
        result.push(rest);
        creole_php_support::within_limit(cx, result)
    }
}
