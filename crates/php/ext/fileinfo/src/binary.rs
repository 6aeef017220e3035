//! The formats that bytes at fixed places tell.

use crate::{Format, format};
use creole_php_support::text::find;

/// The bytes that a file starts with, where `?` stands for any. The first that fits decides.
#[rustfmt::skip]
const SIGNATURES: &[(&[u8], Format)] = &[
    (b"\x89PNG\r\n\x1A\n", format("image/png", "png", "PNG image data")),
    (b"\xFF\xD8\xFF", format("image/jpeg", "jpeg/jpg/jpe/jfif", "JPEG image data")),
    (b"GIF87a", format("image/gif", "gif", "GIF image data, version 87a")),
    (b"GIF89a", format("image/gif", "gif", "GIF image data, version 89a")),
    (b"RIFF????WEBP", format("image/webp", "webp", "RIFF (little-endian) data, Web/P image")),
    (b"RIFF????WAVE", format("audio/x-wav", "wav/wave", "RIFF (little-endian) data, WAVE audio")),
    (b"RIFF????AVI ", format("video/x-msvideo", "avi/divx", "RIFF (little-endian) data, AVI")),
    (b"BM?????????????\0\0\0", format("image/bmp", "bmp", "PC bitmap")),
    (b"II*\0", format("image/tiff", "tif/tiff", "TIFF image data, little-endian")),
    (b"MM\0*", format("image/tiff", "tif/tiff", "TIFF image data, big-endian")),
    (b"8BPS\0", format("image/vnd.adobe.photoshop", "psd", "Adobe Photoshop Image")),
    (b"\0\0\0\x0CjP  ", format("image/jp2", "jp2", "JPEG 2000")),
    (b"\0\0\0\x0CJXL ", format("image/jxl", "jxl", "JPEG XL container")),
    (b"\0???ftypavi", format("image/avif", "avif", "ISO Media, AVIF Image")),
    (b"\0???ftyphei", format("image/heic", "heic", "ISO Media, HEIF Image HEVC Main or Main Still Picture Profile")),
    (b"\0???ftypmif1", format("image/heif", "heif", "ISO Media, HEIF Image")),
    (b"\0???ftypM4A", format("audio/x-m4a", "m4a", "ISO Media, Apple iTunes ALAC/AAC-LC (.M4A) Audio")),
    (b"\0???ftypM4V", format("video/x-m4v", "m4v", "ISO Media, Apple iTunes Video (.M4V) Video")),
    (b"\0???ftypqt", format("video/quicktime", "mov", "ISO Media, Apple QuickTime movie")),
    (b"\0???ftyp3gp", format("video/3gpp", "3gp", "ISO Media, MPEG v4 system, 3GPP")),
    (b"\0???ftyp", format("video/mp4", "mp4", "ISO Media")),
    (b"\0\0\x01\xBA", format("video/mpeg", "mpg/mpeg", "MPEG sequence")),
    (b"\0\0\x01\xB3", format("video/mpeg", "mpg/mpeg", "MPEG sequence")),
    (b"\0\0\x01\0?\0", format("image/vnd.microsoft.icon", "ico", "MS Windows icon resource")),
    (b"FLV\x01", format("video/x-flv", "flv", "Macromedia Flash Video")),
    (b"\x30\x26\xB2\x75", format("video/x-ms-asf", "asf/wmv/wma", "Microsoft ASF")),
    (b"OggS\0????????????????????????theora", format("video/ogg", "ogv", "Ogg data, Theora video")),
    (b"OggS\0", format("audio/ogg", "ogg/oga/opus", "Ogg data")),
    (b"fLaC", format("audio/flac", "flac", "FLAC audio bitstream data")),
    (b"ID3?\0", format("audio/mpeg", "mp3", "Audio file with ID3")),
    (b"\xFF\xFB", format("audio/mpeg", "mp3", "MPEG ADTS, layer III, v1")),
    (b"\xFF\xFA", format("audio/mpeg", "mp3", "MPEG ADTS, layer III, v1")),
    (b"\xFF\xF3", format("audio/mpeg", "mp3", "MPEG ADTS, layer III, v2")),
    (b"\xFF\xF1", format("audio/x-hx-aac-adts", "aac", "MPEG ADTS, AAC, v4 LC")),
    (b"MThd\0", format("audio/midi", "mid/midi", "Standard MIDI data")),
    (b"FORM????AIF", format("audio/x-aiff", "aif/aiff", "IFF data, AIFF audio")),
    (b"%PDF-", format("application/pdf", "pdf", "PDF document")),
    (b"%!", format("application/postscript", "ps", "PostScript document text")),
    (b"{\\rtf", format("text/rtf", "rtf", "Rich Text Format data")),
    (b"\x1F\x8B", format("application/gzip", "gz/tgz", "gzip compressed data")),
    (b"BZh?1AY", format("application/x-bzip2", "bz2", "bzip2 compressed data")),
    (b"\xFD7zXZ\0", format("application/x-xz", "xz", "XZ compressed data")),
    (b"\x28\xB5\x2F\xFD", format("application/zstd", "zst", "Zstandard compressed data")),
    (b"7z\xBC\xAF\x27\x1C", format("application/x-7z-compressed", "7z/cb7", "7-zip archive data")),
    (b"Rar!\x1A\x07", format("application/vnd.rar", "rar", "RAR archive data")),
    (b"PK\x05\x06", format("application/zip", "zip/cbz", "Zip archive data (empty)")),
    (b"wOFF", format("font/woff", "woff", "Web Open Font Format")),
    (b"wOF2", format("font/woff2", "woff2", "Web Open Font Format (Version 2)")),
    (b"OTTO\0", format("application/vnd.ms-opentype", "otf", "OpenType font data")),
    (b"\0\x01\0\0\0", format("font/sfnt", "ttf/tte", "TrueType Font data")),
    (b"SQLite format 3\0", format("application/vnd.sqlite3", "sqlite/sqlite3/db", "SQLite 3.x database")),
    (b"\0asm", format("application/wasm", "wasm", "WebAssembly (wasm) binary module")),
    (b"\x7FELF????????????\x01", format("application/x-object", "", "ELF relocatable")),
    (b"\x7FELF????????????\x03", format("application/x-sharedlib", "", "ELF shared object")),
    (b"\x7FELF", format("application/x-executable", "", "ELF executable")),
    (b"\xCA\xFE\xBA\xBE", format("application/x-java-applet", "class", "compiled Java class data")),
];

/// Zip archives that their first bytes or their entries' names show to be something more.
#[rustfmt::skip]
const IN_ZIP: &[(&str, Format)] = &[
    ("mimetypeapplication/epub+zip", format("application/epub+zip", "epub", "EPUB document")),
    ("mimetypeapplication/vnd.oasis.opendocument.text", format("application/vnd.oasis.opendocument.text", "odt", "OpenDocument Text")),
    ("mimetypeapplication/vnd.oasis.opendocument.spreadsheet", format("application/vnd.oasis.opendocument.spreadsheet", "ods", "OpenDocument Spreadsheet")),
    ("mimetypeapplication/vnd.oasis.opendocument.presentation", format("application/vnd.oasis.opendocument.presentation", "odp", "OpenDocument Presentation")),
    ("mimetypeapplication/vnd.oasis.opendocument.graphics", format("application/vnd.oasis.opendocument.graphics", "odg", "OpenDocument Drawing")),
    ("word/", format("application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx", "Microsoft Word 2007+")),
    ("xl/", format("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx", "Microsoft Excel 2007+")),
    ("ppt/", format("application/vnd.openxmlformats-officedocument.presentationml.presentation", "pptx", "Microsoft PowerPoint 2007+")),
    ("META-INF/MANIFEST.MF", format("application/java-archive", "jar", "Java archive data (JAR)")),
];

/// The names of streams in a compound document.
const IN_COMPOUND: [(&str, Format); 3] = [
    ("WordDocument", format("application/msword", "doc/dot", COMPOUND)),
    ("Workbook", format("application/vnd.ms-excel", "xls/xlt", COMPOUND)),
    ("PowerPoint Document", format("application/vnd.ms-powerpoint", "ppt/pps", COMPOUND)),
];

const COMPOUND: &str = "Composite Document File V2 Document";

fn in_zip(bytes: &[u8]) -> Format {
    const NAME: usize = 30;
    let names = creole_php_support::text::occurrences(bytes, b"PK\x03\x04").filter_map(|at| bytes.get(at + NAME..));
    let is_office = find(bytes, b"[Content_Types].xml").is_some() || find(bytes, b"_rels/.rels").is_some();
    let fits = |name: &[u8], start: &str| name.starts_with(start.as_bytes()) && (is_office || !start.ends_with('/'));
    let found = names.take(32).find_map(|name| IN_ZIP.iter().find(|(start, _)| fits(name, start)));
    found.map_or(format("application/zip", "zip/cbz", "Zip archive data"), |it| it.1)
}

pub fn format_of(bytes: &[u8], is_text: bool) -> Option<Format> {
    let fits = |start: &[u8]| {
        start.len() <= bytes.len() && start.iter().zip(bytes).all(|(own, byte)| own == byte || *own == b'?')
    };
    let is_wide = |name: &str| find(bytes, &Vec::from_iter(name.bytes().flat_map(|byte| [byte, 0]))).is_some();
    Some(match bytes {
        _ if let Some((_, format)) = SIGNATURES.iter().find(|it| fits(it.0)) => *format,
        [b'P', b'K', 3, 4, ..] => in_zip(bytes),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => IN_COMPOUND
            .iter()
            .find(|it| is_wide(it.0))
            .map_or(format("application/x-ole-storage", "", COMPOUND), |it| it.1),
        [0x1A, 0x45, 0xDF, 0xA3, ..] if find(&bytes[..bytes.len().min(64)], b"webm").is_some() => {
            format("video/webm", "webm", "WebM")
        }
        [0x1A, 0x45, 0xDF, 0xA3, ..] => format("video/x-matroska", "mkv", "Matroska data"),
        [b'M', b'Z', ..] if !is_text && find(bytes, b"PE\0\0").is_some() => {
            format("application/vnd.microsoft.portable-executable", "exe/dll", "PE32 executable")
        }
        [b'M', b'Z', ..] if !is_text => format("application/x-dosexec", "exe", "MS-DOS executable"),
        [b'F' | b'C', b'W', b'S', ..] if !is_text => {
            format("application/x-shockwave-flash", "swf", "Macromedia Flash data")
        }
        _ if bytes.get(257..262) == Some(b"ustar") => format("application/x-tar", "tar", "POSIX tar archive"),
        _ => return None,
    })
}
