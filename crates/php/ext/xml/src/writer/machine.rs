//! What an `XMLWriter` has opened, and the text that each call adds. A call that does not fit gives `None`.

use creole_php_markup::encoding::Charset;
use creole_php_markup::writer::{IN_VALUE, escape};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Element,
    Attribute,
    Instruction,
    Section,
    Comment,
    Doctype,
    ElementRule,
    AttributeRule,
    Entity,
}

struct Open {
    kind: Kind,
    name: Vec<u8>,
    /// Whether its start is complete, so that content follows.
    has_content: bool,
}

pub struct Machine {
    pub output: Vec<u8>,
    pub charset: Option<Charset>,
    pub indents: bool,
    pub indentation: Vec<u8>,
    open: Vec<Open>,
    /// The declarations that the open start tag still needs: each attribute's name and value.
    namespaces: Vec<(Vec<u8>, Vec<u8>)>,
    has_written_text: bool,
}

pub fn qualified(prefix: Option<&[u8]>, name: &[u8]) -> Vec<u8> {
    prefix.map_or_else(|| name.to_vec(), |prefix| [prefix, b":", name].concat())
}

impl Machine {
    pub fn new() -> Self {
        Self {
            output: Vec::new(),
            charset: None,
            indents: false,
            indentation: b" ".into(),
            open: Vec::new(),
            namespaces: Vec::new(),
            has_written_text: false,
        }
    }

    fn put(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.output.extend_from_slice(part));
    }

    fn end_line(&mut self) {
        self.output.extend(self.indents.then_some(b'\n'));
    }

    fn indent(&mut self) {
        (0..self.open.len())
            .take_while(|_| self.indents)
            .for_each(|_| self.output.extend_from_slice(&self.indentation));
    }

    fn top(&self) -> Option<Kind> {
        self.open.last().map(|open| open.kind)
    }

    fn declare_namespaces(&mut self) {
        while let Some((name, uri)) = self.namespaces.pop() {
            self.put(&[b" ", &name, b"=\""]);
            escape(&mut self.output, &uri, IN_VALUE, self.charset.is_none());
            self.put(&[b"\""]);
        }
    }

    /// Completes the start of what is open. Says whether that was still to do.
    fn begin_content(&mut self) -> bool {
        let Some(open) = self.open.last_mut().filter(|open| !open.has_content) else { return false };
        open.has_content = true;
        let ending: &[u8] = match open.kind {
            Kind::Element => b">",
            Kind::Doctype => b" [",
            Kind::Entity => b" \"",
            Kind::Instruction | Kind::ElementRule | Kind::AttributeRule => b" ",
            Kind::Attribute | Kind::Section | Kind::Comment => b"",
        };
        (open.kind == Kind::Element).then(|| self.declare_namespaces());
        self.put(&[ending]);
        true
    }

    pub fn start(&mut self, kind: Kind, name: &[u8]) -> Option<()> {
        use Kind::{Attribute, AttributeRule, Comment, Doctype, Element, ElementRule, Entity, Instruction, Section};
        (kind != Comment).then(|| self.end(Attribute));
        let fits = match (kind, self.open.last()) {
            (Doctype, _) if name.is_empty() => false,
            (Instruction, _) if name.eq_ignore_ascii_case(b"xml") => false,
            (Attribute, top) => top.is_some_and(|it| it.kind == Element && !it.has_content),
            (_, None) => true,
            (Element, Some(top)) => top.kind != Instruction,
            (Comment | Section, Some(top)) => top.kind == Element,
            (Instruction, Some(top)) => matches!(top.kind, Element | Doctype),
            (ElementRule | AttributeRule | Entity, Some(top)) => top.kind == Doctype,
            (Doctype, Some(_)) => false,
        };
        fits.then_some(())?;
        let is_inline = matches!(kind, Attribute | Instruction | Section);
        if kind != Attribute && self.begin_content() && !is_inline {
            self.end_line();
        }
        (!is_inline).then(|| self.indent());
        let start: &[u8] = match kind {
            Element => b"<",
            Attribute => b" ",
            Instruction => b"<?",
            Section => b"<![CDATA[",
            Comment => b"<!--",
            Doctype => b"<!DOCTYPE ",
            ElementRule => b"<!ELEMENT ",
            AttributeRule => b"<!ATTLIST ",
            Entity => b"<!ENTITY ",
        };
        self.put(&[start, name, if kind == Attribute { b"=\"" } else { b"" }]);
        self.open.push(Open { kind, name: name.into(), has_content: false });
        Some(())
    }

    pub fn start_in(&mut self, kind: Kind, prefix: Option<&[u8]>, name: &[u8], uri: Option<&[u8]>) -> Option<()> {
        let declaration = prefix.map_or(b"xmlns".into(), |prefix| qualified(Some(b"xmlns"), prefix));
        let known = self
            .namespaces
            .iter()
            .find(|it| kind == Kind::Attribute && it.0 == declaration)
            .map(|it| Some(&it.1[..]) == uri);
        (known != Some(false) || uri.is_none()).then(|| self.start(kind, &qualified(prefix, name)))??;
        self.namespaces.extend(uri.filter(|_| known.is_none()).map(|uri| (declaration, uri.into())));
        Some(())
    }

    pub fn end(&mut self, kind: Kind) -> Option<()> {
        while (kind, self.top()) == (Kind::Element, Some(Kind::Attribute))
            || (kind == Kind::Doctype
                && matches!(self.top(), Some(Kind::ElementRule | Kind::AttributeRule | Kind::Entity)))
        {
            self.end(self.top()?);
        }
        let open = self.open.pop_if(|open| open.kind == kind)?;
        match (kind, open.has_content) {
            (Kind::Element, false) => {
                self.declare_namespaces();
                self.put(&[b"/>"]);
            }
            (Kind::Element, true) => {
                (!self.has_written_text).then(|| self.indent());
                self.put(&[b"</", &open.name, b">"]);
            }
            (Kind::Attribute, _) => self.put(&[b"\""]),
            (Kind::Section, _) => self.put(&[b"]]>"]),
            (Kind::Instruction, _) => self.put(&[b"?>"]),
            (Kind::Comment, _) => self.put(&[b"-->"]),
            (Kind::Doctype, true) => self.put(&[b"]>"]),
            (Kind::Entity, true) => self.put(&[b"\">"]),
            _ => self.put(&[b">"]),
        }
        self.has_written_text &= kind != Kind::Element;
        (!matches!(kind, Kind::Attribute | Kind::Section)).then(|| self.end_line());
        Some(())
    }

    pub fn end_with_tag(&mut self) -> Option<()> {
        self.end(Kind::Attribute);
        self.has_written_text |= self.top() == Some(Kind::Element) && self.begin_content();
        self.end(Kind::Element)
    }

    pub fn raw(&mut self, text: &[u8]) -> Option<()> {
        self.begin_content();
        self.has_written_text |= self.indents;
        self.put(&[text]);
        Some(())
    }

    pub fn text(&mut self, text: &[u8]) -> Option<()> {
        match self.top() {
            Some(Kind::Attribute) => escape(&mut self.output, text, IN_VALUE, self.charset.is_none()),
            Some(Kind::Element) => self.raw(b"").map(|()| escape(&mut self.output, text, b"<>&\"\r", false))?,
            _ => self.raw(text)?,
        }
        Some(())
    }

    /// Gives what has just been started its content, if any, and ends it.
    pub fn finish(&mut self, content: Option<&[u8]>) -> Option<()> {
        content.map(|text| self.text(text));
        self.end(self.top()?)
    }

    pub fn whole(&mut self, kind: Kind, name: &[u8], content: Option<&[u8]>) -> Option<()> {
        self.start(kind, name).and_then(|()| self.finish(content))
    }

    pub fn start_document(
        &mut self,
        version: Option<&[u8]>,
        encoding: Option<&[u8]>,
        standalone: Option<&[u8]>,
    ) -> Option<()> {
        let name = encoding.map(|name| creole_php_markup::lossy(name));
        let charset =
            name.as_ref().map_or(Some(None), |name| Charset::named(name).map(Some)).filter(|_| self.open.is_empty())?;
        let shown = encoding.map(<[u8]>::to_ascii_uppercase);
        self.charset = charset;
        self.put(&[b"<?xml"]);
        for (name, value) in
            [("version", version.or(Some(b"1.0"))), ("encoding", shown.as_deref()), ("standalone", standalone)]
        {
            value.inspect(|value| self.put(&[b" ", name.as_bytes(), b"=\"", value, b"\""]));
        }
        self.put(&[b"?>\n"]);
        Some(())
    }

    pub fn end_document(&mut self) -> Option<()> {
        while let Some(kind) = self.top() {
            self.end(kind);
        }
        self.output.extend((!self.indents).then_some(b'\n'));
        Some(())
    }

    fn identifiers(&mut self, public: Option<&[u8]>, system: Option<&[u8]>, breaks_lines: bool) -> Option<()> {
        let (first, second): (&[u8], &[u8]) = if breaks_lines { (b"\n", b"\n       ") } else { (b" ", b" ") };
        match (public, system) {
            (Some(public), Some(system)) => {
                self.put(&[first, b"PUBLIC \"", public, b"\"", second, b"\"", system, b"\""])
            }
            (None, Some(system)) => self.put(&[first, b"SYSTEM \"", system, b"\""]),
            (Some(_), None) => return None,
            (None, None) => {}
        }
        Some(())
    }

    pub fn start_doctype(&mut self, name: &[u8], public: Option<&[u8]>, system: Option<&[u8]>) -> Option<()> {
        self.start(Kind::Doctype, name).and_then(|()| self.identifiers(public, system, self.indents))
    }

    pub fn start_entity(&mut self, name: &[u8], is_parameter: bool) -> Option<()> {
        self.start(Kind::Entity, &[if is_parameter { &b"% "[..] } else { b"" }, name].concat())
    }

    pub fn finish_external_entity(
        &mut self,
        public: Option<&[u8]>,
        system: Option<&[u8]>,
        notation: Option<&[u8]>,
    ) -> Option<()> {
        self.identifiers(public, system, false)?;
        notation.inspect(|notation| self.put(&[b" NDATA ", notation]));
        self.finish(None)
    }
}
