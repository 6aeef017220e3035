//! `version_compare`.

use creole_heap::{Str, Value};
use creole_php_support::text::Scanner;
use creole_php_support::value_error;
use creole_vm::{Cx, Result, builtins};
use std::cmp::Ordering;

const NUMBER_RANK: usize = 5;

/// Each run of digits or of letters, as a rank and a number.
fn parts(version: &[u8]) -> Vec<(usize, i64)> {
    let ranks = [("dev", 1), ("a", 2), ("b", 3), ("RC", 4), ("rc", 4), ("#", NUMBER_RANK), ("p", 6)];
    let runs = version
        .split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'#')
        .flat_map(|part| part.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    runs.map(|run| match Scanner::new(run).number() {
        Some(number) => (NUMBER_RANK, number),
        None => (ranks.iter().find(|(word, _)| run.starts_with(word.as_bytes())).map_or(0, |it| it.1), 0),
    })
    .collect()
}

fn order(left: &[u8], right: &[u8]) -> Ordering {
    if left.is_empty() || right.is_empty() {
        return left.len().cmp(&right.len());
    }
    // The end of a version comes after its candidates, and before any further number.
    let [left, right] = [left, right].map(|version| parts(version).into_iter().chain([(NUMBER_RANK, -1)]));
    left.cmp(right)
}

#[builtins]
impl Functions {
    fn version_compare(cx: &mut Cx, version1: Str, version2: Str, operator: Option<Str>) -> Result<Value> {
        let order = order(&version1, &version2);
        Ok(Value::bool(match operator.as_deref() {
            None => return Ok((order as i64).into()),
            Some(b"<" | b"lt") => order.is_lt(),
            Some(b"<=" | b"le") => order.is_le(),
            Some(b">" | b"gt") => order.is_gt(),
            Some(b">=" | b"ge") => order.is_ge(),
            Some(b"=" | b"==" | b"eq") => order.is_eq(),
            Some(b"!=" | b"<>" | b"ne") => order.is_ne(),
            _ => return Err(value_error(cx, 2, "must be a valid comparison operator")),
        }))
    }
}
