//! `multipart/form-data`, read a piece at a time.

use std::io::{self, Read};

const PIECE: u64 = 64 << 10;
pub const LONGEST_HEADERS: usize = 16 << 10;

/// The value of a parameter in a header such as `form-data; name="a"`.
pub fn parameter(header: &[u8], wanted: &str) -> Option<Vec<u8>> {
    let mut rest = header;
    loop {
        let end = rest.iter().position(|byte| b"=;".contains(byte))?;
        let (name, has_value) = (rest[..end].trim_ascii(), rest[end] == b'=');
        rest = rest[end + 1..].trim_ascii_start();
        let mut value = Vec::new();
        if has_value && let Some((&quote @ (b'"' | b'\''), mut inside)) = rest.split_first() {
            while let Some(&byte) = inside.split_off_first().filter(|&&byte| byte != quote) {
                // Browsers leave the other backslashes of a Windows path as they are.
                let is_escape = byte == b'\\' && inside.first().is_some_and(|&next| next == quote || next == b'\\');
                value.extend(if is_escape { inside.split_off_first() } else { Some(&byte) });
            }
            rest = inside;
        } else if has_value {
            let end = rest.iter().position(|&byte| byte == b';').unwrap_or(rest.len());
            (value, rest) = (rest[..end].trim_ascii().into(), &rest[end..]);
        }
        if has_value && name.eq_ignore_ascii_case(wanted.as_bytes()) {
            return Some(value);
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Part {
    pub name: Option<Vec<u8>>,
    pub file_name: Option<Vec<u8>>,
    pub media_type: Vec<u8>,
}

pub struct Parts<R> {
    source: R,
    delimiter: Vec<u8>,
    buffer: Vec<u8>,
    consumed: usize,
    /// Whether a delimiter has just been read.
    is_between: bool,
}

impl<R: Read> Parts<R> {
    pub fn new(source: R, boundary: &[u8]) -> Self {
        // The first delimiter need not follow a line's end.
        Self { source, delimiter: [b"\n--", boundary].concat(), buffer: b"\n".into(), consumed: 0, is_between: false }
    }

    fn fill(&mut self) -> io::Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        self.source.by_ref().take(PIECE).read_to_end(&mut self.buffer).map(|count| count > 0)
    }

    fn line(&mut self, room: &mut usize) -> io::Result<Option<Vec<u8>>> {
        loop {
            let unread = &self.buffer[self.consumed..];
            match memchr::memchr(b'\n', unread) {
                Some(end) if end < *room => {
                    let line = unread[..end].trim_ascii_end().into();
                    (self.consumed, *room) = (self.consumed + end + 1, *room - end - 1);
                    return Ok(Some(line));
                }
                _ if unread.len() >= *room => return Err(io::ErrorKind::InvalidData.into()),
                _ if !self.fill()? => return Ok(None),
                _ => {}
            }
        }
    }

    /// Passes on the contents of the current part, and says whether it was complete.
    pub fn pour(&mut self, mut take: impl FnMut(&[u8])) -> io::Result<bool> {
        loop {
            let unread = &self.buffer[self.consumed..];
            if let Some(at) = memchr::memmem::find(unread, &self.delimiter) {
                take(unread[..at].strip_suffix(b"\r").unwrap_or(&unread[..at]));
                (self.consumed, self.is_between) = (self.consumed + at + self.delimiter.len(), true);
                return Ok(true);
            }
            let certain = unread.len().saturating_sub(self.delimiter.len());
            take(&unread[..certain]);
            self.consumed += certain;
            if !self.fill()? {
                take(&std::mem::take(&mut self.buffer));
                return Ok(false);
            }
        }
    }

    /// Goes on to the next part. Headers past the limit are [`io::ErrorKind::InvalidData`].
    pub fn next(&mut self) -> io::Result<Option<Part>> {
        let (mut room, mut headers) = (LONGEST_HEADERS, Vec::<Vec<u8>>::new());
        let has_delimiter = self.is_between || self.pour(|_| ())?;
        self.is_between = false;
        if !has_delimiter || self.line(&mut room)?.is_none_or(|rest| rest.starts_with(b"--")) {
            return Ok(None);
        }
        while let Some(line) = self.line(&mut room)?.filter(|line| !line.is_empty()) {
            match headers.last_mut().filter(|_| line[0].is_ascii_whitespace()) {
                Some(folded) => folded.extend(line),
                None => headers.push(line),
            }
        }
        let value = |name: &str| {
            let named =
                |line: &&Vec<u8>| line.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()));
            headers.iter().find(named).map_or(&[][..], |line| line[name.len()..].trim_ascii())
        };
        let (disposition, media_type) = (value("content-disposition:"), value("content-type:"));
        Ok(Some(Part {
            name: parameter(disposition, "name"),
            file_name: parameter(disposition, "filename"),
            media_type: media_type.split(|&byte| byte == b';').next().unwrap_or_default().into(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn parse(body: &[u8]) -> io::Result<Vec<(Part, Vec<u8>, bool)>> {
        let (mut parts, mut all) = (Parts::new(body, b"edge"), Vec::new());
        while let Some(part) = parts.next()? {
            let mut contents = Vec::new();
            let is_complete = parts.pour(|piece| contents.extend(piece))?;
            all.push((part, contents, is_complete));
        }
        Ok(all)
    }

    fn near_misses() -> impl Strategy<Value = Vec<u8>> {
        let words = ["\r", "\n", "--", "\r\n--edg", "x", "\"", ";", "=", "\\", "Content-Disposition: name"];
        (
            proptest::collection::vec(proptest::sample::select(words.to_vec()), 0..30),
            prop_oneof![Just(0), 65_300..65_540usize],
        )
            .prop_map(|(words, padding)| ("p".repeat(padding) + &words.concat()).into_bytes())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), cases: 128, failure_persistence: None, ..Config::default() })]

        #[test]
        fn parts_come_back_as_they_were_sent(sent in proptest::collection::vec(("[a-z\";=\\\\ ]{0,9}", near_misses()), 0..4)) {
            let mut body = Vec::new();
            for (name, contents) in &sent {
                let quoted = name.replace('\\', "\\\\").replace('"', "\\\"");
                body.extend(format!("--edge\r\nContent-Disposition: form-data; filename=\"{quoted}\"; name=f\r\n\r\n").bytes());
                body.extend([&contents[..], b"\r\n"].concat());
            }
            body.extend(b"--edge--\r\n");
            let part = |name: String| Part { name: Some(b"f".into()), file_name: Some(name.into()), media_type: Vec::new() };
            let expected: Vec<_> = sent.into_iter().map(|(name, contents)| (part(name), contents, true)).collect();
            prop_assert_eq!(parse(&body).unwrap(), expected);
        }

        #[test]
        fn nothing_gives_more_than_it_holds(pieces in proptest::collection::vec(near_misses(), 0..5)) {
            let body = pieces.join(&b"\n--edge\r\n"[..]);
            let total: usize = parse(&body).unwrap_or_default().iter().map(|part| part.1.len()).sum();
            prop_assert!(total <= body.len());
        }
    }
}
