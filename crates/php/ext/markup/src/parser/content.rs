//! What elements hold besides tags: text, sections, comments and instructions.

use super::{Event, Parser, Stage};
use crate::content::push_character;
use crate::names::{first_character, is_character};
use crate::{Host, lossy};

impl Parser {
    pub(super) fn content(&mut self, host: &mut dyn Host) {
        match self.input.peek() {
            None => self.end_of_input(host),
            _ if self.input.sees("</") => self.end_tag(host),
            _ if self.input.eat("<![CDATA[") => match self.text_until(host, "]]>") {
                Some(text) => self.queue.push_back(Event::CData(text)),
                None => self.fail(host, 63, "CData section not finished"),
            },
            _ if let Some(event) = self.comment_or_instruction(host) => self.queue.extend(event),
            _ if self.input.sees("<") => self.start_tag(host),
            _ if self.input.sees("&") => self.reference(host),
            _ => self.text(host),
        }
        self.leave_root();
    }

    fn end_of_input(&mut self, host: &mut dyn Host) {
        let unclosed = self.open.get(self.input.began.0..).and_then(<[_]>::last).filter(|_| self.failure.is_none());
        if let Some(open) = unclosed {
            self.fail(host, 77, format!("Premature end of data in tag {} line {}", open.name, open.line));
        }
        if self.suspended.is_empty() {
            self.stage = Stage::End;
            return;
        }
        while self.open.len() > self.input.began.0 {
            self.close_element();
        }
        self.leave_entity();
        self.queue.push_back(Event::EndEntity);
    }

    /// Takes one character that needs a closer look: a control character, or one beyond ASCII.
    pub(super) fn unusual_character(&mut self, host: &mut dyn Host, text: &mut Vec<u8>, complaint: &str) {
        let found = first_character(self.input.rest());
        match found {
            Some('\r') if self.input.entity.is_none() || self.input.url.is_some() => {
                text.extend((!self.input.sees("\r\n")).then_some(b'\n'));
            }
            Some(character) if is_character(character) => push_character(text, character),
            Some(other) => self.fail(host, 9, format!("{complaint} {}", u32::from(other))),
            None => self.fail(host, 81, "Invalid bytes in character encoding"),
        }
        self.input.skip(found.map_or(1, char::len_utf8));
    }

    fn text(&mut self, host: &mut dyn Host) {
        let mut text = Vec::new();
        loop {
            let is_plain = |byte| matches!(byte, b' '..0x80 | b'\n' | b'\t') && !matches!(byte, b'<' | b'&' | b']');
            text.extend_from_slice(self.input.take_while(is_plain));
            let rest = self.input.rest();
            let may_be_cut = rest.len() < 4 && !rest.contains(&b'<') && !self.input.is_complete();
            if may_be_cut || matches!(rest, [] | [b'<' | b'&', ..]) {
                break;
            } else if self.input.sees("]]>") {
                self.fail(host, 62, "Sequence ']]>' not allowed in content");
            }
            self.unusual_character(host, &mut text, "PCDATA invalid Char value");
        }
        self.queue.extend((!text.is_empty()).then_some(Event::Text(text)));
    }

    /// The text before an ending, which is skipped; `None` if the input ends first.
    pub(super) fn text_until(&mut self, host: &mut dyn Host, end: &str) -> Option<Vec<u8>> {
        let (mut text, first) = (Vec::new(), end.as_bytes()[0]);
        loop {
            text.extend_from_slice(self.input.take_while(|byte| matches!(byte, b' '..0x80 | b'\n') && byte != first));
            if text.len() > self.options.longest_text() {
                self.halt_at_size(host);
                return None;
            } else if self.input.eat(end) {
                return Some(text);
            }
            self.input.peek()?;
            self.unusual_character(host, &mut text, "invalid xmlChar value");
        }
    }

    /// Gives `None` if neither is next, and no event if it is broken.
    pub(super) fn comment_or_instruction(&mut self, host: &mut dyn Host) -> Option<Option<Event>> {
        if self.input.eat("<!--") {
            Some(self.comment(host))
        } else {
            self.input.eat("<?").then(|| self.instruction(host))
        }
    }

    fn comment(&mut self, host: &mut dyn Host) -> Option<Event> {
        let mut comment = Vec::new();
        while let Some(text) = self.text_until(host, "--") {
            comment.extend(text);
            if self.input.eat(">") {
                return Some(Event::Comment(comment));
            }
            self.fail(
                host,
                80,
                format!("Double hyphen within comment: <!--{}", lossy(&comment[..comment.len().min(50)])),
            );
            comment.extend(b"--");
            if self.input.eat("->") {
                return Some(Event::Comment(comment));
            }
        }
        self.fail(host, 45, "Comment not terminated");
        None
    }

    fn instruction(&mut self, host: &mut dyn Host) -> Option<Event> {
        let Some(target) = self.name(host) else {
            self.fail(host, 46, "xmlParsePI : no target name");
            return None;
        };
        if &*target == "xml" {
            self.fail(host, 64, "XML declaration allowed only at the start of the document");
        } else if target.eq_ignore_ascii_case("xml") {
            self.fail(host, 64, "Reserved XML Name");
        }
        if !self.input.spaces() && !self.input.sees("?>") {
            self.fail(host, 65, format!("ParsePI: PI {target} space expected"));
        }
        let data = self.text_until(host, "?>");
        if data.is_none() {
            self.fail(host, 47, format!("ParsePI: PI {target} never end ..."));
        }
        Some(Event::Instruction(target, data?))
    }
}
