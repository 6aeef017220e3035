//! Source shown in colour, or stripped of what does not count.

use crate::kinds::*;
use crate::lexer::Token;

/// The setting that gives a token's colour; `None` keeps the one before.
fn colour_setting(kind: u16) -> Option<&'static str> {
    Some(match kind {
        T_WHITESPACE => return None,
        T_INLINE_HTML => "highlight.html",
        T_COMMENT | T_DOC_COMMENT => "highlight.comment",
        T_ENCAPSED_AND_WHITESPACE | T_CONSTANT_ENCAPSED_STRING => "highlight.string",
        _ if kind == b'"'.into() => "highlight.string",
        T_LNUMBER..=T_NUM_STRING | T_LINE..=T_NS_C | T_OPEN_TAG | T_OPEN_TAG_WITH_ECHO | T_CLOSE_TAG => {
            "highlight.default"
        }
        _ => "highlight.keyword",
    })
}

fn escape(html: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b'<' => html.extend(b"&lt;"),
            b'>' => html.extend(b"&gt;"),
            b'&' => html.extend(b"&amp;"),
            b'\t' => html.extend(b"    "),
            _ => html.push(byte),
        }
    }
}

pub fn highlighted(source: &[u8], tokens: &[Token], mut colour: impl FnMut(&str) -> String) -> Vec<u8> {
    const OUTER: &str = "highlight.html";
    let (mut html, mut current) = (format!("<pre><code style=\"color: {}\">", colour(OUTER)).into_bytes(), OUTER);
    let settings = tokens.iter().map(|token| (colour_setting(token.kind), &source[token.range.clone()]));
    for (setting, text) in settings.chain([(Some(OUTER), &[][..])]) {
        if let Some(setting) = setting.filter(|&setting| setting != current) {
            html.extend(if current == OUTER { "" } else { "</span>" }.bytes());
            if setting != OUTER {
                html.extend(format!("<span style=\"color: {}\">", colour(setting)).bytes());
            }
            current = setting;
        }
        escape(&mut html, text);
    }
    [&html[..], b"</code></pre>"].concat()
}

pub fn stripped(source: &[u8], tokens: &[Token]) -> Vec<u8> {
    let (mut text, mut is_after_space, mut previous) = (Vec::new(), false, 0);
    for token in tokens {
        let own = &source[token.range.clone()];
        match token.kind {
            kind if previous == T_END_HEREDOC => {
                text.extend(if kind == T_WHITESPACE { &[][..] } else { own }.iter().chain(b"\n"))
            }
            T_COMMENT | T_DOC_COMMENT => continue,
            T_WHITESPACE => text.extend((!is_after_space).then_some(b' ')),
            _ => text.extend(own),
        }
        (is_after_space, previous) = (token.kind == T_WHITESPACE || previous == T_END_HEREDOC, token.kind);
    }
    text
}
