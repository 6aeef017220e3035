//! `CURLOPT_POSTFIELDS`: a string, or the parts of a `multipart/form-data` body.

use crate::constants::*;
use crate::errors::{Outcome, failure};
use crate::upload::Piece;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{arrays, callable, class, convert, names};
use creole_php_streams::open;
use creole_php_support::{Path, element, public_properties, record, resolved};
use creole_vm::{Cx, Result, builtins};

/// A part has `name`, and `data` or `path`. That of a file has `filename` and `type` too.
fn part(cx: &mut Cx, name: &Str, value: &Value) -> Result<Array> {
    let is_file = names::is_instance(value, "CURLFile");
    if !is_file && !names::is_instance(value, "CURLStringFile") {
        return Ok(record! {"name" => name, "data" => convert::to_string(cx, value)?});
    }
    let properties = public_properties(cx, value)?;
    let text = |key| element(cx, &properties, key).and_then(|it| it.as_str().cloned()).unwrap_or_default();
    let [source, shown, kind] = [if is_file { "name" } else { "data" }, "postname", "mime"].map(text);
    let base = || Str::new(source.rsplit(|&byte| byte == b'/').next().unwrap_or_default());
    Ok(record! {
        "name" => name, if is_file { "path" } else { "data" } => &source,
        "filename" => if is_file && shown.is_empty() { base() } else { shown },
        "type" => if kind.is_empty() { "application/octet-stream".into() } else { kind },
    })
}

/// What the option keeps: a string, or a list of parts.
pub fn fields(cx: &mut Cx, value: &Value) -> Result<Value> {
    let all = match arrays::as_array(cx, value)? {
        Some(all) => all,
        None if convert::is_object(value) => public_properties(cx, value)?,
        None => return convert::to_string(cx, value).map(Value::from),
    };
    let mut parts = Array::new();
    for (key, value) in all.iter() {
        let (name, value) = (convert::to_string(cx, &key.into())?, resolved(cx, value));
        for each in arrays::as_array(cx, &value)?.unwrap_or_else(|| [&value].into_iter().collect()).values() {
            parts.push(part(cx, &name, &resolved(cx, each))?);
        }
    }
    Ok(if all.is_empty() { "".into() } else { parts.into() })
}

/// So that no name can end its quotes or its line.
fn escaped(text: &[u8]) -> Vec<u8> {
    text.iter()
        .flat_map(|&byte| if b"\"\r\n".contains(&byte) { format!("%{byte:02X}").into() } else { vec![byte] })
        .collect()
}

/// A regular file is read as it is sent.
fn file(cx: &mut Cx, path: Path) -> Outcome<Piece> {
    let unreadable = || failure(CURLE_READ_ERROR, "");
    if path.is_empty() || path.contains(&0) {
        return Err(unreadable());
    }
    let facts = (open::scheme_of(&path).is_none() && basedir::allows(cx, &path)).then(|| std::fs::metadata(&path).ok());
    if let Some(facts) = facts.flatten().filter(|it| it.is_file()) {
        return Ok(Piece::File(std::fs::File::open(&path).map_err(|_| unreadable())?, facts.len()));
    }
    let opened = open::try_open(cx, &path, b"rb", &Value::NULL)?.ok();
    open::using(cx, opened, |cx, open| open.read_all(cx, usize::MAX))?.map(Piece::Bytes).ok_or_else(unreadable)
}

pub fn pieces(cx: &mut Cx, parts: &Array, boundary: &str) -> Outcome<Vec<Piece>> {
    let mut pieces = Vec::new();
    for part in parts.values().filter_map(Value::as_array) {
        let text = |key| element(cx, part, key).and_then(|it| it.as_str().cloned());
        let [name, filename, kind, data, path] = ["name", "filename", "type", "data", "path"].map(text);
        let mut head = Str::from(format!("--{boundary}\r\nContent-Disposition: form-data; name=\""));
        head.push(escaped(&name.unwrap_or_default()));
        filename.into_iter().for_each(|name| head.push([&b"\"; filename=\""[..], &escaped(&name)].concat()));
        head.push("\"\r\n");
        if let Some(kind) = kind {
            head.push("Content-Type: ");
            head.push(Vec::from_iter(kind.iter().copied().filter(|byte| !byte.is_ascii_control())));
            head.push("\r\n");
        }
        head.push("\r\n");
        let content = path.map_or(Ok(Piece::Bytes(data.unwrap_or_default())), |path| file(cx, Path(path)))?;
        pieces.extend([Piece::Bytes(head), content, Piece::Bytes("\r\n".into())]);
    }
    pieces.push(Piece::Bytes(format!("--{boundary}--\r\n").into()));
    Ok(pieces)
}

#[builtins]
impl Functions {
    fn curl_file_create(
        cx: &mut Cx,
        filename: Path,
        mime_type: Option<Str>,
        posted_filename: Option<Str>,
    ) -> Result<Value> {
        let class = names::builtin_class(cx, "CURLFile");
        let object = class::blank_instance(cx, class)?.into();
        let constructor = callable::method(cx, &object, &"__construct".into())?.unwrap_or(Value::NULL);
        callable::call(cx, &constructor, &[filename.0.into(), mime_type.into(), posted_filename.into()]).map(|_| object)
    }
}
