//! Reading a response, and passing it on to the program.

use crate::constants::*;
use crate::cookies;
use crate::errors::{Outcome, Stop, failure};
use crate::program::{LARGEST_WRITE, Program};
use crate::request::Request;
use creole_heap::Str;
use creole_php_client::body::{Chunks, Framing};
use creole_php_client::head::{self, Head, value_of};
use creole_vm::Cx;
use flate2::write::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use std::io::Write;

/// Undoes a `Content-Encoding`.
enum Decoder {
    Plain,
    Gzip(MultiGzDecoder<Vec<u8>>),
    /// Servers send `deflate` with and without zlib's header, which the first byte tells.
    Undecided,
    Zlib(ZlibDecoder<Vec<u8>>),
    Raw(DeflateDecoder<Vec<u8>>),
}

impl Decoder {
    fn of(head: &Head) -> Outcome<Self> {
        let mut codings = head.words("content-encoding");
        codings.retain(|it| !matches!(&it[..], b"" | b"identity" | b"none"));
        match &codings[..] {
            [] => Ok(Self::Plain),
            [one] if one == b"gzip" || one == b"x-gzip" => Ok(Self::Gzip(MultiGzDecoder::new(Vec::new()))),
            [one] if one == b"deflate" => Ok(Self::Undecided),
            _ => Err(failure(
                CURLE_BAD_CONTENT_ENCODING,
                "Unrecognized content encoding type. libcurl understands deflate, gzip content encodings.",
            )),
        }
    }

    /// Takes some of the input. What that expands to is bounded by the decoder's own buffer.
    fn decode(&mut self, input: &[u8]) -> std::io::Result<(usize, Vec<u8>)> {
        if let (Self::Undecided, [first, ..]) = (&self, input) {
            *self = if first & 15 == 8 {
                Self::Zlib(ZlibDecoder::new(vec![]))
            } else {
                Self::Raw(DeflateDecoder::new(vec![]))
            };
        }
        // Whatever follows the end of the compressed data is dropped.
        let pass = |writer: &mut dyn Write| {
            writer.write(input).and_then(|count| writer.flush().map(|()| if count == 0 { input.len() } else { count }))
        };
        Ok(match self {
            Self::Gzip(own) => (pass(own)?, std::mem::take(own.get_mut())),
            Self::Zlib(own) => (pass(own)?, std::mem::take(own.get_mut())),
            Self::Raw(own) => (pass(own)?, std::mem::take(own.get_mut())),
            Self::Plain | Self::Undecided => (input.len(), input.into()),
        })
    }
}

struct Body {
    framing: Framing,
    decoder: Decoder,
    /// What the program has not taken yet, before and after decoding.
    encoded: Vec<u8>,
    decoded: Vec<u8>,
}

#[derive(Default)]
pub struct Response {
    head: Head,
    head_size: usize,
    line: Vec<u8>,
    body: Option<Body>,
    /// Whether another request follows, so that this body is not wanted.
    pub is_superseded: bool,
    has_surplus: bool,
}

fn too_large() -> Stop {
    failure(CURLE_FILESIZE_EXCEEDED, "")
}

impl Response {
    pub fn is_empty(&self) -> bool {
        self.head_size == 0
    }

    pub fn is_complete(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.framing.is_complete())
    }

    pub fn holds_output(&self) -> bool {
        self.body.as_ref().is_some_and(|body| !body.encoded.is_empty() || !body.decoded.is_empty())
    }

    pub fn allows_reuse(&self) -> bool {
        let is_old = self.head.lines.first().is_none_or(|line| !line.starts_with(b"HTTP/1.1"));
        let stays = if is_old {
            self.head.has_word("connection", "keep-alive")
        } else {
            !self.head.has_word("connection", "close")
        };
        stays && self.is_complete() && !self.has_surplus && self.head.status() != 101
    }

    /// Whether the connection may end here.
    pub fn check_end(&self) -> Outcome<()> {
        let partial = |words: String| Err(failure(CURLE_PARTIAL_FILE, words));
        match self.body.as_ref().map(|body| &body.framing) {
            None if self.is_empty() => Err(failure(CURLE_GOT_NOTHING, "Empty reply from server")),
            None => Err(failure(CURLE_WEIRD_SERVER_REPLY, "Connection closed within the header")),
            Some(Framing::UntilClose) => Ok(()),
            Some(Framing::Length(left)) => partial(format!("transfer closed with {left} bytes remaining to read")),
            Some(Framing::Chunked(_)) => partial("transfer closed with outstanding read data remaining".into()),
        }
    }

    fn framing(&self, program: &Program<'_>, request: &Request) -> Outcome<Framing> {
        let (head, options) = (&self.head, &program.options);
        Ok(match head.content_length() {
            _ if options.is_on(CURLOPT_NOBODY) || request.method(options) == "HEAD" => Framing::Length(0),
            _ if matches!(head.status(), 204 | 304) => Framing::Length(0),
            _ if head.has_word("transfer-encoding", "chunked") => Framing::Chunked(Chunks::default()),
            _ if options.is_on(CURLOPT_IGNORE_CONTENT_LENGTH) => Framing::UntilClose,
            Some(length) => Framing::Length(length),
            None if head.get("content-length").is_none() => Framing::UntilClose,
            None => return Err(failure(CURLE_WEIRD_SERVER_REPLY, "Invalid Content-Length: value")),
        })
    }

    fn note_facts(&self, cx: &mut Cx, program: &Program<'_>, request: &Request) -> Outcome<()> {
        let head = &self.head;
        let modified = head.get("last-modified").filter(|_| program.options.is_on(CURLOPT_FILETIME));
        let modified = modified.map(|date| cookies::parse_date(cx, date)).transpose()?.flatten();
        let location = head.all("location").next().filter(|it| !it.is_empty() && head.status() / 100 == 3);
        program.easy.record(|info| {
            (info.content_type, info.download_size) = (head.get("content-type").map(Str::new), head.content_length());
            info.retry_after =
                head.get("retry-after").and_then(|it| str::from_utf8(it).ok()?.parse().ok()).unwrap_or(0);
            info.redirect_url = location.map(|it| request.target.join(it).map_or(it.into(), |next| next.url()).into());
            info.modified = modified;
        });
        Ok(())
    }

    /// Decides what a complete head means for its body, and for the next request.
    fn begin_body(&mut self, program: &Program<'_>, request: &mut Request) -> Outcome<()> {
        let (framing, head, options) = (self.framing(program, request)?, &self.head, &program.options);
        let location = head.all("location").next().filter(|it| !it.is_empty() && head.status() / 100 == 3);
        if let Some(location) = location.filter(|_| options.is_on(CURLOPT_FOLLOWLOCATION)) {
            if let Some(scheme) = creole_php_streams::open::scheme_of(location) {
                crate::route::check_protocol(&String::from_utf8_lossy(scheme).to_ascii_lowercase(), !CURLPROTO_FILE)?;
            }
            let count = program.easy.record(|info| info.redirects);
            request.redirect(options, request.target.join(location), head.status(), count)?;
            program
                .easy
                .record(|it| (it.redirects, it.redirected, it.redirect_url) = (count + 1, it.started.elapsed(), None));
            self.is_superseded = true;
        } else if request.accept_challenge(options, head) {
            self.is_superseded = true;
        } else if head.status() >= 400 && options.is_on(CURLOPT_FAILONERROR) {
            return Err(failure(
                CURLE_HTTP_RETURNED_ERROR,
                format!("The requested URL returned error: {}", head.status()),
            ));
        } else if options.positive(CURLOPT_MAXFILESIZE).is_some_and(|most| head.content_length() > Some(most)) {
            return Err(too_large());
        } else if head.status() == 200 && options.positive(CURLOPT_RESUME_FROM).is_some() {
            return Err(failure(
                CURLE_HTTP_RANGE_ERROR,
                "HTTP server doesn't seem to support byte ranges. Cannot resume.",
            ));
        }
        let decodes = options.get(CURLOPT_ENCODING).is_some() && !options.is_off(CURLOPT_HTTP_CONTENT_DECODING);
        let decoder =
            if decodes && !self.is_superseded && !framing.is_complete() { Decoder::of(head)? } else { Decoder::Plain };
        self.body = Some(Body { framing, decoder, encoded: Vec::new(), decoded: Vec::new() });
        Ok(())
    }

    fn take_line(&mut self, cx: &mut Cx, program: &Program<'_>, request: &mut Request, line: &[u8]) -> Outcome<()> {
        let is_last = self.head.add(line);
        let version = if self.head.lines.first().is_some_and(|it| it.starts_with(b"HTTP/1.0")) { 1 } else { 2 };
        if self.head.status() < 100 {
            return Err(failure(CURLE_UNSUPPORTED_PROTOCOL, "Unsupported response code in HTTP response"));
        }
        program.easy.record(|it| {
            (it.status, it.version, it.header_size) = (self.head.status(), version, it.header_size + line.len())
        });
        if let Some(cookie) = value_of(line, "set-cookie") {
            cookies::receive(cx, program.easy, cookie, &request.target)?;
        } else if is_last {
            self.note_facts(cx, program, request)?;
        }
        program.write_header(cx, line)?;
        match is_last {
            true if self.head.is_interim() => self.head = Head::default(),
            true => self.begin_body(program, request)?,
            false => {}
        }
        Ok(())
    }

    pub fn take(&mut self, cx: &mut Cx, program: &Program<'_>, request: &mut Request, mut input: &[u8]) -> Outcome<()> {
        while self.body.is_none() && !input.is_empty() {
            let length = input.iter().position(|&byte| byte == b'\n').map_or(input.len(), |at| at + 1);
            self.line.extend(input.split_off(..length).unwrap_or_default());
            self.head_size += length;
            if self.head_size > head::LONGEST {
                return Err(failure(CURLE_RECV_ERROR, "Too large response headers"));
            } else if self.head.lines.is_empty() && !b"HTTP/".starts_with(&self.line[..self.line.len().min(5)]) {
                return Err(failure(CURLE_UNSUPPORTED_PROTOCOL, "Received HTTP/0.9 when not allowed"));
            } else if self.line.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                self.take_line(cx, program, request, &line)?;
            }
        }
        let Some(body) = &mut self.body else { return Ok(()) };
        let before = body.encoded.len();
        let malformed = |_| failure(CURLE_RECV_ERROR, "Illegal or missing hexadecimal sequence in chunked-encoding");
        body.framing.decode(&mut input, &mut body.encoded).map_err(malformed)?;
        self.has_surplus = !input.is_empty();
        if self.is_superseded {
            body.encoded.clear();
        }
        let total =
            program.easy.record(|info| (info.downloaded += (body.encoded.len() - before) as u64, info.downloaded).1);
        if program.options.positive(CURLOPT_MAXFILESIZE).is_some_and(|most| total > most) {
            return Err(too_large());
        }
        Ok(())
    }

    /// Gives the program what has come of the body, unless it pauses.
    pub fn deliver(&mut self, cx: &mut Cx, program: &Program<'_>) -> Outcome<()> {
        let Some(Body { decoder, encoded, decoded, .. }) = &mut self.body else { return Ok(()) };
        while program.easy.paused.get() & CURLPAUSE_RECV == 0 && !(encoded.is_empty() && decoded.is_empty()) {
            let length = decoded.len().min(LARGEST_WRITE);
            if length == 0 {
                let words = |error| {
                    failure(CURLE_BAD_CONTENT_ENCODING, format!("Error while processing content unencoding: {error}"))
                };
                let (taken, output) = decoder.decode(encoded).map_err(words)?;
                (_, *decoded) = (encoded.drain(..taken), output);
            } else if program.write_body(cx, &decoded[..length])? {
                decoded.drain(..length);
            }
        }
        Ok(())
    }
}
