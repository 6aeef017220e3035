//! The parts of a path.

use creole_heap::{Array, Str, Value};
use creole_php_support::value_error;
use creole_vm::{Cx, Result, builtins};

fn without_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1)]
}

fn base(path: &[u8]) -> &[u8] {
    without_slashes(path).rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}

fn folder(path: &[u8]) -> &[u8] {
    let trimmed = without_slashes(path);
    match without_slashes(&trimmed[..trimmed.len() - base(path).len()]) {
        _ if path.is_empty() => path,
        [] if path[0] == b'/' => b"/",
        [] => b".",
        folder => folder,
    }
}

#[builtins]
impl Functions {
    fn basename(path: Str, #[default(Str::empty())] suffix: Str) -> Str {
        let name = base(&path);
        name.strip_suffix(&suffix[..]).filter(|stem| !stem.is_empty()).unwrap_or(name).into()
    }

    fn dirname(cx: &mut Cx, path: Str, #[default(1)] levels: i64) -> Result<Str> {
        if levels < 1 {
            return Err(value_error(cx, 1, "must be greater than or equal to 1"));
        }
        Ok((0..levels.min(path.len() as i64)).fold(&path[..], |path, _| folder(path)).into())
    }

    fn pathinfo(path: Str, #[default(15)] flags: i64) -> Value {
        let (name, mut info) = (base(&path), Array::new());
        let dot = name.iter().rposition(|&byte| byte == b'.');
        let parts = [
            ("dirname", Some(folder(&path)).filter(|folder| !folder.is_empty())),
            ("basename", Some(name)),
            ("extension", dot.map(|dot| &name[dot + 1..])),
            ("filename", Some(&name[..dot.unwrap_or(name.len())])),
        ];
        for (bit, (key, part)) in parts.into_iter().enumerate() {
            part.filter(|_| flags >> bit & 1 == 1).into_iter().for_each(|part| info.put(key, Str::new(part)));
        }
        if flags == 15 { info.into() } else { info.at(0).map_or("".into(), |(.., part)| part.clone()) }
    }
}
