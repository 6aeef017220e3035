//! The fields and the files of a form.

use crate::multipart::{LONGEST_HEADERS, Parts, parameter};
use crate::request::{Refusal, variable};
use creole_heap::{Array, KeyRef, Str};
use creole_io::Body;
use creole_php_runtime::settings::{basedir, quantity};
use creole_php_runtime::{convert, local, throw, throw_error};
use creole_php_standard::query::{Variables, keys_in};
use creole_php_support::{Path, call_named, ini, list, warning};
use creole_vm::{Cx, Result, builtins};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use tempfile::{NamedTempFile, TempPath};

pub const PAST_SETTING: i64 = 1;
pub const PAST_FIELD: i64 = 2;
pub const PARTIAL: i64 = 3;
pub const NO_FILE: i64 = 4;
pub const NO_FOLDER: i64 = 6;
pub const UNWRITTEN: i64 = 7;

const LIMITS: [&str; 5] =
    ["max_file_uploads", "max_input_vars", "max_multipart_body_parts", "post_max_size", "upload_max_filesize"];

/// The files that are removed when the environment ends.
#[derive(Default)]
struct Uploads(Vec<TempPath>);

fn upload_named(cx: &mut Cx, path: &[u8]) -> Option<usize> {
    local::<Uploads>(cx).0.iter().position(|own| own.as_os_str().as_bytes() == path)
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::InvalidData => {
                Self(400, format!("The headers of a part are longer than {LONGEST_HEADERS} bytes"))
            }
            _ => Self(500, format!("Cannot read the body: {error}")),
        }
    }
}

pub struct Form {
    pub fields: Variables,
    pub files: Variables,
    most_parts: i64,
    longest_body: i64,
    longest_file: i64,
}

impl Form {
    /// Takes the values of some [`LIMITS`] that overrule the settings.
    pub fn new(cx: &mut Cx, chosen: [Option<i64>; 5]) -> Self {
        let [most_files, most_fields, most_parts, longest_body, longest_file] =
            std::array::from_fn(|index| chosen[index].unwrap_or_else(|| ini::quantity(cx, LIMITS[index])));
        let (mut fields, mut files) = (Variables::new(cx), Variables::new(cx));
        (fields.most, files.most) = (most_fields, most_files);
        let most_parts = if most_parts < 0 { most_fields.saturating_add(most_files) } else { most_parts };
        Self { fields, files, most_parts, longest_body, longest_file }
    }

    /// Writes a part to a file, and gives its path and size, or else PHP's number for the failure.
    fn keep(&self, cx: &mut Cx, parts: &mut Parts<impl Read>) -> io::Result<std::result::Result<(Str, i64), i64>> {
        let chosen =
            [ini::text(cx, "upload_tmp_dir"), ini::text(cx, "sys_temp_dir")].into_iter().find(|it| !it.is_empty());
        let folder = chosen.map_or_else(std::env::temp_dir, |folder| std::ffi::OsStr::from_bytes(&folder).into());
        let Ok(mut file) = NamedTempFile::with_prefix_in("php", folder) else { return Ok(Err(NO_FOLDER)) };
        let asked = self
            .fields
            .all
            .get(&Str::from("MAX_FILE_SIZE"))
            .and_then(|it| convert::leading_number(it.as_str()?)?.0.as_int());
        let (mut size, mut failure) = (0, None);
        let is_complete = parts.pour(|piece| {
            size += piece.len() as i64;
            failure = match failure {
                _ if (1..size).contains(&self.longest_file) => failure.or(Some(PAST_SETTING)),
                None if (1..size).contains(&asked.unwrap_or(0)) => Some(PAST_FIELD),
                None => file.write_all(piece).err().map(|_| UNWRITTEN),
                earlier => earlier,
            };
        })?;
        Ok(failure.or((!is_complete).then_some(PARTIAL)).map_or_else(
            || {
                let path = Str::new(file.path().as_os_str().as_bytes());
                local::<Uploads>(cx).0.push(file.into_temp_path());
                Ok((path, size))
            },
            Err,
        ))
    }

    fn read_parts(&mut self, cx: &mut Cx, mut parts: Parts<impl Read>) -> std::result::Result<(), Refusal> {
        let (mut count, takes_files) = (0, ini::is_on(cx, "file_uploads"));
        while let Some(part) = parts.next()? {
            count += 1;
            if count > self.most_parts {
                let advice = "To increase the limit change max_multipart_body_parts in php.ini.";
                return Err(Refusal(400, format!("Multipart body parts limit exceeded {}. {advice}", self.most_parts)));
            }
            let Some(keys) = part.name.map(|name| keys_in(&name)) else { continue };
            let Some(full_path) = part.file_name else {
                if !self.fields.admit() {
                    return Err(Refusal(400, self.fields.complaint()));
                }
                let mut text = Str::empty();
                parts.pour(|piece| text.append(&Str::new(piece)))?;
                self.fields.store(&keys, text.into());
                continue;
            };
            let kept = match full_path.is_empty() {
                _ if !takes_files => continue,
                true => Err(NO_FILE),
                false if self.files.admit() => self.keep(cx, &mut parts)?,
                false => return Err(Refusal(400, "Maximum number of allowable file uploads has been exceeded".into())),
            };
            let (name, (path, size)) =
                (full_path.rsplit(|byte| b"/\\".contains(byte)).next(), kept.clone().unwrap_or_default());
            let media_type = if kept.is_ok() { Str::new(&part.media_type) } else { Str::empty() };
            let facts = list![
                Str::new(name.unwrap_or_default()),
                Str::new(&full_path),
                media_type,
                path,
                kept.err().unwrap_or(0),
                size
            ];
            for (fact, value) in
                ["name", "full_path", "type", "tmp_name", "error", "size"].into_iter().zip(facts.values())
            {
                self.files.store(&[&keys[..1], &[fact.into()], &keys[1..]].concat(), value.clone());
            }
        }
        Ok(())
    }

    /// Reads the request's body, and says whether that is a form.
    pub fn read(&mut self, cx: &mut Cx) -> std::result::Result<bool, Refusal> {
        let (header, body) = (variable(cx, "CONTENT_TYPE").unwrap_or_default(), local::<Body>(cx).clone());
        let (length, most) = (body.length() as i64, self.longest_body);
        match &header.split(|byte| b";, ".contains(byte)).next().unwrap_or_default().to_ascii_lowercase()[..] {
            _ if (1..length).contains(&most) => {
                return Err(Refusal(
                    413,
                    format!("POST Content-Length of {length} bytes exceeds the limit of {most} bytes"),
                ));
            }
            b"application/x-www-form-urlencoded" => {
                let mut text = Vec::new();
                body.reader().read_to_end(&mut text)?;
                self.fields
                    .add_encoded(&text, b"&")
                    .then_some(())
                    .ok_or_else(|| Refusal(400, self.fields.complaint()))?;
            }
            b"multipart/form-data" => {
                match parameter(&header, "boundary").filter(|it| (1..=1024).contains(&it.len())) {
                    Some(boundary) => {
                        // As on PHP, `php://input` is then empty.
                        *local(cx) = Body::Empty;
                        self.read_parts(cx, Parts::new(body.reader(), &boundary))?
                    }
                    None => return Err(Refusal(400, "Missing boundary in multipart/form-data POST data".into())),
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

#[builtins]
impl Functions {
    fn is_uploaded_file(cx: &mut Cx, filename: Path) -> bool {
        upload_named(cx, &filename).is_some()
    }

    fn move_uploaded_file(cx: &mut Cx, from: Str, to: Path) -> Result<bool> {
        let Some(index) = upload_named(cx, &from) else { return Ok(false) };
        if !basedir::check(cx, &to)? {
            return Ok(false);
        }
        let source = Path(from.clone());
        if std::fs::rename(&source, &to).is_ok() {
            let mask = call_named(cx, "umask", &[])?.as_int().unwrap_or(0) as u32;
            drop(std::fs::set_permissions(&to, std::fs::Permissions::from_mode(0o666 & !mask)));
        } else if call_named(cx, "copy", &[(&from).into(), (&to.0).into()])?.as_bool() != Some(true) {
            return warning(cx, format!("Unable to move \"{from}\" to \"{}\"", to.0)).map(|()| false);
        }
        local::<Uploads>(cx).0.remove(index);
        Ok(true)
    }

    fn request_parse_body(cx: &mut Cx, options: Option<Array>) -> Result<Array> {
        let mut chosen = [None; 5];
        for (key, value) in options.unwrap_or_default().iter() {
            let KeyRef::Str(key) = key else { throw!(cx, "ValueError", "Invalid integer key in $options argument") };
            let Some(index) = LIMITS.iter().position(|name| key == name) else {
                throw!(cx, "ValueError", "Invalid key \"{key}\" in $options argument")
            };
            chosen[index] = value.as_int().or(value.as_str().map(|text| quantity::parse(text).0));
            if chosen[index].is_none() {
                throw!(cx, "ValueError", "Invalid {} value in $options argument", convert::type_name(value));
            }
        }
        let Some(header) = variable(cx, "CONTENT_TYPE").filter(|header| !header.is_empty()) else {
            throw!(cx, "RequestParseBodyException", "Request does not provide a content type")
        };
        let mut form = Form::new(cx, chosen);
        match form.read(cx) {
            Ok(true) => Ok(list![form.fields.all, form.files.all]),
            Ok(false) => throw!(cx, "RequestParseBodyException", "Content-Type \"{header}\" is not supported"),
            Err(Refusal(_, why)) => Err(throw_error(cx, "RequestParseBodyException", why)),
        }
    }
}
