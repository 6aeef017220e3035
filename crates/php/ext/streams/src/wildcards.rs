//! `fnmatch` and `glob`.

use crate::directories::open_local;
use crate::layers::Scheme;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::settings::basedir;
use creole_php_support::{Path, fail};
use creole_vm::{Cx, Result, builtins};

const LONGEST: usize = 4096;
const PATHNAME: i64 = 1;
const NO_ESCAPE: i64 = 2;
const PERIOD: i64 = 4;
const CASE_FOLD: i64 = 16;
pub const GLOB_ERR: i64 = 4;
pub const GLOB_MARK: i64 = 8;
pub const GLOB_NOCHECK: i64 = 16;
pub const GLOB_NOSORT: i64 = 32;
pub const GLOB_BRACE: i64 = 128;
pub const GLOB_NOESCAPE: i64 = 4096;
pub const GLOB_ONLYDIR: i64 = 1 << 30;
pub const GLOB_ALL: i64 = GLOB_ERR | GLOB_MARK | GLOB_NOCHECK | GLOB_NOSORT | GLOB_BRACE | GLOB_NOESCAPE | GLOB_ONLYDIR;

/// Whether the set after a `[` has a byte, and what follows the set. `None` if it is not closed.
fn in_set(pattern: &[u8], byte: u8, escapes: bool) -> Option<(bool, &[u8])> {
    let is_negated = matches!(pattern.first(), Some(b'!' | b'^'));
    let (mut rest, mut found) = (&pattern[usize::from(is_negated)..], false);
    loop {
        type Class = (&'static str, fn(&u8) -> bool);
        let classes: [Class; 8] = [
            ("[:alpha:]", u8::is_ascii_alphabetic),
            ("[:digit:]", u8::is_ascii_digit),
            ("[:alnum:]", u8::is_ascii_alphanumeric),
            ("[:upper:]", u8::is_ascii_uppercase),
            ("[:lower:]", u8::is_ascii_lowercase),
            ("[:space:]", u8::is_ascii_whitespace),
            ("[:punct:]", u8::is_ascii_punctuation),
            ("[:xdigit:]", u8::is_ascii_hexdigit),
        ];
        let has;
        (has, rest) = match (
            classes.iter().find_map(|(name, has)| Some((has(&byte), rest.strip_prefix(name.as_bytes())?))),
            rest,
        ) {
            (Some(class), _) => class,
            (_, [b'\\', own, rest @ ..]) if escapes => (*own == byte, rest),
            (_, [low, b'-', high, rest @ ..]) if *high != b']' => ((*low..=*high).contains(&byte), rest),
            _ => rest.split_first().map(|(own, rest)| (*own == byte, rest))?,
        };
        found |= has;
        if let [b']', rest @ ..] = rest {
            return Some((found != is_negated, rest));
        }
    }
}

fn matches(mut pattern: &[u8], mut name: &[u8], flags: i64) -> bool {
    let (escapes, mut last_star) = (flags & NO_ESCAPE == 0, None);
    if flags & PERIOD != 0 && name.starts_with(b".") && !pattern.starts_with(b".") && !pattern.starts_with(b"\\.") {
        return false;
    }
    loop {
        let step = match (pattern, name) {
            ([b'*', rest @ ..], _) => {
                (pattern, last_star) = (rest, Some((rest, name)));
                continue;
            }
            ([], []) => return true,
            ([], _) | (_, []) => None,
            ([b'?', rest @ ..], _) => Some((true, rest)),
            ([b'[', rest @ ..], [byte, ..]) => in_set(rest, *byte, escapes).or(Some((*byte == b'[', rest))),
            ([b'\\', rest @ ..], [byte, ..]) if escapes => rest.split_first().map(|(own, rest)| (own == byte, rest)),
            ([own, rest @ ..], [byte, ..]) => Some((own == byte, rest)),
        };
        (pattern, name) = match (step, last_star) {
            (Some((true, rest)), _) => (rest, &name[1..]),
            (_, Some((after, [_, later @ ..]))) => *last_star.insert((after, later)),
            _ => return false,
        };
    }
}

/// The patterns that the first pair of braces stands for.
fn alternatives(pattern: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (open, mut depth) = (memchr::memchr(b'{', pattern)?, 0);
    let mut cuts = vec![open];
    let close = (open..pattern.len()).find(|&at| {
        depth += i32::from(pattern[at] == b'{') - i32::from(pattern[at] == b'}');
        cuts.extend((depth == 0 || (depth == 1 && pattern[at] == b',')).then_some(at));
        depth == 0
    })?;
    Some(
        cuts.windows(2)
            .map(|cut| [&pattern[..open], &pattern[cut[0] + 1..cut[1]], &pattern[close + 1..]].concat())
            .collect(),
    )
}

fn expand(cx: &mut Cx, pattern: &[u8], flags: i64, found: &mut Array) -> Result<()> {
    cx.check_depth()?;
    if let Some(patterns) = alternatives(pattern).filter(|_| flags & GLOB_BRACE != 0) {
        return patterns.iter().try_for_each(|pattern| cx.poll().and_then(|()| expand(cx, pattern, flags, found)));
    }
    let (mut paths, matching) = (vec![Vec::new()], PERIOD | if flags & GLOB_NOESCAPE == 0 { 0 } else { NO_ESCAPE });
    for piece in pattern.split_inclusive(|&byte| byte == b'/') {
        let (part, slash) = piece.split_at(piece.len() - usize::from(piece.ends_with(b"/")));
        let names = |folder: &[u8]| match part.iter().any(|byte| b"*?[\\".contains(byte)) {
            true => {
                let entries = open_local(if folder.is_empty() { b"." } else { folder })
                    .into_iter()
                    .flatten()
                    .map_while(|entry| entry.ok());
                entries
                    .map(|entry| entry.file_name().to_bytes().to_vec())
                    .filter(|name| matches(part, name, matching))
                    .collect()
            }
            false => vec![part.to_vec()],
        };
        paths = paths
            .iter()
            .flat_map(|folder| names(folder).into_iter().map(|name| [folder, &name[..], slash].concat()))
            .collect();
    }
    paths.sort();
    for path in paths.into_iter().map(|path| Path(path.into())).filter(|path| std::fs::symlink_metadata(path).is_ok()) {
        let is_folder = flags & (GLOB_MARK | GLOB_ONLYDIR) != 0 && std::fs::metadata(&path).is_ok_and(|it| it.is_dir());
        if is_folder || flags & GLOB_ONLYDIR == 0 {
            found.push(if is_folder && flags & GLOB_MARK != 0 && !path.ends_with(b"/") {
                Str::concat(&path, &"/".into())
            } else {
                path.0
            });
        }
    }
    Ok(())
}

fn within_reach(cx: &mut Cx, paths: &Array) -> Array {
    paths.values().filter(|path| path.as_str().is_some_and(|path| basedir::allows(cx, path))).collect()
}

/// `glob://`, a directory with the last parts of the paths that match.
pub static SCHEME: Scheme = Scheme {
    fetch: None,
    names: |cx, pattern| {
        let mut found = Array::new();
        expand(cx, pattern, 0, &mut found)?;
        Ok(Ok(within_reach(cx, &found)
            .values()
            .filter_map(|path| path.as_str()?.rsplit(|&byte| byte == b'/').next().map(Str::new))
            .collect()))
    },
    ..Scheme::of_streams("glob", "glob", |_, _, _| Ok(Err("wrapper does not support stream open".into())))
};

#[builtins]
impl Functions {
    fn fnmatch(cx: &mut Cx, pattern: Path, filename: Path, #[default(0)] flags: i64) -> Result<Value> {
        if let Some((what, _)) =
            [("Filename", &filename), ("Pattern", &pattern)].into_iter().find(|(_, text)| text.len() >= LONGEST)
        {
            return fail(cx, format!("{what} exceeds the maximum allowed length of {LONGEST} characters"));
        }
        let texts = [pattern, filename]
            .map(|text| if flags & CASE_FOLD == 0 { text.to_vec() } else { text.to_ascii_lowercase() });
        let [patterns, names] =
            texts.each_ref().map(|text| text.split(|&byte| byte == b'/' && flags & PATHNAME != 0).collect::<Vec<_>>());
        Ok((patterns.len() == names.len()
            && patterns.iter().zip(names).all(|(pattern, name)| matches(pattern, name, flags)))
        .into())
    }

    fn glob(cx: &mut Cx, pattern: Path, #[default(0)] flags: i64) -> Result<Value> {
        if pattern.len() >= LONGEST {
            return fail(cx, format!("Pattern exceeds the maximum allowed length of {LONGEST} characters"));
        } else if flags & !GLOB_ALL != 0 {
            return fail(cx, "At least one of the passed flags is invalid or not supported on this platform");
        }
        let mut found = Array::new();
        expand(cx, &pattern, flags, &mut found)?;
        if found.is_empty() && flags & (GLOB_NOCHECK | GLOB_ONLYDIR) == GLOB_NOCHECK {
            found.push(pattern.0);
        }
        let reachable = within_reach(cx, &found);
        Ok(if reachable.is_empty() && !found.is_empty() { false.into() } else { reachable.into() })
    }
}
