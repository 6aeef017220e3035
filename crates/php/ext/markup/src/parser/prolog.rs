//! What comes before and after the root element.

use super::{Parser, Stage};
use crate::encoding::Charset;
use crate::names::is_space;
use crate::{Host, Level, lossy};

impl Parser {
    pub(super) fn start(&mut self, host: &mut dyn Host) {
        self.stage = Stage::Prolog;
        if self.input.rest().is_empty() {
            return self.halt(host, 4, "Document is empty");
        }
        self.declaration(host, true);
    }

    /// The value of one part of the declaration, if that part is next.
    fn declared(&mut self, host: &mut dyn Host, name: &str) -> Option<String> {
        self.input.eat(name).then(|| self.input.spaces())?;
        if !self.input.eat("=") {
            self.fail(host, 75, "expected '='");
            return None;
        }
        self.input.spaces();
        let Some(quote) = self.input.quote() else {
            self.fail(host, 33, "String not started expecting ' or \"");
            return None;
        };
        let value = lossy(self.input.take_while(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))).into();
        if self.input.peek() == Some(quote) {
            self.input.skip(1);
        } else {
            self.fail(host, 34, "String not closed expecting \" or '");
        }
        Some(value)
    }

    /// Reads `<?xml …?>` if it is there, at the start of the document or of an external entity.
    pub(super) fn declaration(&mut self, host: &mut dyn Host, is_document: bool) {
        self.input.detect_charset();
        if !(self.input.sees("<?xml") && self.input.rest().get(5).is_some_and(|&byte| is_space(byte))) {
            return;
        }
        self.input.skip(5);
        self.input.spaces();
        let version = self.declared(host, "version");
        match version.as_deref() {
            None if is_document => self.fail(host, 96, "Malformed declaration expecting version"),
            None | Some("1.0") => {}
            Some(other) => {
                let (level, code) = if other.starts_with("1.") { (Level::Warning, 97) } else { (Level::Fatal, 108) };
                self.report(host, level, code, format!("Unsupported version '{other}'"));
            }
        }
        if !self.input.spaces() && version.is_some() && !self.input.sees("?>") {
            self.fail(host, 65, "Blank needed here");
        }
        let encoding = self.declared(host, "encoding");
        if let Some(name) = &encoding {
            match Charset::named(name) {
                Some(Charset::Utf16) => self.input.switch_to(Charset::Utf8),
                Some(charset) => self.input.switch_to(charset),
                None => self.fail(host, 32, format!("Unsupported encoding: {name}")),
            }
        }
        self.input.spaces();
        let standalone = self.declared(host, "standalone");
        if standalone.as_deref().is_some_and(|it| it != "yes" && it != "no") {
            self.fail(host, 78, "standalone accepts only 'yes' or 'no'");
        }
        self.input.spaces();
        if !self.input.eat("?>") {
            self.fail(host, 57, "parsing XML declaration: '?>' expected");
            self.input.take_while(|byte| byte != b'>');
            self.input.skip(1);
        }
        self.document.with_document(|document| {
            if is_document {
                document.version = version.or(document.version.take());
                (document.encoding, document.standalone) = (encoding, standalone.map(|it| it == "yes"));
            }
        });
    }

    pub(super) fn outside_root(&mut self, host: &mut dyn Host) {
        if self.input.spaces() || self.comment_or_instruction(host).map(|it| self.queue.extend(it)).is_some() {
            return;
        }
        match (self.stage, self.input.peek()) {
            (Stage::Prolog, _) if self.input.sees("<!DOCTYPE") && self.document.doctype().is_none() => {
                self.doctype(host)
            }
            (Stage::Prolog, Some(b'<')) => {
                self.stage = Stage::Content;
                self.start_tag(host);
                self.leave_root();
            }
            (Stage::Prolog, _) => self.halt(host, 4, "Start tag expected, '<' not found"),
            (_, Some(_)) if self.failure.is_none() => self.halt(host, 5, "Extra content at the end of the document"),
            _ => self.stage = Stage::End,
        }
    }

    pub(super) fn leave_root(&mut self) {
        if self.open.is_empty() && self.stage == Stage::Content && !self.is_fragment {
            self.stage = Stage::Epilog;
        }
    }
}
