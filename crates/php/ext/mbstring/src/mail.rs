//! Mail headers.

use crate::conversion::convert;
use crate::settings::{self, Language};
use crate::text::Encoding;
use creole_heap::Str;
use creole_php_charset::{ASCII, Charset, Encoder, UTF8, mime};
use creole_php_support::text::Scanner;
use creole_php_support::value_error;
use creole_vm::{Cx, Result, builtins};

const LINE: usize = 75;

fn is_plain(code: u32) -> bool {
    matches!(code, 0x21..=0x7E) && !b"=?_".contains(&(code as u8))
}

struct Header<'a> {
    text: Vec<u8>,
    column: usize,
    newline: &'a [u8],
}

impl Header<'_> {
    fn write(&mut self, text: impl AsRef<[u8]>) {
        self.text.extend(text.as_ref());
        self.column += text.as_ref().len();
    }

    fn fold(&mut self) {
        self.text.extend([self.newline, b" "].concat());
        self.column = 0;
    }

    /// Starts a new line if so much more does not fit, and else a new word.
    fn make_room(&mut self, length: usize) {
        if self.column + length > LINE {
            self.fold()
        } else if !self.text.is_empty() {
            self.write(" ")
        }
    }

    /// Writes the leading words that need no encoding, and gives the rest.
    fn plain_words<'c>(&mut self, mut codes: &'c [u32]) -> &'c [u32] {
        loop {
            let spaces = codes.iter().take_while(|&&code| code == 0x20).count();
            let end = spaces + codes[spaces..].iter().take_while(|&&code| is_plain(code)).count();
            if codes.is_empty() || end > LINE - 1 || codes.get(end).is_some_and(|&code| code != 0x20) {
                return codes;
            }
            self.make_room(end + usize::from(end < codes.len()));
            self.write(codes[..end].iter().map(|&code| code as u8).collect::<Vec<_>>());
            codes = codes.get(end + 1..).unwrap_or_default();
        }
    }

    fn encoded_words(&mut self, mut codes: &[u32], charset: &'static Charset, is_base64: bool) {
        let opening = format!("=?{}?{}?", charset.mime_name, if is_base64 { 'B' } else { 'Q' });
        let payload = |codes: &[u32]| {
            let mut encoder = Encoder::new(charset);
            codes.iter().for_each(|&code| _ = encoder.push(code) || encoder.push('?'.into()));
            mime::payload(&encoder.finish(), is_base64, |byte| byte.is_ascii_alphabetic() || b"!*+-/".contains(&byte))
        };
        self.make_room(20 + charset.mime_name.len());
        while !codes.is_empty() {
            self.write(&opening);
            let room = (LINE - 2).saturating_sub(self.column);
            let counts: [usize; LINE] = std::array::from_fn(|at| at + 1);
            let count =
                counts[..codes.len().min(LINE)].partition_point(|&count| payload(&codes[..count]).len() <= room).max(1);
            self.write(payload(&codes[..count]) + "?=");
            codes = &codes[count..];
            if !codes.is_empty() {
                self.fold();
            }
        }
    }
}

#[builtins]
impl Functions {
    fn mb_encode_mimeheader(
        cx: &mut Cx,
        string: Str,
        charset: Option<Str>,
        transfer_encoding: Option<Str>,
        #[default("\r\n".into())] newline: Str,
        #[default(0)] indent: i64,
    ) -> Result<Str> {
        let language = Language::current(cx);
        let is_base64 = match transfer_encoding.and_then(|name| name.first().map(u8::to_ascii_uppercase)) {
            Some(letter @ (b'B' | b'Q')) => letter == b'B',
            _ => charset.is_some() || language.has_base64_headers,
        };
        let name = charset.unwrap_or(language.mail_charset.into());
        let charset = Encoding::named(cx, &name, 1)?.0;
        if charset.mime_name.is_empty() || charset.name == "Quoted-Printable" {
            return Err(value_error(cx, 1, &format!("\"{name}\" cannot be used for MIME header encoding")));
        }
        cx.reserve(string.len(), size_of::<u32>())?;
        let codes = settings::internal(cx).code_points(&string);
        if codes.iter().skip_while(|&&code| code == 0x20).all(|&code| is_plain(code)) {
            return Ok(string);
        }
        let newline = newline[..newline.len().min(8)].split(|&byte| byte == 0).next().unwrap_or_default();
        let mut header =
            Header { text: Vec::new(), column: if (0..74).contains(&indent) { indent as usize } else { 0 }, newline };
        let rest = header.plain_words(&codes);
        if !rest.is_empty() {
            header.encoded_words(rest, charset, is_base64);
        }
        creole_php_support::within_limit(cx, header.text.into())
    }

    fn mb_decode_mimeheader(cx: &mut Cx, string: Str) -> Result<Str> {
        let (mut scanner, mut text, mut follows_word) = (Scanner::new(&string), Str::empty(), false);
        while !scanner.rest.is_empty() {
            let is_folded = follows_word || matches!(scanner.peek(), Some(b'\r' | b'\n'));
            let gap = scanner.take_while(|byte| is_folded && b" \t\r\n".contains(&byte));
            let word = mime::word(scanner.rest).and_then(|word| Some((Charset::listed(word.charset)?, word)));
            if !(gap.is_empty() || scanner.rest.is_empty() || follows_word && word.is_some()) {
                text.push(" ");
            }
            follows_word = word.is_some();
            let (charset, bytes) = match word {
                Some((charset, word)) => (charset, scanner.take(word.length).map(|_| word.bytes).unwrap_or_default()),
                None => (
                    ASCII,
                    scanner
                        .byte()
                        .into_iter()
                        .chain(scanner.take_while(|byte| !b"=\r\n".contains(&byte)).iter().copied())
                        .collect(),
                ),
            };
            text.append(&convert(cx, &bytes.into(), charset, UTF8)?);
        }
        Encoding(settings::internal(cx)).write(cx, text)
    }
}
