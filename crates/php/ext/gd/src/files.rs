//! Loading and saving through PHP's streams.

use crate::decode::{self, Decode};
use crate::image::Image;
use crate::{Gd, encode, object};
use creole_heap::{Str, Value};
use creole_php_runtime::resource;
use creole_php_streams::handle::StreamArgument;
use creole_php_streams::open;
use creole_php_support::{FALSE, Path, fail, type_error, value_error, warning};
use creole_vm::{Cx, FromArg, Result, builtins};

fn load(cx: &mut Cx, path: &Path, format: &str, decode: Decode) -> Result<Value> {
    let Some(bytes) = creole_php_streams::contents(cx, path, false, &Value::NULL)? else { return Ok(FALSE) };
    match decode(cx, &bytes)? {
        None => fail(cx, format!("\"{}\" is not a valid {format} file", path.0)),
        image => Ok(object(cx, image)),
    }
}

/// Writes to a path, to a stream, or else to the output.
fn save(cx: &mut Cx, image: &Gd, file: Option<&Value>, encode: impl FnOnce(&Image) -> Option<Vec<u8>>) -> Result<bool> {
    let count = image.borrow().pixels.len();
    cx.reserve(count, 4)?;
    let Some(bytes) = encode(&image.borrow()) else {
        return warning(cx, "The image is too large for this format").map(|()| false);
    };
    let written = match file.filter(|file| !file.is_null()) {
        None => cx.print(&bytes).map(|()| Some(bytes.len()))?,
        Some(stream) if resource::of(stream).is_some() => StreamArgument::from_arg(cx, stream, 1)?.write(cx, &bytes)?,
        Some(path) if path.as_str().is_some() => {
            let opened =
                Path::from_arg(cx, path, 1).and_then(|path| open::open(cx, &path, b"wb", false, &Value::NULL))?;
            open::using(cx, opened, |cx, open| open.write(cx, &bytes))?.flatten()
        }
        Some(other) => return Err(type_error(cx, 1, "resource|string|null", other)),
    };
    Ok(written == Some(bytes.len()))
}

fn check_quality(cx: &mut Cx, quality: i64, most: i64) -> Result<()> {
    if (-1..=most).contains(&quality) {
        Ok(())
    } else {
        Err(value_error(cx, 2, &format!("must be between -1 and {most}")))
    }
}

#[builtins]
impl Functions {
    fn imagecreatefrompng(cx: &mut Cx, filename: Path) -> Result<Value> {
        load(cx, &filename, "PNG", decode::png)
    }

    fn imagecreatefromjpeg(cx: &mut Cx, filename: Path) -> Result<Value> {
        load(cx, &filename, "JPEG", decode::jpeg)
    }

    fn imagecreatefromgif(cx: &mut Cx, filename: Path) -> Result<Value> {
        load(cx, &filename, "GIF", decode::gif)
    }

    fn imagecreatefromwebp(cx: &mut Cx, filename: Path) -> Result<Value> {
        load(cx, &filename, "WEBP", decode::webp)
    }

    fn imagecreatefromstring(cx: &mut Cx, data: Str) -> Result<Value> {
        let (format, decode): (_, Decode) = match &data[..] {
            [0x89, b'P', b'N', b'G', ..] => ("PNG", decode::png),
            [0xFF, 0xD8, 0xFF, ..] => ("JPEG", decode::jpeg),
            [b'G', b'I', b'F', ..] => ("GIF", decode::gif),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ("WEBP", decode::webp),
            _ => return fail(cx, "Data is not in a recognized format"),
        };
        match decode(cx, &data)? {
            None => warning(cx, format!("Passed data is not in \"{format}\" format"))
                .and_then(|()| fail(cx, "Couldn't create GD Image Stream out of Data")),
            image => Ok(object(cx, image)),
        }
    }

    fn imagepng(
        cx: &mut Cx,
        image: Gd,
        file: Option<&Value>,
        #[default(-1)] quality: i64,
        #[default(-1)] _filters: i64,
    ) -> Result<bool> {
        check_quality(cx, quality, 9)?;
        save(cx, &image, file, |image| encode::png(image, quality))
    }

    fn imagejpeg(cx: &mut Cx, image: Gd, file: Option<&Value>, #[default(-1)] quality: i64) -> Result<bool> {
        check_quality(cx, quality, 100)?;
        save(cx, &image, file, |image| encode::jpeg(image, quality))
    }

    fn imagegif(cx: &mut Cx, image: Gd, file: Option<&Value>) -> Result<bool> {
        save(cx, &image, file, encode::gif)
    }

    fn imagewebp(cx: &mut Cx, image: Gd, file: Option<&Value>, #[default(-1)] quality: i64) -> Result<bool> {
        if quality < -1 {
            return Err(value_error(cx, 2, "must be greater than or equal to -1"));
        }
        save(cx, &image, file, encode::webp)
    }
}
