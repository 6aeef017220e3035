//! The standard functions for the sizes and types of images.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::Library;
use creole_php_support::{FALSE, OrFalse, Path, assign, list, notice};
use creole_vm::{Cx, Reference, Result, builtins};
use imagesize::{Compression, ImageType};

mod iptc;

pub static LIBRARY: Library =
    Library { functions: &[Functions::BUILTINS, iptc::Functions::BUILTINS], constant, ..Library::EMPTY };

const OPAQUE: &str = "application/octet-stream";
const FLASH: &str = "application/x-shockwave-flash";

/// By number: the constant's name, the extension and the media type.
const TYPES: [(&str, &str, &str); 21] = [
    ("UNKNOWN", "", OPAQUE),
    ("GIF", ".gif", "image/gif"),
    ("JPEG", ".jpeg", "image/jpeg"),
    ("PNG", ".png", "image/png"),
    ("SWF", ".swf", FLASH),
    ("PSD", ".psd", "image/psd"),
    ("BMP", ".bmp", "image/bmp"),
    ("TIFF_II", ".tiff", "image/tiff"),
    ("TIFF_MM", ".tiff", "image/tiff"),
    ("JPC", ".jpc", OPAQUE),
    ("JP2", ".jp2", "image/jp2"),
    ("JPX", ".jpx", OPAQUE),
    ("JB2", ".jb2", OPAQUE),
    ("SWC", ".swf", FLASH),
    ("IFF", ".iff", "image/iff"),
    ("WBMP", ".bmp", "image/vnd.wap.wbmp"),
    ("XBM", ".xbm", "image/xbm"),
    ("ICO", ".ico", "image/vnd.microsoft.icon"),
    ("WEBP", ".webp", "image/webp"),
    ("AVIF", ".avif", "image/avif"),
    ("HEIF", ".heif", "image/heif"),
];

fn constant(_: &mut Cx, name: &str) -> Option<Value> {
    match name.strip_prefix("IMAGETYPE_")? {
        "COUNT" => Some(TYPES.len()),
        "JPEG2000" => Some(9),
        name => TYPES.iter().position(|it| it.0 == name),
    }
    .map(Value::from)
}

/// A JPEG's segments before its data, each with its marker.
fn segments(bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = bytes.strip_prefix(b"\xFF\xD8").unwrap_or_default();
    std::iter::from_fn(move || {
        let &[0xFF, marker @ (..=0xD9 | 0xDB..), high, low, ..] = rest else { return None };
        Some((marker, rest.split_off(..2 + usize::from(u16::from_be_bytes([high, low])))?.get(4..)?))
    })
}

/// The type's number, the bits of a sample and the number of channels.
fn details(bytes: &[u8]) -> Option<(usize, Option<u8>, Option<u8>)> {
    let byte = |at: usize| bytes.get(at).copied();
    Some(match imagesize::image_type(bytes).ok()? {
        ImageType::Gif => (1, byte(10).map(|flags| (flags & 7) + 1), Some(3)),
        ImageType::Jpeg => {
            let frame = segments(bytes)
                .find(|(marker, _)| matches!(marker, 0xC0..=0xCF) && ![0xC4, 0xC8, 0xCC].contains(marker));
            (2, frame.and_then(|it| it.1.first().copied()), frame.and_then(|it| it.1.get(5).copied()))
        }
        ImageType::Png => (3, byte(24), None),
        ImageType::Psd => (5, None, None),
        ImageType::Bmp => (6, byte(28), None),
        ImageType::Tiff => (if bytes.starts_with(b"II") { 7 } else { 8 }, None, None),
        ImageType::Ico => (17, byte(12), None),
        ImageType::Webp => (18, Some(8), None),
        ImageType::Heif(compression) => (if matches!(compression, Compression::Av1) { 19 } else { 20 }, None, None),
        _ => return None,
    })
}

fn measure(cx: &mut Cx, name: &str, bytes: &[u8], info: Option<Reference>) -> Result<Value> {
    let mut applications = Array::new();
    for (marker, data) in segments(bytes).filter(|(marker, _)| (0xE0..=0xEF).contains(marker)) {
        let key = Str::from(format!("APP{}", marker - 0xE0));
        applications.get(&key).is_none().then(|| applications.insert(&key, Str::new(data)));
    }
    assign(cx, info.as_ref(), applications);
    if bytes.len() < 12 {
        return notice(cx, format!("Error reading from {name}!")).map(|()| FALSE);
    }
    let Some((size, (kind, bits, channels))) = imagesize::blob_size(bytes).ok().zip(details(bytes)) else {
        return Ok(FALSE);
    };
    let mut facts =
        list![size.width, size.height, kind, format!("width=\"{}\" height=\"{}\"", size.width, size.height)];
    for (key, number) in [("bits", bits), ("channels", channels)] {
        number.filter(|&number| number > 0).into_iter().for_each(|number| facts.put(key, i64::from(number)));
    }
    [("mime", TYPES[kind].2), ("width_unit", "px"), ("height_unit", "px")]
        .into_iter()
        .for_each(|(key, text)| facts.put(key, text));
    Ok(facts.into())
}

#[builtins]
impl Functions {
    fn getimagesize(cx: &mut Cx, filename: Path, image_info: Option<Reference>) -> Result<Value> {
        let contents = creole_php_streams::contents(cx, &filename, false, &Value::NULL)?;
        contents.map_or(Ok(FALSE), |bytes| measure(cx, &filename.lossy(), &bytes, image_info))
    }

    fn getimagesizefromstring(cx: &mut Cx, string: Str, image_info: Option<Reference>) -> Result<Value> {
        measure(cx, &string.slice(0..string.len().min(12)).lossy(), &string, image_info)
    }

    fn image_type_to_mime_type(image_type: i64) -> &'static str {
        TYPES.get(image_type as usize).map_or(OPAQUE, |it| it.2)
    }

    fn image_type_to_extension(image_type: i64, #[default(true)] include_dot: bool) -> Value {
        TYPES
            .get(image_type as usize)
            .filter(|_| image_type > 0)
            .map(|it| &it.1[usize::from(!include_dot)..])
            .or_false()
    }
}
