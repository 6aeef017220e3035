//! Text as the characters that a reader sees. Searches take canonically equal clusters to be the same.

use caseless::Caseless;
use creole_heap::{Array, Str, Value};
use creole_php_support::{FALSE, OrFalse, assign, span, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

fn clusters(string: &Str) -> Option<Vec<&str>> {
    string.to_str().map(|text| text.graphemes(true).collect())
}

/// The clusters in a normal form, with a byte that UTF-8 never has around each.
fn keyed(clusters: &[&str], folds: bool) -> Vec<u8> {
    let key = |cluster: &&str| {
        if folds { cluster.nfd().default_case_fold().collect::<String>() } else { cluster.nfd().collect() }
    };
    clusters.iter().map(key).flat_map(|key| key.into_bytes().into_iter().chain([0xFF])).fold(
        vec![0xFF],
        |mut all, byte| {
            all.push(byte);
            all
        },
    )
}

fn position(
    cx: &mut Cx,
    haystack: &Str,
    needle: &Str,
    offset: i64,
    (folds, is_backward): (bool, bool),
) -> Result<Option<usize>> {
    let Some((haystack, needle)) = clusters(haystack).zip(clusters(needle)) else { return Ok(None) };
    if offset.unsigned_abs() as usize > haystack.len() {
        return Err(value_error(cx, 2, "must be contained in argument #1 ($haystack)"));
    }
    let start = span(haystack.len(), offset, None).start;
    let range =
        if is_backward && offset < 0 { 0..haystack.len().min(start + needle.len()) } else { start..haystack.len() };
    let (window, needle) = (keyed(&haystack[range.clone()], folds), keyed(&needle, folds));
    let found =
        if is_backward { memchr::memmem::rfind(&window, &needle) } else { memchr::memmem::find(&window, &needle) };
    Ok(found.map(|at| range.start + memchr::memchr_iter(0xFF, &window[..at]).count()))
}

fn part(cx: &mut Cx, haystack: &Str, needle: &Str, before: bool, folds: bool) -> Result<Value> {
    let found = position(cx, haystack, needle, 0, (folds, false))?.zip(clusters(haystack));
    Ok(found.map(|(at, all)| if before { &all[..at] } else { &all[at..] }.concat()).or_false())
}

macro_rules! searches {
    ($($search:ident $how:expr),*) => {
        #[builtins]
        impl Searches {
            $(fn $search(cx: &mut Cx, haystack: Str, needle: Str, #[default(0)] offset: i64, _locale: Option<Str>) -> Result<Value> {
                position(cx, &haystack, &needle, offset, $how).map(OrFalse::or_false)
            })*
        }
    };
}

searches!(
    grapheme_strpos(false, false),
    grapheme_stripos(true, false),
    grapheme_strrpos(false, true),
    grapheme_strripos(true, true)
);

#[builtins]
impl Functions {
    fn grapheme_strlen(string: Str) -> Option<usize> {
        string.to_str().map(|text| text.graphemes(true).count())
    }

    fn grapheme_substr(string: Str, offset: i64, length: Option<i64>, _locale: Option<Str>) -> Value {
        clusters(&string).map(|all| all[span(all.len(), offset, length)].concat()).or_false()
    }

    fn grapheme_strstr(
        cx: &mut Cx,
        haystack: Str,
        needle: Str,
        #[default(false)] beforeNeedle: bool,
        _locale: Option<Str>,
    ) -> Result<Value> {
        part(cx, &haystack, &needle, beforeNeedle, false)
    }

    fn grapheme_stristr(
        cx: &mut Cx,
        haystack: Str,
        needle: Str,
        #[default(false)] beforeNeedle: bool,
        _locale: Option<Str>,
    ) -> Result<Value> {
        part(cx, &haystack, &needle, beforeNeedle, true)
    }

    fn grapheme_str_split(cx: &mut Cx, string: Str, #[default(1)] length: i64) -> Result<Value> {
        if !(1..0x4000_0000).contains(&length) {
            return Err(value_error(cx, 1, "must be greater than 0 and less than or equal to 1073741823"));
        }
        Ok(clusters(&string).map(|all| all.chunks(length as usize).map(<[&str]>::concat).collect::<Array>()).or_false())
    }

    fn grapheme_extract(
        cx: &mut Cx,
        haystack: Str,
        size: i64,
        #[default(0)] r#type: i64,
        #[default(0)] offset: i64,
        next: Option<Reference>,
    ) -> Result<Value> {
        let measure: fn(&str) -> usize = match r#type {
            0 => |_| 1,
            1 => str::len,
            2 => |cluster| cluster.chars().count(),
            _ => {
                return Err(value_error(
                    cx,
                    2,
                    "must be one of GRAPHEME_EXTR_COUNT, GRAPHEME_EXTR_MAXBYTES, or GRAPHEME_EXTR_MAXCHARS",
                ));
            }
        };
        let (mut room, offset) =
            (creole_php_support::size(cx, 1, size)?, if offset < 0 { offset + haystack.len() as i64 } else { offset });
        assign(cx, next.as_ref(), offset);
        let Some(start) = (offset as usize..haystack.len()).find(|&at| haystack[at] & 0xC0 != 0x80) else {
            return Ok(FALSE);
        };
        let text = haystack
            .to_str()
            .map_or_else(|| haystack[start..].utf8_chunks().next().map_or("", |it| it.valid()), |text| &text[start..]);
        let length: usize = text
            .graphemes(true)
            .map_while(|cluster| room.checked_sub(measure(cluster)).map(|left| room = left).map(|()| cluster.len()))
            .sum();
        assign(cx, next.as_ref(), start + length);
        Ok(text[..length].into())
    }

    fn grapheme_levenshtein(
        cx: &mut Cx,
        string1: Str,
        string2: Str,
        #[default(1)] insertion_cost: i64,
        #[default(1)] replacement_cost: i64,
        #[default(1)] deletion_cost: i64,
        _locale: Option<Str>,
    ) -> Result<Value> {
        if let Some(at) =
            [insertion_cost, replacement_cost, deletion_cost].iter().position(|cost| !(1..0x4000_0000).contains(cost))
        {
            return Err(value_error(cx, at + 2, "must be greater than 0 and less than or equal to 1073741823"));
        }
        let Some((from, to)) = clusters(&string1).zip(clusters(&string2)) else { return Ok(FALSE) };
        let mut row: Vec<i64> = (0..=to.len() as i64).map(|count| count * insertion_cost).collect();
        for one in from {
            cx.poll()?;
            let mut diagonal = row[0];
            row[0] += deletion_cost;
            for (at, other) in to.iter().enumerate() {
                let replaced = diagonal + if one.nfd().eq(other.nfd()) { 0 } else { replacement_cost };
                diagonal = row[at + 1];
                row[at + 1] = replaced.min(diagonal + deletion_cost).min(row[at] + insertion_cost);
            }
        }
        Ok(row[to.len()].into())
    }
}
