//! The characters and names that XML 1.0 allows.

#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

pub fn is_character(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

pub fn starts_name(character: char) -> bool {
    matches!(character, 'a'..='z' | 'A'..='Z' | '_' | ':' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}'
        | '\u{F8}'..='\u{2FF}' | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}'
        | '\u{2070}'..='\u{218F}' | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}'
        | '\u{FDF0}'..='\u{FFFD}' | '\u{10000}'..='\u{EFFFF}')
}

pub fn continues_name(character: char) -> bool {
    starts_name(character)
        || matches!(character, '0'..='9' | '-' | '.' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name)
}

pub fn is_local_name(text: &str) -> bool {
    is_name(text) && !text.contains(':')
}

pub fn is_qualified_name(text: &str) -> bool {
    text.splitn(2, ':').all(is_local_name)
}

/// The prefix, which may be empty, and the rest.
pub fn split(name: &str) -> (&str, &str) {
    name.split_once(':').filter(|(prefix, local)| !prefix.is_empty() && !local.is_empty()).unwrap_or(("", name))
}

/// The character that some UTF-8 starts with.
#[inline]
pub fn first_character(bytes: &[u8]) -> Option<char> {
    match *bytes.first()? {
        byte @ ..0x80 => Some(byte.into()),
        byte => std::str::from_utf8(bytes.get(..byte.leading_ones() as usize)?).ok()?.chars().next(),
    }
}

/// Without spaces at the ends, and with one in place of each run of them.
pub fn collapse(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
