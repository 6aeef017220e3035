//! PEM text, and the arguments that hold it or name a file of it.

use base64::prelude::{BASE64_STANDARD, Engine};
use creole_heap::{Str, Value};
use creole_php_runtime::settings::basedir;
use creole_php_streams::open;
use creole_php_support::{Path, value_error};
use creole_vm::{Cx, Result};

/// Each block's label and bytes. What lies between blocks is skipped.
pub fn blocks(text: &[u8]) -> Vec<(String, Vec<u8>)> {
    let block = |piece: &str| {
        let (label, rest) = piece.split_once("-----")?;
        let digits: String = rest.split_once("-----END ")?.0.split_ascii_whitespace().collect();
        Some((label.into(), BASE64_STANDARD.decode(digits).ok()?))
    };
    String::from_utf8_lossy(text).split("-----BEGIN ").skip(1).filter_map(block).collect()
}

pub fn encode(label: &str, bytes: &[u8]) -> String {
    let lines: String = bytes.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

/// The text itself, or that of the file that it names after `file://`.
pub fn load(cx: &mut Cx, text: &Str, index: usize) -> Result<Str> {
    let Some(path) = text.strip_prefix(b"file://").map(|path| Path(path.into())) else { return Ok(text.clone()) };
    if path.contains(&0) {
        return Err(value_error(cx, index, "must not contain any null bytes"));
    }
    let opened = if basedir::check(cx, &path)? { open::local(&path, b"rb").ok() } else { None };
    Ok(open::using(cx, opened, |cx, open| open.read_all(cx, usize::MAX))?.unwrap_or_default())
}

pub fn save(cx: &mut Cx, path: &Path, text: &str) -> Result<bool> {
    let opened = open::open(cx, path, b"wb", false, &Value::NULL)?;
    Ok(open::using(cx, opened, |cx, open| open.write(cx, text.as_bytes()))?.flatten() == Some(text.len()))
}
