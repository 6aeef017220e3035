//! Orders of strings, and how alike they are.

use creole_heap::Str;
use creole_php_support::text::{Scanner, is_space};
use creole_php_support::{assign, size, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use std::cmp::Ordering;

/// The difference of the first bytes that differ, or else the order of the lengths.
#[inline]
fn difference(left: &[u8], right: &[u8], most: usize, folds: bool) -> i64 {
    let (left, right) = (&left[..left.len().min(most)], &right[..right.len().min(most)]);
    let code = |byte: &u8| i64::from(if folds { byte.to_ascii_lowercase() } else { *byte });
    let mut differences = left.iter().zip(right).map(|(left, right)| code(left) - code(right));
    differences.find(|&difference| difference != 0).unwrap_or(left.len().cmp(&right.len()) as i64)
}

/// Compares runs of digits as numbers. A run that starts with 0 is a fraction, except at the very start.
pub fn natural_order(left: &[u8], right: &[u8], folds: bool) -> Ordering {
    let mut sides = [left, right].map(|mut text| {
        while let [b'0', b'0'..=b'9', ..] = text {
            text = &text[1..];
        }
        Scanner::new(text)
    });
    while sides.iter().all(|side| side.peek().is_some()) {
        sides.iter_mut().for_each(|side| _ = side.take_while(is_space));
        if sides.iter().all(|side| side.peek().is_some_and(|byte| byte.is_ascii_digit())) {
            let [left, right] = sides.each_mut().map(|side| side.take_while(|byte| byte.is_ascii_digit()));
            let by_length =
                if left[0] == b'0' || right[0] == b'0' { Ordering::Equal } else { left.len().cmp(&right.len()) };
            match by_length.then(left.cmp(right)) {
                Ordering::Equal if sides.iter().all(|side| side.peek().is_some()) => {}
                Ordering::Equal => break,
                order => return order,
            }
        }
        let [left, right] = sides
            .each_mut()
            .map(|side| side.byte().map_or(0, |byte| if folds { byte.to_ascii_uppercase() } else { byte }));
        if left != right {
            return left.cmp(&right);
        }
    }
    sides[0].peek().is_some().cmp(&sides[1].peek().is_some())
}

/// The bytes in the longest common part, and in those on either side of it.
fn shared_bytes(cx: &mut Cx, left: &[u8], right: &[u8]) -> Result<usize> {
    let (mut total, mut waiting) = (0, vec![(left, right)]);
    while let Some((left, right)) = waiting.pop() {
        let (mut longest, mut ends, mut row) = (0, (0, 0), vec![0; right.len() + 1]);
        for (at, byte) in left.iter().enumerate() {
            cx.poll()?;
            let mut diagonal = 0;
            for (other_at, other) in right.iter().enumerate() {
                let length = if byte == other { diagonal + 1 } else { 0 };
                diagonal = std::mem::replace(&mut row[other_at], length);
                if length > longest {
                    (longest, ends) = (length, (at + 1, other_at + 1));
                }
            }
        }
        if longest > 0 {
            total += longest;
            waiting
                .extend([(&left[..ends.0 - longest], &right[..ends.1 - longest]), (&left[ends.0..], &right[ends.1..])]);
        }
    }
    Ok(total)
}

#[builtins]
impl Functions {
    #[name("strcmp")]
    #[name("strcoll")]
    fn strcmp(string1: Str, string2: Str) -> i64 {
        difference(&string1, &string2, usize::MAX, false)
    }

    fn strcasecmp(string1: Str, string2: Str) -> i64 {
        difference(&string1, &string2, usize::MAX, true)
    }

    fn strncmp(cx: &mut Cx, string1: Str, string2: Str, length: i64) -> Result<i64> {
        Ok(difference(&string1, &string2, size(cx, 2, length)?, false))
    }

    fn strncasecmp(cx: &mut Cx, string1: Str, string2: Str, length: i64) -> Result<i64> {
        Ok(difference(&string1, &string2, size(cx, 2, length)?, true))
    }

    fn strnatcmp(string1: Str, string2: Str) -> i64 {
        natural_order(&string1, &string2, false) as i64
    }

    fn strnatcasecmp(string1: Str, string2: Str) -> i64 {
        natural_order(&string1, &string2, true) as i64
    }

    fn substr_compare(
        cx: &mut Cx,
        haystack: Str,
        needle: Str,
        offset: i64,
        length: Option<i64>,
        #[default(false)] case_insensitive: bool,
    ) -> Result<i64> {
        let most = size(cx, 3, length.unwrap_or(i64::MAX))?;
        if most > 0 && offset > haystack.len() as i64 {
            return Err(value_error(cx, 2, "must be contained in argument #1 ($haystack)"));
        }
        Ok(difference(
            &haystack[creole_php_support::span(haystack.len(), offset, None)],
            &needle,
            most,
            case_insensitive,
        ))
    }

    fn levenshtein(
        cx: &mut Cx,
        string1: Str,
        string2: Str,
        #[default(1)] insertion_cost: i64,
        #[default(1)] replacement_cost: i64,
        #[default(1)] deletion_cost: i64,
    ) -> Result<i64> {
        let mut row: Vec<_> = (0..=string2.len() as i64).map(|count| count.wrapping_mul(insertion_cost)).collect();
        for byte in string1.iter() {
            cx.poll()?;
            let mut diagonal = row[0];
            row[0] = diagonal.wrapping_add(deletion_cost);
            for (at, other) in string2.iter().enumerate() {
                let replaced = diagonal.wrapping_add(if byte == other { 0 } else { replacement_cost });
                diagonal = row[at + 1];
                row[at + 1] =
                    replaced.min(diagonal.wrapping_add(deletion_cost)).min(row[at].wrapping_add(insertion_cost));
            }
        }
        Ok(row[string2.len()])
    }

    fn similar_text(cx: &mut Cx, string1: Str, string2: Str, percent: Option<Reference>) -> Result<usize> {
        let shared = shared_bytes(cx, &string1, &string2)?;
        assign(cx, percent.as_ref(), shared as f64 * 200.0 / (string1.len() + string2.len()).max(1) as f64);
        Ok(shared)
    }
}
