//! Searching and scanning bytes.

use creole_heap::Str;
use creole_vm::{Cx, Result};

#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    /// Up to this length, preparing a searcher costs more than it saves.
    const SHORT: usize = 256;
    match *needle {
        [] => Some(0),
        [byte] => memchr::memchr(byte, haystack),
        [first, ..] if haystack.len() <= SHORT => {
            memchr::memchr_iter(first, haystack).find(|&at| haystack[at..].starts_with(needle))
        }
        _ => memchr::memmem::find(haystack, needle),
    }
}

/// Where each occurrence of a needle that is not empty starts. They do not overlap.
#[inline]
pub fn occurrences<'a>(haystack: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let finder = (haystack.len() > 256 && needle.len() > 1).then(|| memchr::memmem::Finder::new(needle));
    let mut from = 0;
    std::iter::from_fn(move || {
        let rest = &haystack[from..];
        let at = from + finder.as_ref().map_or_else(|| find(rest, needle), |finder| finder.find(rest))?;
        from = at + needle.len();
        Some(at)
    })
}

/// Appends to a string whose length the program chose.
#[inline]
pub fn append(cx: &mut Cx, text: &mut Str, more: &[u8]) -> Result<()> {
    cx.reserve(more.len(), 1).map(|()| text.push(more))
}

/// White space as C knows it, with the vertical tab.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub fn hex(bytes: &[u8]) -> Str {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect::<Vec<_>>().into()
}

/// The byte that the first two hexadecimal digits spell.
pub fn hex_byte(digits: &[u8]) -> Option<u8> {
    let digit = |at: usize| char::from(*digits.get(at)?).to_digit(16);
    Some((digit(0)? * 16 + digit(1)?) as u8)
}

/// What is left of some bytes.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(rest: &'a [u8]) -> Self {
        Self { rest }
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    #[inline]
    pub fn byte_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        self.peek().filter(|&byte| wanted(byte)).and_then(|_| self.byte())
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        self.byte_if(|next| next == byte).is_some()
    }

    #[inline]
    pub fn eat_text(&mut self, text: impl AsRef<[u8]>) -> bool {
        self.rest.strip_prefix(text.as_ref()).map(|rest| self.rest = rest).is_some()
    }

    /// Like [`Scanner::eat_text`], in any case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
            && self.take(word.len()).is_some()
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take_up_to(usize::MAX, wanted)
    }

    #[inline]
    pub fn take_up_to(&mut self, most: usize, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().take(most).take_while(|&&byte| wanted(byte)).count();
        self.take(length).unwrap_or_default()
    }

    /// At least one digit and at most so many, as a number that stops growing at the largest integer.
    #[inline]
    pub fn digits(&mut self, most: usize, radix: u32) -> Option<i64> {
        let digits = self.take_up_to(most, |byte| char::from(byte).is_digit(radix));
        let values = digits.iter().filter_map(|&byte| char::from(byte).to_digit(radix)).map(i64::from);
        values.reduce(|number, digit| number.saturating_mul(radix.into()).saturating_add(digit))
    }

    #[inline]
    pub fn number(&mut self) -> Option<i64> {
        self.digits(usize::MAX, 10)
    }

    /// Reads a sign if there is one, and says whether it is a minus.
    #[inline]
    pub fn minus(&mut self) -> bool {
        self.byte_if(|byte| matches!(byte, b'+' | b'-')) == Some(b'-')
    }
}
