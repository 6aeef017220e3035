//! The encodings and the formats of text.

use crate::{Format, format};
use creole_php_support::text::find;

#[derive(Clone, Copy)]
pub struct Encoding {
    pub charset: &'static str,
    pub description: &'static str,
}

pub fn encoding(bytes: &[u8]) -> Option<Encoding> {
    // The sample may end within a character.
    let is_utf8 =
        str::from_utf8(bytes).map_or_else(|it| it.error_len().is_none() && bytes.len() == crate::MOST_BYTES, |_| true);
    let (charset, description) = match bytes {
        [0xFF, 0xFE, ..] => ("utf-16le", "Unicode text, UTF-16, little-endian text"),
        [0xFE, 0xFF, ..] => ("utf-16be", "Unicode text, UTF-16, big-endian text"),
        _ if bytes.iter().any(|byte| matches!(byte, ..7 | 14..26 | 28..32 | 0x7F)) => return None,
        _ if bytes.is_ascii() => ("us-ascii", "ASCII text"),
        _ if is_utf8 => ("utf-8", "Unicode text, UTF-8 text"),
        _ if bytes.iter().any(|byte| matches!(byte, 0x80..0xA0)) => ("unknown-8bit", "Non-ISO extended-ASCII text"),
        _ => ("iso-8859-1", "ISO-8859 text"),
    };
    Some(Encoding { charset, description })
}

/// Whether at least two whole lines come, and all have the same number of fields, which is more than one.
fn is_table(text: &[u8]) -> bool {
    let (mut is_quoted, mut commas, mut counts) = (false, 0, Vec::new());
    for byte in text {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b',' if !is_quoted => commas += 1,
            b'\n' if !is_quoted => counts.push(std::mem::take(&mut commas)),
            _ => {}
        }
    }
    counts.truncate(10);
    counts.len() > 1 && counts.iter().all(|&count| count > 0 && count == counts[0])
}

fn is_json(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'{' | b'[', ..])
        && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok()
}

pub fn format_of(text: &[u8]) -> Format {
    const PAGE_TAGS: [&str; 9] =
        ["<!doctype html", "<html", "<head>", "<head ", "<title", "<script", "<style", "<table", "<a href="];
    let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
    let start = text[..text.len().min(4096)].to_ascii_lowercase();
    let (has, starts) =
        (|word: &str| find(&start, word.as_bytes()).is_some(), |word: &str| start.starts_with(word.as_bytes()));
    let command =
        start.strip_prefix(b"#!").and_then(|rest| rest.split(|&byte| byte == b'\n').next()).unwrap_or_default();
    let runs = |name: &str| find(command, name.as_bytes()).is_some();
    match () {
        () if is_json(text) => format("application/json", "json", "JSON text data"),
        () if starts("<?php") || starts("<?\n") || starts("<?\r") || runs("php") => {
            format("text/x-php", "", "PHP script")
        }
        () if starts("<svg") || starts("<!doctype svg") || (starts("<?xml") && has("<svg")) => {
            format("image/svg+xml", "svg", "SVG Scalable Vector Graphics image")
        }
        () if starts("<?xml") => format("text/xml", "", "XML 1.0 document"),
        () if runs("python") => format("text/x-script.python", "", "Python script"),
        () if runs("perl") => format("text/x-perl", "", "Perl script"),
        () if runs("ruby") => format("text/x-ruby", "", "Ruby script"),
        () if runs("node") => format("application/javascript", "js", "Node.js script"),
        () if runs("sh") => format("text/x-shellscript", "", "POSIX shell script"),
        () if starts("begin:vcard") => format("text/vcard", "vcf/vcard", "vCard visiting card"),
        () if starts("begin:vcalendar") => format("text/calendar", "ics", "iCalendar calendar file"),
        () if starts("webvtt") => format("text/vtt", "vtt", "WebVTT subtitles"),
        () if ["return-path:", "received:", "delivered-to:"].into_iter().any(starts) => {
            format("message/rfc822", "eml", "SMTP mail")
        }
        () if PAGE_TAGS.into_iter().any(has) => format("text/html", "", "HTML document"),
        () if is_table(text) => format("text/csv", "csv", "CSV"),
        () => format("text/plain", "", ""),
    }
}
