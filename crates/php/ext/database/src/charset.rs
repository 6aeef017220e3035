//! The character sets in which a later byte of a character may look like a backslash or a backtick.

#[derive(Clone, Copy, Default)]
pub enum Charset {
    /// Every byte that SQL gives a meaning stands for itself.
    #[default]
    Plain,
    Big5,
    /// GB18030 too: its characters of four bytes have only digits in the range of ASCII.
    Gbk,
    ShiftJis,
}

impl Charset {
    /// By MySQL's name, or PostgreSQL's.
    pub fn named(name: &[u8]) -> Self {
        match &name.to_ascii_lowercase()[..] {
            b"big5" => Self::Big5,
            b"gbk" | b"gb18030" => Self::Gbk,
            b"sjis" | b"cp932" | b"shift_jis_2004" => Self::ShiftJis,
            _ => Self::Plain,
        }
    }

    /// Whether a byte may start a character of two.
    pub fn leads(self, byte: u8) -> bool {
        matches!(
            (self, byte),
            (Self::Big5, 0xa1..=0xf9) | (Self::Gbk, 0x81..=0xfe) | (Self::ShiftJis, 0x81..=0x9f | 0xe0..=0xfc)
        )
    }

    /// The length of the first character: two, or else one.
    pub fn width(self, text: &[u8]) -> usize {
        let follows = |byte| {
            matches!(
                (self, byte),
                (_, 0x40..=0x7e) | (Self::Big5, 0xa1..=0xfe) | (Self::Gbk, 0x80..=0xfe) | (Self::ShiftJis, 0x80..=0xfc)
            )
        };
        1 + usize::from(matches!(*text, [first, second, ..] if self.leads(first) && follows(second)))
    }

    /// A text in which each byte that stands alone is replaced by the two that `escape` gives, if it gives any.
    pub fn escape(self, mut text: &[u8], escape: impl Fn(u8) -> Option<[u8; 2]>) -> Vec<u8> {
        let mut escaped = Vec::with_capacity(text.len() + 8);
        while !text.is_empty() {
            let (character, rest) = text.split_at(self.width(text));
            match *character {
                [byte] if let Some(pair) = escape(byte) => escaped.extend(pair),
                _ => escaped.extend(character),
            }
            text = rest;
        }
        escaped
    }
}
