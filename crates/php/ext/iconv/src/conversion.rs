//! From one encoding to another, of a string or of a stream.

use creole_heap::{Str, Value};
use creole_io::Filter;
use creole_php_charset::{Charset, Encoder, INVALID, Order, Scheme, TRUNCATED, UTF8};
use creole_php_streams::handle::{silent, through};
use creole_php_streams::layers::Created;
use creole_php_support::{FALSE, fail, notice, warning};
use creole_vm::{Cx, Result};

pub const LONGEST_NAME: usize = 64;

pub enum Failure {
    LongName,
    Unknown(String, String),
    Illegal,
    Incomplete,
    Malformed,
    NoRoom,
}

impl Failure {
    pub fn naming_target(self, name: &str) -> Self {
        if let Self::Unknown(from, _) = self { Self::Unknown(from, name.into()) } else { self }
    }

    pub fn report(self, cx: &mut Cx) -> Result<Value> {
        match self {
            Self::LongName => {
                fail(cx, format!("Encoding parameter exceeds the maximum allowed length of {LONGEST_NAME} characters"))
            }
            Self::Unknown(from, to) => {
                fail(cx, format!("Wrong encoding, conversion from \"{from}\" to \"{to}\" is not allowed"))
            }
            Self::Illegal => notice(cx, "Detected an illegal character in input string").map(|()| FALSE),
            Self::Incomplete => {
                notice(cx, "Detected an incomplete multibyte character in input string").map(|()| FALSE)
            }
            Self::Malformed => fail(cx, "Malformed string"),
            Self::NoRoom => fail(cx, "Buffer length exceeded"),
        }
    }

    pub fn or_report(cx: &mut Cx, outcome: std::result::Result<impl Into<Value>, Self>) -> Result<Value> {
        outcome.map_or_else(|failure| failure.report(cx), |value| Ok(value.into()))
    }
}

#[derive(Clone, Copy)]
pub struct Conversion {
    from: &'static Charset,
    to: &'static Charset,
    transliterates: bool,
    ignores: bool,
}

fn charset(name: &[u8]) -> Option<&'static Charset> {
    match &name.split(|&byte| byte == b'/').next()?.to_ascii_uppercase()[..] {
        b"" => Some(UTF8),
        b"UCS-2" | b"UCS2" => Charset::named(b"UCS-2LE"),
        b"UCS-4" | b"UCS4" => Charset::named(b"UCS-4BE"),
        name => Charset::named(name),
    }
}

/// The little-endian form of an encoding that starts with a byte-order mark.
fn unmarked(charset: &Charset) -> Option<&'static Charset> {
    matches!(charset.scheme, Scheme::Units { order: Order::Marked, .. })
        .then(|| Charset::named(format!("{}LE", charset.name).as_bytes()))?
}

/// ASCII for letters of the Latin script and for signs. Other scripts are not spelled out.
fn transliteration(code: u32) -> &'static str {
    match char::from_u32(code) {
        Some('€') => "EUR",
        Some(
            character @ ('\u{A0}'..='\u{36F}'
            | '\u{1E00}'..='\u{1EFF}'
            | '\u{2000}'..='\u{22FF}'
            | '\u{FB00}'..='\u{FB06}'
            | '\u{FF01}'..='\u{FF5E}'),
        ) => deunicode::deunicode_char(character).map_or("?", |text| if text.len() > 1 { text.trim() } else { text }),
        _ => "?",
    }
}

impl Conversion {
    pub fn new(from: &[u8], to: &[u8]) -> std::result::Result<Self, Failure> {
        let [source, target] = [from, to].map(|name| String::from_utf8_lossy(name).into_owned());
        let has = |suffix| target.to_ascii_uppercase().split(['/', ',']).any(|own| own == suffix);
        match charset(from).zip(charset(to)) {
            _ if from.len().max(to.len()) >= LONGEST_NAME => Err(Failure::LongName),
            Some((from, to)) => Ok(Self { from, to, transliterates: has("TRANSLIT"), ignores: has("IGNORE") }),
            None => Err(Failure::Unknown(source, target)),
        }
    }

    pub fn apply(&self, string: &Str) -> std::result::Result<Str, Failure> {
        let is_same =
            |it: &Charset| if it.is_utf8() { string.is_utf8() } else { it.extends_ascii() && string.is_ascii() };
        if string.is_empty() || (is_same(self.from) && is_same(self.to)) {
            return Ok(string.clone());
        }
        let (mut encoder, mut failure) = (Encoder::new(unmarked(self.to).unwrap_or(self.to)), None);
        unmarked(self.to).inspect(|_| _ = encoder.push(0xFEFF));
        let has_mark = [&b"\xFF\xFE"[..], b"\xFE\xFF", b"\0\0\xFE\xFF"].iter().any(|mark| string.starts_with(mark));
        unmarked(self.from).filter(|_| !has_mark).unwrap_or(self.from).decode(string, &mut |code| match code {
            _ if failure.is_some() || encoder.push(code) => {}
            TRUNCATED => failure = Some(Failure::Incomplete),
            _ if code != INVALID && self.transliterates && encoder.push_text(transliteration(code)) => {}
            _ => failure = (!self.ignores).then_some(Failure::Illegal),
        });
        failure.map_or_else(|| Ok(encoder.finish().into()), Err)
    }
}

struct Converter {
    conversion: Conversion,
    names: String,
    held: Vec<u8>,
}

impl Filter<Cx> for Converter {
    fn pass(&mut self, cx: &mut Cx, piece: Vec<u8>, is_last: bool) -> std::io::Result<Vec<u8>> {
        self.held.extend(piece);
        let Conversion { from, to, .. } = self.conversion;
        if !is_last && (from.has_state() || unmarked(from).is_some()) {
            return cx.reserve(self.held.len(), 1).map(|()| Vec::new()).map_err(through);
        }
        // A piece may end within a character, which then waits for the next.
        for end in (0..=self.held.len()).rev().take(if is_last { 1 } else { 4 }) {
            match self.conversion.apply(&self.held[..end].into()) {
                Ok(converted) => {
                    self.conversion.to = unmarked(to).filter(|_| end > 0).unwrap_or(to);
                    self.held.drain(..end);
                    return cx.reserve(0, 0).map(|()| converted.to_vec()).map_err(through);
                }
                Err(Failure::Incomplete) => {}
                Err(_) => break,
            }
        }
        self.held.clear();
        warning(cx, format!("iconv stream filter ({}): invalid multibyte sequence", self.names)).map_err(through)?;
        Err(silent())
    }
}

pub fn filter(_: &mut Cx, names: &str, _: &Value) -> Created {
    Ok(names.split_once(['/', '.']).and_then(|(from, to)| {
        let conversion = Conversion::new(from.as_bytes(), to.as_bytes()).ok()?;
        Some(Box::new(Converter { conversion, names: format!("\"{from}\"=>\"{to}\""), held: Vec::new() }) as _)
    }))
}
