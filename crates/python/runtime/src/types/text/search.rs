//! Finding and replacing, in text and in bytes.

use super::Strand;
use crate::native::type_name;
use crate::types::{bytes, int};
use crate::{bail, unbox};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result, builtins};
use memchr::memmem;
use std::ops::Range;

/// Below this length, preparing a searcher costs more than it saves.
const SHORT_HAYSTACK: usize = 128;

#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [byte] if haystack.len() < 16 => haystack.iter().position(|&other| other == byte),
        [byte] => memchr::memchr(byte, haystack),
        [first, ..] if haystack.len() < SHORT_HAYSTACK => {
            memchr::memchr_iter(first, haystack).find(|&at| haystack[at..].starts_with(needle))
        }
        _ => memmem::find(haystack, needle),
    }
}

pub fn find_last(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if let [byte] = *needle { memchr::memrchr(byte, haystack) } else { memmem::rfind(haystack, needle) }
}

/// The offsets of the matches that do not overlap. The needle is not empty.
pub fn matches<'a>(haystack: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> {
    let searcher =
        (needle.len() > 1 && haystack.len() >= SHORT_HAYSTACK).then(|| Box::new(memmem::Finder::new(needle)));
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &haystack[start..];
        let found = start + searcher.as_ref().map_or_else(|| find(rest, needle), |searcher| searcher.find(rest))?;
        start = found + needle.len();
        Some(found)
    })
}

/// A quick answer for a method that is called on text, with text.
#[inline(always)]
fn of_texts<T: Into<Value>>(arguments: &[Value], answer: impl FnOnce(&Str, &Str) -> Option<T>) -> Option<Value> {
    let [this, other] = arguments else { return None };
    answer(unbox(this).as_str()?, other.as_str()?).map(Into::into)
}

type Bound<'a> = Option<&'a Value>;

/// The offsets between two bounds, and the position of the first; `None` if it is past the second.
#[inline]
fn window(cx: &mut Cx, this: &Strand, start: Bound, end: Bound) -> Result<Option<(Range<usize>, usize)>> {
    if start.is_none() && end.is_none() {
        return Ok(Some((0..this.len(), 0)));
    }
    let count = this.count();
    let mut position = |bound: Bound, default| {
        let Some(bound) = bound.filter(|bound| !bound.is_null()) else { return Ok(default) };
        match int::try_index(cx, bound)?.as_ref().and_then(int::Integer::of).map(int::Integer::saturated) {
            Some(index @ 0..) => Ok(index as usize),
            Some(index) => Ok(count.saturating_sub(index.unsigned_abs() as usize)),
            None => bail!(cx, TYPE_ERROR, "slice indices must be integers or None or have an __index__ method"),
        }
    };
    let (start, end) = (position(start, 0)?, position(end, count)?.min(count));
    Ok((start <= end).then(|| (this.offset(start)..this.offset(end), start)))
}

/// What to search for: a strand of the same kind, or a byte's number.
#[inline]
fn needle(cx: &mut Cx, this: &Strand, value: &Value, method: &str) -> Result<Strand> {
    match this.like(cx, value) {
        Some(needle) => Ok(needle),
        None if this.is_text() => this.operand(cx, value, &format!("{method}() argument 1 ")),
        None if int::try_index(cx, value)?.is_some() => Ok(Strand::Bytes(Str::byte(bytes::byte(cx, value, "byte")?))),
        None => {
            bail!(cx, TYPE_ERROR, "argument should be integer or bytes-like object, not '{}'", type_name(cx, value))
        }
    }
}

/// The four searches, of which those named with `r` go from the end, and those named `index` must succeed.
#[inline]
fn locate(cx: &mut Cx, method: &str, this: &Strand, sub: &Value, start: Bound, end: Bound) -> Result<i64> {
    let needle = needle(cx, this, sub, method)?;
    let search = if method.starts_with('r') { find_last } else { find };
    let found = window(cx, this, start, end)?.and_then(|(range, first)| {
        Some(first + this.count_in(range.start..range.start + search(&this[range], &needle)?))
    });
    match found {
        Some(position) => Ok(position as i64),
        None if method.ends_with("find") => Ok(-1),
        None => bail!(cx, VALUE_ERROR, "{} not found", if this.is_text() { "substring" } else { "subsection" }),
    }
}

fn has_affix(cx: &mut Cx, method: &str, this: &Strand, affixes: &Value, start: Bound, end: Bound) -> Result<bool> {
    let part = window(cx, this, start, end)?.map(|(range, _)| &this[range]);
    let test = if method == "startswith" { <[u8]>::starts_with } else { <[u8]>::ends_with };
    let (choices, noun) = (unbox(affixes).as_tuple(), if this.is_text() { "str" } else { "bytes" });
    for choice in choices.map_or(std::slice::from_ref(affixes), |choices| choices) {
        match this.like(cx, choice) {
            Some(affix) if part.is_some_and(|part| test(part, &affix)) => return Ok(true),
            Some(_) => {}
            None if choices.is_some() && !this.is_text() => return this.operand(cx, choice, "").map(|_| false),
            None if choices.is_some() => {
                bail!(cx, TYPE_ERROR, "tuple for {method} must only contain {noun}, not {}", type_name(cx, choice))
            }
            None => bail!(
                cx,
                TYPE_ERROR,
                "{method} first arg must be {noun} or a tuple of {noun}, not {}",
                type_name(cx, choice)
            ),
        }
    }
    Ok(false)
}

#[builtins]
impl Search {
    #[quick(|_, arguments| of_texts(arguments, |text, part| Some(find(text, part).map_or(-1, |at| at as i64)).filter(|_| text.is_ascii())))]
    fn find(cx: &mut Cx, this: Strand, sub: &Value, start: Bound, end: Bound) -> Result<i64> {
        locate(cx, "find", &this, sub, start, end)
    }

    fn rfind(cx: &mut Cx, this: Strand, sub: &Value, start: Bound, end: Bound) -> Result<i64> {
        locate(cx, "rfind", &this, sub, start, end)
    }

    fn index(cx: &mut Cx, this: Strand, sub: &Value, start: Bound, end: Bound) -> Result<i64> {
        locate(cx, "index", &this, sub, start, end)
    }

    fn rindex(cx: &mut Cx, this: Strand, sub: &Value, start: Bound, end: Bound) -> Result<i64> {
        locate(cx, "rindex", &this, sub, start, end)
    }

    fn count(cx: &mut Cx, this: Strand, sub: &Value, start: Bound, end: Bound) -> Result<usize> {
        let needle = needle(cx, &this, sub, "count")?;
        Ok(window(cx, &this, start, end)?.map_or(0, |(range, _)| match *needle {
            [] => this.count_in(range) + 1,
            [byte] => memchr::memchr_iter(byte, &this[range]).count(),
            _ => matches(&this[range], &needle).count(),
        }))
    }

    #[quick(|_, arguments| of_texts(arguments, |text, part| Some(text.starts_with(part))))]
    fn startswith(cx: &mut Cx, this: Strand, prefix: &Value, start: Bound, end: Bound) -> Result<bool> {
        has_affix(cx, "startswith", &this, prefix, start, end)
    }

    #[quick(|_, arguments| of_texts(arguments, |text, part| Some(text.ends_with(part))))]
    fn endswith(cx: &mut Cx, this: Strand, suffix: &Value, start: Bound, end: Bound) -> Result<bool> {
        has_affix(cx, "endswith", &this, suffix, start, end)
    }

    fn removeprefix(cx: &mut Cx, this: Strand, prefix: &Value) -> Result<Value> {
        let prefix = this.operand(cx, prefix, "removeprefix() argument ")?;
        Ok(this.part(cx, if this.starts_with(&prefix) { prefix.len() } else { 0 }..this.len()))
    }

    fn removesuffix(cx: &mut Cx, this: Strand, suffix: &Value) -> Result<Value> {
        let suffix = this.operand(cx, suffix, "removesuffix() argument ")?;
        Ok(this.part(cx, 0..this.strip_suffix(&*suffix).map_or(this.len(), <[u8]>::len)))
    }

    #[quick(|_, arguments| {
let (new, others) = arguments.split_last()?;
of_texts(others, |text, old| (new.as_str().is_some() && find(text, old).is_none()).then(|| text.clone()))
})]
    fn replace(cx: &mut Cx, this: Strand, old: &Value, new: &Value, #[default(-1)] count: i64) -> Result<Value> {
        let old = this.operand(cx, old, "replace() argument 1 ")?;
        let new = this.operand(cx, new, "replace() argument 2 ")?;
        let most = usize::try_from(count).unwrap_or(usize::MAX);
        let offsets: smallvec::SmallVec<[_; 8]> = match old.is_empty() {
            true => std::iter::successors(Some(0), |&at| Some(this.unit_at(at)?.1)).take(most).collect(),
            false => matches(&this, &old).take(most).collect(),
        };
        if offsets.is_empty() {
            return Ok(this.part(cx, 0..this.len()));
        }
        let size = (this.len() - offsets.len() * old.len()).saturating_add(offsets.len().saturating_mul(new.len()));
        cx.reserve(size, 1)?;
        let (mut result, mut kept) = (Str::with_capacity(size), 0);
        for offset in offsets {
            result.push(&this[kept..offset]);
            result.push(&*new);
            kept = offset + old.len();
        }
        result.push(&this[kept..]);
        Ok(this.with(cx, result))
    }
}
