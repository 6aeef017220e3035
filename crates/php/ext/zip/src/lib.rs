//! PHP's `zip` extension. `ZipArchive` keeps a list of entries and changes; these methods read and write the file.

use creole_heap::{Array, Object, Str, Value};
use creole_io::Memory;
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{Library, convert};
use creole_php_streams::handle::Open;
use creole_php_streams::layers::{Layers, Scheme};
use creole_php_streams::open::Opened;
use creole_php_support::{Path, call_named, element, inner, methods, record};
use creole_vm::{Cx, Result, builtins};
use std::cell::RefCell;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Write};
use std::rc::Rc;
use zip::write::SimpleFileOptions;
use zip::{AesMode, CompressionMethod, DateTime, ZipArchive, ZipWriter};

pub static LIBRARY: Library = Library {
    name: "zip",
    classes: &[include_str!("classes.php")],
    native_classes: &[methods("ZipArchive", Methods::BUILTINS, &[])],
    ..Library::EMPTY
};

pub static LAYERS: Layers = Layers { schemes: &[Scheme::of_streams("zip", "zip wrapper", open_url)], filters: &[] };

/// The number of `ZipArchive::EM_AES_128`, which those for longer keys follow.
const FIRST_AES: i64 = 257;

type Archive = ZipArchive<BufReader<File>>;

fn archive(cx: &mut Cx, path: &Path) -> Option<Archive> {
    ZipArchive::new(BufReader::new(basedir::allows(cx, path).then(|| File::open(path))?.ok()?)).ok()
}

/// Never more than the entry says it has, and that only if the memory limit allows.
fn contents(cx: &mut Cx, archive: &mut Archive, index: usize, password: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
    let Ok(entry) = archive.by_index_with_options(index, zip::read::ZipReadOptions::new().password(password)) else {
        return Ok(None);
    };
    let (size, mut bytes) = (entry.size(), Vec::new());
    cx.reserve(size as usize, 1)?;
    Ok(entry
        .take(size.saturating_add(1))
        .read_to_end(&mut bytes)
        .is_ok_and(|count| count as u64 == size)
        .then_some(bytes))
}

fn open_url(cx: &mut Cx, url: &Str, mode: &[u8]) -> Result<Opened> {
    let found = url.lossy().split_once('#').filter(|_| mode.starts_with(b"r")).and_then(|(path, name)| {
        archive(cx, &Path(path.into())).and_then(|archive| Some((archive.index_for_name(name)?, archive)))
    });
    let bytes = found.map(|(index, mut archive)| contents(cx, &mut archive, index, None)).transpose()?.flatten();
    Ok(bytes.map(|bytes| Open::new(Memory::new(bytes, true, false), "zip", mode)).ok_or("operation failed".into()))
}

fn describe(cx: &mut Cx, archive: &mut Archive, index: usize) -> Result<Option<Array>> {
    let strength =
        archive.get_aes_verification_key_and_salt(index).ok().flatten().map(|aes| FIRST_AES - 1 + aes.aes_mode as i64);
    let Ok(entry) = archive.by_index_raw(index) else { return Ok(None) };
    let time = entry.last_modified().unwrap_or_default();
    let fields = [
        time.hour().into(),
        time.minute().into(),
        time.second().into(),
        time.month().into(),
        time.day().into(),
        time.year(),
    ];
    #[expect(deprecated, reason = "programs see the method's number")]
    let method = i64::from(entry.compression().to_u16());
    Ok(Some(record! {
        "name" => entry.name(), "index" => index, "crc" => entry.crc32(), "size" => entry.size() as i64,
        "mtime" => call_named(cx, "gmmktime", &fields.map(|field| i64::from(field).into()))?, "comp_size" => entry.compressed_size() as i64,
        "comp_method" => method, "encryption_method" => strength.unwrap_or(entry.encrypted().into()), "comment" => entry.comment(),
        "attributes" => i64::from(entry.unix_mode().unwrap_or(0o100666)) << 16, "original" => index,
    }))
}

fn add(cx: &mut Cx, writer: &mut ZipWriter<Cursor<Vec<u8>>>, entry: &Array) -> Result<Option<()>> {
    let field = |cx: &Cx, key| element(cx, entry, key).unwrap_or(Value::NULL);
    let (name, data) = (convert::to_string(cx, &field(cx, "name"))?, convert::to_string(cx, &field(cx, "data"))?);
    let stamp = call_named(cx, "gmdate", &["Y n j G i s".into(), field(cx, "mtime")])
        .and_then(|stamp| convert::to_string(cx, &stamp))?;
    let time = match stamp.lossy().split(' ').filter_map(|part| part.parse().ok()).collect::<Vec<u16>>()[..] {
        [year, month, day, hour, minute, second] => {
            DateTime::from_date_and_time(year, month as u8, day as u8, hour as u8, minute as u8, second as u8).ok()
        }
        _ => None,
    };
    let is_stored = field(cx, "comp_method").as_int() == Some(0);
    let options = SimpleFileOptions::default()
        .compression_method(if is_stored { CompressionMethod::Stored } else { CompressionMethod::Deflated })
        .last_modified_time(time.unwrap_or_default())
        .unix_permissions((field(cx, "attributes").as_int().unwrap_or(0) >> 16) as u32);
    let [comment, password] = ["comment", "password"].map(|key| field(cx, key).as_str().cloned().unwrap_or_default());
    let options = options.into_full_options().with_file_comment(comment.lossy());
    let options = match field(cx, "encryption_method").as_int().unwrap_or(0) {
        0 => options,
        // An entry with the old, broken cipher is written back with AES.
        method => options.with_aes_encryption_bytes(
            [AesMode::Aes128, AesMode::Aes192, AesMode::Aes256][(method - FIRST_AES).clamp(0, 2) as usize],
            &password,
        ),
    };
    Ok(if name.ends_with(b"/") {
        writer.add_directory(name.lossy(), options).ok()
    } else {
        writer.start_file(name.lossy(), options).ok().and_then(|()| writer.write_all(&data).ok())
    })
}

#[builtins]
impl Methods {
    /// The comment and the entries of a file, which stays open. Null if it is no archive.
    fn __load(cx: &mut Cx, this: Object, path: Path) -> Result<Option<Array>> {
        let Some(mut archive) = archive(cx, &path) else { return Ok(None) };
        let entries =
            (0..archive.len()).map(|index| describe(cx, &mut archive, index)).collect::<Result<Option<Array>>>()?;
        let comment = Str::new(archive.comment());
        inner::set(cx, &this, Rc::new(RefCell::new(archive)));
        Ok(entries.map(|entries| creole_php_support::list![comment, entries]))
    }

    fn __contents(cx: &mut Cx, this: Object, index: i64, password: Option<Str>) -> Result<Option<Str>> {
        let archive: Option<Rc<RefCell<Archive>>> = inner::get(cx, &this);
        let archive = archive.as_ref().and_then(|archive| archive.try_borrow_mut().ok());
        Ok(archive
            .map(|mut archive| contents(cx, &mut archive, index as usize, password.as_deref()))
            .transpose()?
            .flatten()
            .map(Str::from))
    }

    /// The bytes of an archive with these entries, each of which has its `data`.
    fn __pack(cx: &mut Cx, _this: Object, entries: Array, comment: Str) -> Result<Option<Str>> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        if writer.set_raw_comment(comment[..].into()).is_err() {
            return Ok(None);
        }
        let added = entries
            .values()
            .filter_map(Value::as_array)
            .map(|entry| add(cx, &mut writer, entry))
            .collect::<Result<Option<()>>>()?;
        Ok(added.and_then(|()| writer.finish().ok()).map(|written| written.into_inner().into()))
    }
}
