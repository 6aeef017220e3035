//! The built-in stream filters.

use crate::handle::{silent, through};
use creole_heap::{Str, Value};
use creole_io::Filter;
use creole_php_runtime::convert;
use creole_php_support::{call_named, element, warning};
use creole_vm::{Cx, Result};
use std::io;

pub const LISTED: [&str; 5] = ["string.rot13", "string.toupper", "string.tolower", "convert.*", "dechunk"];

/// Leaves the work to a function.
struct Converter {
    function: &'static str,
    /// How much of what has arrived that function can take.
    ready: fn(&[u8]) -> usize,
    held: Vec<u8>,
    lines: Lines,
}

impl Filter<Cx> for Converter {
    fn pass(&mut self, cx: &mut Cx, piece: Vec<u8>, is_last: bool) -> io::Result<Vec<u8>> {
        self.held.extend(piece);
        let count = if is_last { self.held.len() } else { (self.ready)(&self.held) };
        let mut arguments = vec![Str::new(self.held.drain(..count).as_slice()).into()];
        arguments.extend((self.function == "base64_decode").then(|| Value::from(true)));
        let converted = call_named(cx, self.function, &arguments).map_err(through)?;
        let Some(text) = converted.as_str() else {
            warning(cx, "Stream filter (convert.base64-decode): invalid byte sequence").map_err(through)?;
            return Err(silent());
        };
        let mut output = Vec::new();
        text.chunks(if self.lines.length == 0 { usize::MAX } else { 4 })
            .for_each(|group| self.lines.add(&mut output, group, b""));
        Ok(output)
    }
}

/// Breaks output into lines of at most some length, unless that is 0.
#[derive(Default)]
struct Lines {
    length: usize,
    ending: Vec<u8>,
    column: usize,
}

impl Lines {
    fn of(cx: &mut Cx, options: &creole_heap::Array) -> Result<Self> {
        let length = element(cx, options, "line-length").map_or(Ok(0), |it| convert::to_int(cx, &it))?;
        let ending = element(cx, options, "line-break-chars").map(|it| convert::to_string(cx, &it)).transpose()?;
        let ending = ending.map_or(b"\r\n".to_vec(), |it| it.to_vec());
        Ok(if length < 4 { Self::default() } else { Self { length: length as usize, ending, column: 0 } })
    }

    /// A line that is broken ends in the mark.
    fn add(&mut self, output: &mut Vec<u8>, unit: &[u8], mark: &[u8]) {
        if self.length > 0 && self.column + unit.len() + mark.len() > self.length {
            output.extend([mark, &self.ending].concat());
            self.column = 0;
        }
        self.column += unit.len();
        output.extend(unit);
    }
}

struct Quoter {
    lines: Lines,
    is_binary: bool,
    held: Vec<u8>,
}

impl Filter<Cx> for Quoter {
    fn pass(&mut self, _: &mut Cx, piece: Vec<u8>, is_last: bool) -> io::Result<Vec<u8>> {
        self.held.extend(piece);
        let ending = if self.is_binary { Vec::new() } else { self.lines.ending.clone() };
        let ends_line = |rest: &[u8]| !ending.is_empty() && rest.starts_with(&ending);
        let (mut output, mut rest) = (Vec::new(), &self.held[..]);
        while let Some(&first) = rest.first() {
            let blanks = rest.iter().take_while(|byte| b" \t".contains(byte)).count();
            let after = &rest[blanks..];
            if !is_last && after.len() < ending.len() && ending.starts_with(after) {
                break;
            } else if ends_line(rest) {
                output.extend(&ending);
                (rest, self.lines.column) = (&rest[ending.len()..], 0);
                continue;
            }
            // Blanks at the end of a line would be lost in the mail.
            let is_plain = if blanks > 0 {
                !self.is_binary && !ends_line(after)
            } else {
                first.is_ascii_graphic() && first != b'='
            };
            for &byte in rest.split_off(..blanks.max(1)).unwrap_or_default() {
                let unit = if is_plain { vec![byte] } else { format!("={byte:02X}").into() };
                self.lines.add(&mut output, &unit, b"=");
            }
        }
        self.held = rest.to_vec();
        Ok(output)
    }
}

/// Where the reader of HTTP's chunked coding is.
enum Dechunker {
    /// With the digits so far.
    Size(Option<usize>),
    RestOfLine(usize),
    Body(usize),
    AfterBody,
    Trailer,
    /// Whatever follows a mistake passes unchanged.
    Lost,
}

impl Filter<Cx> for Dechunker {
    fn pass(&mut self, _: &mut Cx, mut piece: Vec<u8>, _: bool) -> io::Result<Vec<u8>> {
        piece.retain(|&byte| {
            let was_in_body = matches!(self, Self::Body(_));
            *self = match (&*self, byte) {
                (&Self::Size(size), _) if let Some(digit) = char::from(byte).to_digit(16) => {
                    Self::Size(Some(size.unwrap_or(0).saturating_mul(16).saturating_add(digit as usize)))
                }
                (Self::Size(Some(0)) | Self::RestOfLine(0), b'\n') | (Self::Trailer, _) => Self::Trailer,
                (&(Self::Size(Some(size)) | Self::RestOfLine(size)), b'\n') => Self::Body(size),
                (&(Self::Size(Some(size)) | Self::RestOfLine(size)), _) => Self::RestOfLine(size),
                (Self::Body(1), _) | (Self::AfterBody, b'\r') => Self::AfterBody,
                (Self::Body(left), _) => Self::Body(left - 1),
                (Self::AfterBody, b'\n') => Self::Size(None),
                _ => Self::Lost,
            };
            was_in_body || matches!(self, Self::Lost)
        });
        Ok(piece)
    }
}

pub fn create(cx: &mut Cx, name: &[u8], parameters: &Value) -> Result<Option<Box<dyn Filter<Cx>>>> {
    let options = parameters.as_array().cloned().unwrap_or_default();
    let by = |function, ready| Converter { function, ready, held: Vec::new(), lines: Lines::default() };
    Ok(Some(match name {
        b"dechunk" => Box::new(Dechunker::Size(None)),
        b"string.rot13" => Box::new(by("str_rot13", <[u8]>::len)),
        b"string.toupper" => Box::new(by("strtoupper", <[u8]>::len)),
        b"string.tolower" => Box::new(by("strtolower", <[u8]>::len)),
        b"convert.base64-encode" => {
            Box::new(Converter { lines: Lines::of(cx, &options)?, ..by("base64_encode", |held| held.len() / 3 * 3) })
        }
        b"convert.base64-decode" => Box::new(by("base64_decode", |held| {
            let digits = (0..held.len()).filter(|&at| !held[at].is_ascii_whitespace());
            digits.skip(3).step_by(4).last().map_or(0, |last| last + 1)
        })),
        b"convert.quoted-printable-encode" => {
            let is_binary = element(cx, &options, "binary").map_or(Ok(false), |it| convert::to_bool(cx, &it))?;
            Box::new(Quoter { lines: Lines::of(cx, &options)?, is_binary, held: Vec::new() })
        }
        b"convert.quoted-printable-decode" => {
            Box::new(by("quoted_printable_decode", |held| memchr::memrchr(b'\n', held).map_or(0, |last| last + 1)))
        }
        _ => return Ok(None),
    }))
}
