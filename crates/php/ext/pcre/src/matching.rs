//! Matching, splitting and filtering.

use crate::pattern::{self, LastFailure, Matches, Pattern};
use creole_heap::{Array, Str, Value};
use creole_pcre2::Found;
use creole_php_runtime::{convert, local};
use creole_php_support::{FALSE, OrFalse, assign, carried, list, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use std::ops::Range;

const SET_ORDER: i64 = 2;
const OFFSET_CAPTURE: i64 = 256;
const UNMATCHED_AS_NULL: i64 = 512;

#[inline]
fn capture(subject: &Str, range: Option<Range<usize>>, flags: i64) -> Value {
    let offset = range.as_ref().map_or(-1, |range| range.start as i64);
    let text = Value::from(
        range
            .map(|range| subject.slice(range.start.min(range.end)..range.end))
            .or_else(|| (flags & UNMATCHED_AS_NULL == 0).then(Str::empty)),
    );
    if flags & OFFSET_CAPTURE == 0 { text } else { list![text, offset].into() }
}

/// One value for each group, under its name and its number.
#[inline]
fn by_group(pattern: &Pattern, values: impl Iterator<Item = Value>, took_part: impl Fn(usize) -> bool) -> Array {
    if pattern.names.is_empty() {
        return values.collect();
    }
    let mut array = Array::new();
    for (group, (value, name)) in values.zip(&pattern.names).enumerate() {
        // Of the groups that share a name, one that took part has it.
        if let Some(name) = name
            && (took_part(group) || array.get(name).is_none())
        {
            array.insert(name, &value);
        }
        array.push(value);
    }
    array
}

#[inline]
pub fn groups(pattern: &Pattern, subject: &Str, found: &Found<'_>, flags: i64) -> Array {
    let count = if flags & UNMATCHED_AS_NULL == 0 { found.count() } else { pattern.regex.groups };
    let mut array = by_group(pattern, (0..count).map(|group| capture(subject, found.group(group), flags)), |group| {
        found.group(group).is_some()
    });
    found.mark.into_iter().for_each(|mark| array.put("MARK", Str::new(mark)));
    array
}

fn start(cx: &mut Cx, subject: &Str, offset: i64) -> Result<usize> {
    match offset {
        i64::MIN => Err(value_error(cx, 4, &format!("must be greater than {offset}"))),
        _ if offset < 0 => Ok(subject.len().saturating_sub(-offset as usize)),
        _ => Ok(offset as usize),
    }
}

#[builtins]
impl Functions {
    fn preg_match(
        cx: &mut Cx,
        pattern: Str,
        subject: Str,
        matches: Option<Reference>,
        #[default(0)] flags: i64,
        #[default(0)] offset: i64,
    ) -> Result<Value> {
        let Some(pattern) = pattern::pattern(cx, &pattern)? else { return Ok(FALSE) };
        if flags & 0xFF != 0 {
            return Err(value_error(cx, 3, "must be a PREG_* constant"));
        }
        let start = start(cx, &subject, offset)?;
        let mut search = Matches::new(cx, &pattern, &subject, start);
        let found = search.next(|found, _| matches.is_some().then(|| groups(&pattern, &subject, found, flags)));
        let result = search.finish(cx, i64::from(found.is_some())).or_false();
        matches.inspect(|matches| assign(cx, Some(matches), found.flatten().unwrap_or_default()));
        creole_php_support::within_limit(cx, result)
    }

    fn preg_match_all(
        cx: &mut Cx,
        pattern: Str,
        subject: Str,
        matches: Option<Reference>,
        #[default(0)] flags: i64,
        #[default(0)] offset: i64,
    ) -> Result<Value> {
        let Some(pattern) = pattern::pattern(cx, &pattern)? else { return Ok(FALSE) };
        if flags & 0xFF > SET_ORDER {
            return Err(value_error(cx, 3, "must be a PREG_* constant"));
        }
        let (start, by_set) = (start(cx, &subject, offset)?, flags & SET_ORDER != 0);
        let (mut search, mut count) = (Matches::new(cx, &pattern, &subject, start), 0);
        let mut columns: Vec<_> =
            (0..if by_set || matches.is_none() { 0 } else { pattern.regex.groups }).map(|_| Array::new()).collect();
        let (mut sets, mut marks) = (Array::new(), Array::new());
        while search
            .next(|found, _| {
                if by_set && matches.is_some() {
                    sets.push(groups(&pattern, &subject, found, flags));
                }
                columns
                    .iter_mut()
                    .enumerate()
                    .for_each(|(group, column)| _ = column.push(capture(&subject, found.group(group), flags)));
                found.mark.filter(|_| !by_set).into_iter().for_each(|mark| marks.insert(count, Str::new(mark)));
            })
            .is_some()
        {
            count += 1;
            cx.reserve(0, 0)?;
        }
        let mut all = if by_set { sets } else { by_group(&pattern, columns.into_iter().map(Value::from), |_| true) };
        if !marks.is_empty() {
            all.put("MARK", marks);
        }
        assign(cx, matches.as_ref(), all);
        Ok(search.finish(cx, count).or_false())
    }

    fn preg_split(
        cx: &mut Cx,
        pattern: Str,
        subject: Str,
        #[default(-1)] limit: i64,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        let Some(pattern) = pattern::pattern(cx, &pattern)? else { return Ok(FALSE) };
        let (keeps_empty, keeps_groups, offsets) =
            (flags & 1 == 0, flags & 2 != 0, if flags & 4 != 0 { OFFSET_CAPTURE } else { 0 });
        let (mut search, mut pieces, mut start) = (Matches::new(cx, &pattern, &subject, 0), Array::new(), 0);
        let mut add = |range: Option<Range<usize>>| {
            (keeps_empty || range.as_ref().is_some_and(|it| !it.is_empty()))
                && pieces.push(capture(&subject, range, offsets))
        };
        let mut left = if limit == 0 || limit == -1 { i64::MAX } else { limit };
        while left > 1
            && search
                .next(|found, whole| {
                    left -= i64::from(add(Some(start..whole.start)));
                    (1..found.count()).filter(|_| keeps_groups).for_each(|group| _ = add(found.group(group)));
                    start = whole.end;
                })
                .is_some()
        {
            cx.reserve(0, 0)?;
        }
        add(Some(start..subject.len()));
        Ok(search.finish(cx, pieces).or_false())
    }

    fn preg_grep(cx: &mut Cx, pattern: Str, array: Array, #[default(0)] flags: i64) -> Result<Value> {
        let (Some(pattern), mut kept) = (pattern::pattern(cx, &pattern)?, Array::new()) else { return Ok(FALSE) };
        for (key, element) in array.iter() {
            let subject = convert::to_string(cx, element)?;
            let mut search = Matches::new(cx, &pattern, &subject, 0);
            let is_match = search.next(|_, _| ()).is_some();
            match search.finish(cx, is_match == (flags & 1 == 0)) {
                Some(true) => kept.insert(key, carried(cx, element)),
                Some(false) => {}
                None => break,
            }
        }
        Ok(kept.into())
    }

    fn preg_quote(str: Str, delimiter: Option<Str>) -> Str {
        let (delimiter, mut quoted) = (delimiter.and_then(|it| it.first().copied()), Vec::with_capacity(str.len()));
        str.iter().for_each(|&byte| match byte {
            0 => quoted.extend(b"\\000"),
            _ if br".\+*?[^$(){}=!><|:-#]".contains(&byte) || Some(byte) == delimiter => quoted.extend([b'\\', byte]),
            _ => quoted.push(byte),
        });
        quoted.into()
    }

    fn preg_last_error(cx: &mut Cx) -> usize {
        local::<LastFailure>(cx).0.map_or(0, |failure| failure as usize)
    }

    fn preg_last_error_msg(cx: &mut Cx) -> &'static str {
        [
            "No error",
            "Internal error",
            "Backtrack limit exhausted",
            "Recursion limit exhausted",
            "Malformed UTF-8 characters, possibly incorrectly encoded",
            "The offset did not correspond to the beginning of a valid UTF-8 code point",
            "JIT stack limit exhausted",
        ][Self::preg_last_error(cx)]
    }
}
