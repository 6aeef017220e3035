//! The `$encoding` parameter, and the way from an encoding to UTF-8 and back.
//!
//! Functions that count characters work on UTF-8, where the heap's strings can index them. There, a lone surrogate
//! stands for each run of bytes that meant nothing.

use crate::settings::{self, Substitute};
use creole_heap::{Str, Value};
use creole_php_charset::{Charset, Encoder, INVALID, Scheme, is_error};
use creole_php_support::{deprecated, value_error};
use creole_vm::{Cx, FromArg, Result};

const DAMAGE: u32 = 0xDFFF;

/// The encoding that an argument names, or else the internal one.
#[derive(Clone, Copy)]
pub struct Encoding(pub &'static Charset);

impl FromArg<'_> for Encoding {
    const OPTIONAL: bool = true;

    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match Option::<Str>::from_arg(cx, value, index)? {
            Some(name) => Self::named(cx, &name, index),
            None => Ok(Self(settings::internal(cx))),
        }
    }
}

impl std::ops::Deref for Encoding {
    type Target = Charset;
    fn deref(&self) -> &Charset {
        self.0
    }
}

pub fn find(cx: &mut Cx, name: &Str, index: usize) -> Result<&'static Charset> {
    Charset::listed(name).ok_or_else(|| value_error(cx, index, &format!("must be a valid encoding, \"{name}\" given")))
}

impl Encoding {
    pub fn named(cx: &mut Cx, name: &Str, index: usize) -> Result<Self> {
        let charset = find(cx, name, index)?;
        // PHP remembers the last name, and reports on it once.
        let is_new = settings::of(cx).last_named.replace(charset) != Some(charset);
        if is_new && matches!(charset.scheme, Scheme::Notation) {
            let (what, better) = match charset.name {
                "BASE64" => ("Base64", "base64_encode/base64_decode"),
                "UUENCODE" => ("Uuencode", "convert_uuencode/convert_uudecode"),
                "HTML-ENTITIES" => (
                    "HTML entities",
                    "htmlspecialchars, htmlentities, or mb_encode_numericentity/mb_decode_numericentity",
                ),
                _ => ("QPrint", "quoted_printable_encode/quoted_printable_decode"),
            };
            deprecated(cx, format!("Handling {what} via mbstring is deprecated; use {better} instead"))?;
        }
        Ok(Self(charset))
    }

    /// Whether a string is the same in UTF-8.
    #[inline]
    pub fn is_ready(self, string: &Str) -> bool {
        if self.is_utf8() { string.is_utf8() } else { self.extends_ascii() && string.is_ascii() }
    }

    #[inline]
    pub fn read(self, string: &Str) -> Str {
        if self.is_ready(string) {
            return string.clone();
        }
        let mut text = Str::with_capacity(string.len());
        self.decode(string, &mut |code| text.push_code_point(if code > 0x10FFFF { DAMAGE } else { code }));
        text
    }

    /// The same, unless the converted text does not fit under the memory limit.
    pub fn read_within_limit(self, cx: &mut Cx, string: &Str) -> Result<Str> {
        cx.reserve(if self.is_ready(string) { 0 } else { string.len() }, 1)?;
        creole_php_support::within_limit(cx, self.read(string))
    }

    #[inline]
    pub fn write(self, cx: &mut Cx, text: Str) -> Result<Str> {
        if self.is_ready(&text) {
            creole_php_support::within_limit(cx, text)
        } else {
            self.encode(cx, text.code_points().map(|code| if code == DAMAGE { INVALID } else { code }))
        }
    }

    pub fn encode(self, cx: &mut Cx, codes: impl IntoIterator<Item = u32>) -> Result<Str> {
        let mut writer = Writer::new(cx, self.0);
        codes.into_iter().for_each(|code| writer.push(code));
        writer.finish(cx)
    }
}

/// An encoder that substitutes for what it cannot write.
pub struct Writer {
    encoder: Encoder,
    substitute: Substitute,
    pub errors: i64,
}

impl Writer {
    pub fn new(cx: &mut Cx, charset: &'static Charset) -> Self {
        Self { encoder: Encoder::new(charset), substitute: settings::substitute(cx), errors: 0 }
    }

    pub fn push(&mut self, code: u32) {
        if self.encoder.push(code) {
            return;
        }
        self.errors += 1;
        let is_written = match self.substitute {
            Substitute::Nothing => true,
            Substitute::Character(code) => self.encoder.push(code),
            _ if is_error(code) => false,
            Substitute::Long => self.encoder.push_text(&format!("U+{code:X}")),
            Substitute::Entity => self.encoder.push_text(&format!("&#x{code:X};")),
        };
        if !is_written {
            self.encoder.push('?'.into());
        }
    }

    pub fn finish(self, cx: &mut Cx) -> Result<Str> {
        let bytes = self.encoder.finish();
        cx.reserve(bytes.len(), 1).map(|()| bytes.into())
    }
}

/// The characters in a range of positions, of text in UTF-8.
#[inline]
pub fn characters(text: &Str, range: std::ops::Range<usize>) -> Str {
    text.slice(text.char_offset(range.start)..text.char_offset(range.end))
}

#[inline]
pub fn count(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte as i8 >= -0x40).count()
}
