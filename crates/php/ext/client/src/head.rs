//! The status line and the headers of a response.

/// A longer head is refused.
pub const LONGEST: usize = 300 << 10;

/// The value of a header's line, if it has this name.
pub fn value_of<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (own, rest) = line.split_at_checked(name.len())?;
    rest.strip_prefix(b":").filter(|_| own.eq_ignore_ascii_case(name.as_bytes())).map(<[u8]>::trim_ascii)
}

#[derive(Default)]
pub struct Head {
    /// Without their endings. The first is the status line.
    pub lines: Vec<Vec<u8>>,
}

impl Head {
    /// Takes the next line, and says whether it was the empty one at the end. A folded line joins the one before.
    pub fn add(&mut self, line: &[u8]) -> bool {
        let (text, is_folded) = (line.trim_ascii_end(), matches!(line, [b' ' | b'\t', ..]));
        match &mut self.lines[..] {
            [_, .., last] if is_folded && !text.is_empty() => last.extend([b" ", text.trim_ascii_start()].concat()),
            _ if text.is_empty() => return !is_folded,
            _ => self.lines.push(text.into()),
        }
        false
    }

    pub fn status(&self) -> i64 {
        let code =
            self.lines.first().and_then(|line| line.split(|&byte| byte == b' ').filter(|it| !it.is_empty()).nth(1));
        code.and_then(|digits| str::from_utf8(digits.get(..3)?).ok()?.parse().ok()).unwrap_or(0)
    }

    /// Whether the real response is still to come.
    pub fn is_interim(&self) -> bool {
        matches!(self.status(), 100 | 102..200)
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        self.lines.iter().skip(1).filter_map(move |line| value_of(line, name))
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.all(name).last()
    }

    /// The items of a header that is a list, in lower case.
    pub fn words(&self, name: &str) -> Vec<Vec<u8>> {
        let items = self.all(name).flat_map(|value| value.split(|&byte| byte == b','));
        items.map(|word| word.trim_ascii().to_ascii_lowercase()).collect()
    }

    pub fn has_word(&self, name: &str, word: &str) -> bool {
        self.words(name).iter().any(|own| own == word.as_bytes())
    }

    pub fn content_length(&self) -> Option<u64> {
        str::from_utf8(self.get("content-length")?).ok()?.parse().ok()
    }
}
