//! Splitting, joining and stripping, of text and of bytes.

use super::Strand;
use super::search::{find, find_last, matches};
use crate::native::type_name;
use crate::{bail, iteration, unbox};
use creole_heap::{Heap, List, Str, Tuple, Value};
use creole_vm::{Cx, Result, builtins};

/// The offset after the run of units from `at` that pass a test.
#[inline]
fn skip(this: &Strand, mut at: usize, test: impl Fn(u32) -> bool) -> usize {
    while let Some((_, next)) = this.unit_at(at).filter(|&(unit, _)| test(unit)) {
        at = next;
    }
    at
}

#[inline]
fn skip_back(this: &Strand, mut at: usize, test: impl Fn(u32) -> bool) -> usize {
    while let Some((_, start)) = this.unit_before(at).filter(|&(unit, _)| test(unit)) {
        at = start;
    }
    at
}

fn add_part(cx: &mut Cx, parts: &List, this: &Strand, range: std::ops::Range<usize>) -> Result<()> {
    let part = this.part(cx, range);
    parts.push(cx, part);
    cx.poll()
}

fn separator(cx: &mut Cx, this: &Strand, value: &Value) -> Result<Strand> {
    let separator = this.operand(cx, value, "")?;
    if separator.is_empty() {
        bail!(cx, VALUE_ERROR, "empty separator");
    }
    Ok(separator)
}

fn optional_separator(cx: &mut Cx, this: &Strand, value: Option<&Value>) -> Result<Option<Strand>> {
    match value.filter(|value| !value.is_null()) {
        Some(value) if this.is_text() && this.like(cx, value).is_none() => {
            bail!(cx, TYPE_ERROR, "must be str or None, not {}", type_name(cx, value))
        }
        value => value.map(|value| separator(cx, this, value)).transpose(),
    }
}

fn strip(cx: &mut Cx, method: &str, this: &Strand, chars: Option<&Value>) -> Result<Value> {
    let chars = match chars.filter(|chars| !chars.is_null()) {
        Some(chars) if this.is_text() && this.like(cx, chars).is_none() => {
            bail!(cx, TYPE_ERROR, "{method} arg must be None or str")
        }
        chars => chars.map(|chars| this.operand(cx, chars, "")).transpose()?,
    };
    let goes = |unit| chars.as_ref().map_or_else(|| this.is_space(unit), |chars| chars.units().any(|it| it == unit));
    let start = if method == "rstrip" { 0 } else { skip(this, 0, goes) };
    let end = if method == "lstrip" || start == this.len() { this.len() } else { skip_back(this, this.len(), goes) };
    Ok(this.part(cx, start..end))
}

#[inline]
fn strip_quickly(arguments: &[Value], left: bool, right: bool) -> Option<Value> {
    let (text, chars) = match arguments {
        [text] => (text.as_str()?, &b" \t\n\x0B\x0C\r\x1C\x1D\x1E\x1F"[..]),
        [text, chars] => (text.as_str()?, chars.as_str()?.as_bytes()),
        _ => return None,
    };
    let goes = |byte: &&u8| chars.iter().any(|other| other == *byte);
    text.is_ascii().then(|| {
        let start = if left { text.iter().take_while(goes).count() } else { 0 };
        text.slice(start..text.len() - if right { text[start..].iter().rev().take_while(goes).count() } else { 0 })
            .into()
    })
}

fn three_parts(cx: &mut Cx, this: &Strand, start: usize, end: usize) -> Tuple {
    Tuple::new([0..start, start..end, end..this.len()].map(|range| this.part(cx, range)))
}

/// The size of the joined items, or the first that is of the wrong type.
fn joined_size(heap: &Heap, glue: &Strand, items: &[Value]) -> std::result::Result<usize, (usize, Value)> {
    items.iter().enumerate().try_fold(0_usize, |size, (index, item)| {
        let length = match item.as_str().filter(|_| glue.is_text()) {
            Some(text) => text.len(),
            None => glue.like(heap, item).ok_or_else(|| (index, item.clone()))?.len(),
        };
        Ok(size.saturating_add(length + if index == 0 { 0 } else { glue.len() }))
    })
}

#[builtins]
impl Split {
    fn join(cx: &mut Cx, this: Strand, iterable: &Value) -> Result<Value> {
        let list = match iterable.as_list() {
            Some(list) => list.clone(),
            None => match iteration::try_iterator(cx, iterable)? {
                Some(iterator) => iteration::collect(cx, &iterator)?.into_iter().collect(),
                None => bail!(cx, TYPE_ERROR, "can only join an iterable"),
            },
        };
        let size = match joined_size(cx, &this, list.items(cx)) {
            Ok(size) => size,
            Err((index, item)) => {
                let wanted = if this.is_text() { "str instance" } else { "a bytes-like object" };
                bail!(cx, TYPE_ERROR, "sequence item {index}: expected {wanted}, {} found", type_name(cx, &item))
            }
        };
        cx.reserve(size, 1)?;
        let (mut joined, glue) = (Str::with_capacity(size), this.to_str());
        for (index, item) in list.items(cx).iter().enumerate() {
            if index > 0 && !glue.is_empty() {
                joined.append(&glue);
            }
            match unbox(item).as_str() {
                Some(text) => joined.append(text),
                None => joined.push(Strand::of(cx, item).as_deref().unwrap_or_default()),
            }
        }
        Ok(this.with(cx, joined))
    }

    fn split(cx: &mut Cx, this: Strand, sep: Option<&Value>, #[default(-1)] maxsplit: i64) -> Result<List> {
        let (parts, most, mut start) = (List::new(), usize::try_from(maxsplit).unwrap_or(usize::MAX), 0);
        if let Some(separator) = optional_separator(cx, &this, sep)? {
            for found in matches(&this, &separator).take(most) {
                add_part(cx, &parts, &this, start..found)?;
                start = found + separator.len();
            }
            return add_part(cx, &parts, &this, start..this.len()).map(|()| parts);
        }
        loop {
            start = skip(&this, start, |unit| this.is_space(unit));
            if start == this.len() {
                return Ok(parts);
            }
            let is_last = parts.items(cx).len() == most;
            let end = if is_last { this.len() } else { skip(&this, start, |unit| !this.is_space(unit)) };
            add_part(cx, &parts, &this, start..end)?;
            start = end;
        }
    }

    fn rsplit(cx: &mut Cx, this: Strand, sep: Option<&Value>, #[default(-1)] maxsplit: i64) -> Result<List> {
        let (parts, most, mut end) = (List::new(), usize::try_from(maxsplit).unwrap_or(usize::MAX), this.len());
        if let Some(separator) = optional_separator(cx, &this, sep)? {
            while let Some(found) = find_last(&this[..end], &separator).filter(|_| parts.items(cx).len() < most) {
                add_part(cx, &parts, &this, found + separator.len()..end)?;
                end = found;
            }
            add_part(cx, &parts, &this, 0..end)?;
        } else {
            while let word_end @ 1.. = skip_back(&this, end, |unit| this.is_space(unit)) {
                let is_last = parts.items(cx).len() == most;
                end = if is_last { 0 } else { skip_back(&this, word_end, |unit| !this.is_space(unit)) };
                add_part(cx, &parts, &this, end..word_end)?;
            }
        }
        parts.items_mut(cx).reverse();
        Ok(parts)
    }

    fn splitlines(cx: &mut Cx, this: Strand, #[default(false)] keepends: bool) -> Result<List> {
        let ends_line = |unit| match unit {
            0x0A | 0x0D => true,
            0x0B | 0x0C | 0x1C..=0x1E | 0x85 | 0x2028 | 0x2029 => this.is_text(),
            _ => false,
        };
        let (lines, mut start) = (List::new(), 0);
        while start < this.len() {
            let end = skip(&this, start, |unit| !ends_line(unit));
            let next = this.unit_at(end).map_or(end, |(_, next)| next + usize::from(this[end..].starts_with(b"\r\n")));
            add_part(cx, &lines, &this, start..if keepends { next } else { end })?;
            start = next;
        }
        Ok(lines)
    }

    fn partition(cx: &mut Cx, this: Strand, sep: &Value) -> Result<Tuple> {
        let separator = separator(cx, &this, sep)?;
        let (start, end) = find(&this, &separator).map_or((this.len(), this.len()), |at| (at, at + separator.len()));
        Ok(three_parts(cx, &this, start, end))
    }

    fn rpartition(cx: &mut Cx, this: Strand, sep: &Value) -> Result<Tuple> {
        let separator = separator(cx, &this, sep)?;
        let (start, end) = find_last(&this, &separator).map_or((0, 0), |at| (at, at + separator.len()));
        Ok(three_parts(cx, &this, start, end))
    }

    #[quick(|_, arguments| strip_quickly(arguments, true, true))]
    fn strip(cx: &mut Cx, this: Strand, chars: Option<&Value>) -> Result<Value> {
        strip(cx, "strip", &this, chars)
    }

    #[quick(|_, arguments| strip_quickly(arguments, true, false))]
    fn lstrip(cx: &mut Cx, this: Strand, chars: Option<&Value>) -> Result<Value> {
        strip(cx, "lstrip", &this, chars)
    }

    #[quick(|_, arguments| strip_quickly(arguments, false, true))]
    fn rstrip(cx: &mut Cx, this: Strand, chars: Option<&Value>) -> Result<Value> {
        strip(cx, "rstrip", &this, chars)
    }
}
