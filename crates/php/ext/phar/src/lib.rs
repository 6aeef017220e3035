//! Reading and running phars: the `phar://` wrapper, and the class `Phar` without what writes.

mod archive;

use archive::Archive;
use creole_heap::{Array, HashMap, Str, Value};
use creole_io::Memory;
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{Library, errors, local, throw};
use creole_php_streams::handle::Open;
use creole_php_streams::layers::{Facts, Layers, Names, Scheme};
use creole_php_streams::open::Opened;
use creole_php_support::{Path, methods, record};
use creole_vm::{Cx, Result, builtins};
use std::rc::Rc;

pub static LIBRARY: Library = Library {
    name: "Phar",
    classes: &[include_str!("classes.php")],
    native_classes: &[methods("Phar", &[], Statics::BUILTINS)],
    ..Library::EMPTY
};

pub static LAYERS: Layers =
    Layers { schemes: &[Scheme { name: "phar", label: "phar", open, facts, names, fetch: None }], filters: &[] };

/// The archives that have been read, with their real paths, by path and by alias.
#[derive(Default)]
struct Loaded(HashMap<Str, (Str, Rc<Archive>)>);

type Found<T> = Result<std::result::Result<T, String>>;

fn load(cx: &mut Cx, path: &Str, alias: Option<Str>) -> Found<(Str, Rc<Archive>)> {
    if !basedir::check(cx, path)? {
        return Ok(Err(format!("unable to open phar for reading \"{path}\"")));
    }
    let real = std::fs::canonicalize(Path(path.clone()))
        .map_or(path.clone(), |real| real.as_os_str().as_encoded_bytes().into());
    let archive = match local::<Loaded>(cx).0.get(&real).cloned() {
        Some((_, known)) => Ok(known),
        None => Archive::read(cx, &real)?.map(Rc::new),
    };
    Ok(archive.map(|archive| {
        let keys = [real.clone(), archive.alias.clone()].into_iter().chain(alias).filter(|key| !key.is_empty());
        local::<Loaded>(cx).0.extend(keys.map(|key| (key, (real.clone(), archive.clone()))));
        (real, archive)
    }))
}

/// The archive's path, the archive, and the plain name within it.
fn locate(cx: &mut Cx, url: &Str) -> Found<(Str, Rc<Archive>, Vec<u8>)> {
    for end in memchr::memchr_iter(b'/', url).chain([url.len()]) {
        let path = url.slice(0..end);
        let found = match local::<Loaded>(cx).0.get(&path).cloned() {
            Some(known) => Ok(known),
            None if std::fs::metadata(Path(path.clone())).is_ok_and(|it| it.is_file()) => load(cx, &path, None)?,
            None => continue,
        };
        let mut steps = Vec::new();
        url[end..].split(|&byte| byte == b'/').for_each(|step| match step {
            b"" | b"." => {}
            b".." => _ = steps.pop(),
            _ => steps.push(step),
        });
        return Ok(found.map(|(real, archive)| (real, archive, steps.join(&b'/'))));
    }
    Ok(Err(format!("phar error: invalid url or non-existent phar \"phar://{url}\"")))
}

fn open(cx: &mut Cx, url: &Str, mode: &[u8]) -> Result<Opened> {
    let (path, archive, name) = match locate(cx, url)? {
        _ if !mode.starts_with(b"r") || mode.contains(&b'+') => {
            return Ok(Err("phar error: write operations disabled by the php.ini setting phar.readonly".into()));
        }
        Ok(found) => found,
        Err(why) => return Ok(Err(why)),
    };
    let shown = String::from_utf8_lossy(&name);
    let contents = match archive.entries.get(&name) {
        Some(entry) => archive
            .contents(cx, entry)?
            .ok_or(format!("phar error: internal corruption of phar \"{path}\" (crc32 mismatch on file \"{shown}\")")),
        None => Err(format!("phar error: \"{shown}\" is not a file in phar \"{path}\"")),
    };
    Ok(contents.map(|bytes| Open::new(Memory::new(bytes, true, false), "phar-stream", mode)))
}

fn facts(cx: &mut Cx, url: &Str) -> Result<Option<Facts>> {
    Ok(locate(cx, url)?.ok().and_then(|(_, archive, name)| match archive.entries.get(&name) {
        Some(entry) => Some(Facts {
            mode: 0o100000 | entry.flags as i64 & 0o555,
            size: entry.size as i64,
            modified: entry.modified as i64,
        }),
        None => archive.names(&name).map(|_| Facts { mode: 0o40555, size: 0, modified: 0 }),
    }))
}

fn names(cx: &mut Cx, url: &Str) -> Result<Names> {
    Ok(locate(cx, url)?.and_then(|(_, archive, name)| archive.names(&name).ok_or("operation failed".into())))
}

#[builtins]
impl Statics {
    fn loadPhar(cx: &mut Cx, _class: &Value, filename: Path, alias: Option<Str>) -> Result<bool> {
        load(cx, &filename, alias)?.map_or_else(|why| throw!(cx, "PharException", "{why}"), |_| Ok(true))
    }

    fn mapPhar(cx: &mut Cx, class: &Value, alias: Option<Str>, _offset: Option<i64>) -> Result<bool> {
        Self::loadPhar(cx, class, Path(errors::location(cx).0.into()), alias)
    }

    fn running(cx: &mut Cx, _class: &Value, #[default(true)] returnPhar: bool) -> Result<String> {
        let found = errors::location(cx).0.strip_prefix("phar://").map(|url| locate(cx, &url.into())).transpose()?;
        Ok(found
            .and_then(|found| found.ok())
            .map(|(path, ..)| format!("{}{path}", if returnPhar { "phar://" } else { "" }))
            .unwrap_or_default())
    }

    /// What the manifest says of an archive, and of the entry that the URL names within it.
    fn __manifest(cx: &mut Cx, _class: &Value, url: Str) -> Result<Array> {
        let (path, archive, name) = locate(cx, &url)?.or_else(|why| throw!(cx, "UnexpectedValueException", "{why}"))?;
        Ok(record! {
            "path" => path, "name" => Str::new(&name), "alias" => &archive.alias, "stub" => &archive.stub, "metadata" => &archive.metadata, "count" => archive.entries.len(),
            "signature" => archive.signature.as_ref().map(|(label, hash)| record! { "hash" => hash, "hash_type" => *label }),
            "entry" => archive.entries.get(&name).map(|it| record! { "flags" => it.flags, "crc" => it.checksum, "stored" => it.stored.len(), "metadata" => &it.metadata }),
        })
    }
}
