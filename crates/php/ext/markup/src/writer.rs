//! Writing a tree as XML.

use crate::declarations::Declaration;
use crate::encoding::Charset;
use crate::names::first_character;
use crate::{Kind, Node, Step, XML_URI};

pub const IN_TEXT: &[u8] = b"<>&\r";
pub const IN_VALUE: &[u8] = b"<>&\r\"\n\t";
const WIDEST_INDENT: usize = 60;

/// Appends text with references for the special bytes, and with `is_ascii` for all that is beyond ASCII.
pub fn escape(output: &mut Vec<u8>, mut text: &[u8], special: &[u8], is_ascii: bool) {
    let is_special = |byte: &u8| if *byte <= b'>' { special.contains(byte) } else { is_ascii && !byte.is_ascii() };
    while let Some(at) = text.iter().position(is_special) {
        output.extend_from_slice(&text[..at]);
        let found = first_character(&text[at..]);
        match found.unwrap_or(char::REPLACEMENT_CHARACTER) {
            '<' => output.extend(b"&lt;"),
            '>' => output.extend(b"&gt;"),
            '&' => output.extend(b"&amp;"),
            '"' => output.extend(b"&quot;"),
            control @ ..' ' => output.extend(format!("&#{};", u32::from(control)).bytes()),
            other => output.extend(format!("&#x{:X};", u32::from(other)).bytes()),
        }
        text = &text[at + found.map_or(1, char::len_utf8)..];
    }
    output.extend_from_slice(text);
}

pub(crate) fn quoted(text: &str) -> String {
    if text.contains('"') && !text.contains('\'') {
        format!("'{text}'")
    } else {
        format!("\"{}\"", text.replace('"', "&quot;"))
    }
}

/// ` PUBLIC …`, ` SYSTEM …` or nothing.
pub(crate) fn identifiers(declaration: &Declaration) -> String {
    let literals: String =
        [&declaration.public, &declaration.system].into_iter().flatten().map(|it| format!(" {}", quoted(it))).collect();
    let keyword = if declaration.public.is_some() { " PUBLIC" } else { " SYSTEM" };
    if literals.is_empty() { literals } else { format!("{keyword}{literals}") }
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub indents: bool,
    pub spells_out_empty_tags: bool,
    pub omits_declaration: bool,
}

#[derive(Default)]
struct Writer {
    output: Vec<u8>,
    style: Style,
    is_ascii: bool,
    is_html: bool,
    /// For each open element, whether its children get lines of their own.
    open: Vec<bool>,
}

impl Writer {
    fn put(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.output.extend_from_slice(part));
    }

    fn name(&mut self, node: &Node) {
        if let Some(namespace) = node.namespace.get().filter(|it| !it.prefix.is_empty()) {
            self.put(&[namespace.prefix.as_bytes(), b":"]);
        }
        self.put(&[node.name.as_bytes()]);
    }

    fn indent(&mut self) {
        self.output.resize(self.output.len() + (2 * self.open.len()).min(WIDEST_INDENT), b' ');
    }

    fn attribute(&mut self, attribute: &Node) {
        self.put(&[b" "]);
        self.name(attribute);
        self.put(&[b"=\""]);
        for part in attribute.subtree() {
            match part.kind {
                Kind::Reference => self.put(&[b"&", part.name.as_bytes(), b";"]),
                _ => escape(&mut self.output, &part.data(), IN_VALUE, self.is_ascii),
            }
        }
        self.put(&[b"\""]);
    }

    fn namespace(&mut self, prefix: &str, uri: &[u8]) {
        self.put(&[if prefix.is_empty() { b" xmlns" } else { b" xmlns:" }, prefix.as_bytes(), b"=\""]);
        escape(&mut self.output, uri, IN_VALUE, self.is_ascii && !self.is_html);
        self.put(&[b"\""]);
    }

    fn start_tag(&mut self, element: &Node) {
        self.put(&[b"<"]);
        self.name(element);
        element
            .declared
            .borrow()
            .iter()
            .filter(|it| it.prefix != "xml")
            .for_each(|it| self.namespace(&it.prefix, it.uri.as_bytes()));
        element.attributes().for_each(|attribute| self.attribute(&attribute));
        let indents = self.open.last().copied().unwrap_or(self.style.indents)
            && element.first().is_some()
            && element.children().all(|child| !child.is_text() && child.kind != Kind::Reference)
            && element.attribute(XML_URI, "space").is_none_or(|it| it.text() != b"preserve");
        self.put(&[if self.is_short(element) {
            b"/>"
        } else if indents {
            b">\n"
        } else {
            b">"
        }]);
        self.open.push(indents);
    }

    fn is_short(&self, element: &Node) -> bool {
        element.first().is_none() && !self.style.spells_out_empty_tags
    }

    fn doctype(&mut self, doctype: &Node) {
        let identifiers = doctype.declaration().map(identifiers).unwrap_or_default();
        self.put(&[b"<!DOCTYPE ", doctype.name.as_bytes(), identifiers.as_bytes()]);
        if doctype.children().any(|it| it.declaration().is_some()) {
            self.put(&[b" [\n"]);
            let (notations, others): (Vec<_>, Vec<_>) = doctype.children().partition(|it| it.kind == Kind::Notation);
            notations.iter().chain(&others).for_each(|child| self.leaf(child));
            self.put(&[b"]"]);
        }
        self.put(&[b">"]);
    }

    fn leaf(&mut self, node: &Node) {
        let (name, data) = (node.name.as_bytes(), node.data());
        match node.kind {
            Kind::Text => escape(&mut self.output, &data, IN_TEXT, self.is_ascii),
            Kind::CData => {
                let ends = memchr::memmem::find_iter(&data, "]]>").map(|at| at + 2).chain([data.len()]);
                ends.fold(0, |start, end| (self.put(&[b"<![CDATA[", &data[start..end], b"]]>"]), end).1);
            }
            Kind::Comment => self.put(&[b"<!--", &data, b"-->"]),
            Kind::Instruction => self.put(&[b"<?", name, if data.is_empty() { b"" } else { b" " }, &data, b"?>"]),
            Kind::Reference => self.put(&[b"&", name, b";"]),
            Kind::Attribute => self.attribute(node),
            Kind::Namespace => self.namespace(&node.name, &data),
            Kind::Doctype => self.doctype(node),
            _ => self.put(&[node.declaration().map_or(&[], |it| &it.written)]),
        }
    }

    fn tree(&mut self, root: &Node) {
        match root.kind {
            Kind::Element => {}
            Kind::Fragment => return root.children().for_each(|child| self.tree(&child)),
            _ => return self.leaf(root),
        }
        for step in root.walk() {
            match step {
                Step::Enter(node) => {
                    (self.open.last() == Some(&true)).then(|| self.indent());
                    if node.is_element() { self.start_tag(&node) } else { self.leaf(&node) }
                }
                Step::Leave(node) => {
                    if node.is_element() {
                        (self.open.pop() == Some(true)).then(|| self.indent());
                        if !self.is_short(&node) {
                            self.put(&[b"</"]);
                            self.name(&node);
                            self.put(&[b">"]);
                        }
                    }
                    (self.open.last() == Some(&true)).then(|| self.put(&[b"\n"]));
                }
            }
        }
    }
}

/// A document in its own encoding, or any other node in UTF-8.
pub fn write(node: &Node, style: Style) -> Vec<u8> {
    let mut writer = Writer { style, ..Writer::default() };
    let Some(document) = node
        .with_document(|it| (it.version.clone(), it.encoding.clone(), it.standalone, it.is_html))
        .filter(|_| node.kind == Kind::Document)
    else {
        writer.tree(node);
        return writer.output;
    };
    let (version, encoding, standalone, is_html) = document;
    (writer.is_ascii, writer.is_html) = (encoding.is_none(), is_html);
    if !style.omits_declaration {
        let version = quoted(version.as_deref().unwrap_or("1.0"));
        let encoding = encoding.as_ref().map(|name| format!(" encoding={}", quoted(name))).unwrap_or_default();
        let standalone = standalone.map_or("", |it| if it { " standalone=\"yes\"" } else { " standalone=\"no\"" });
        writer.put(&[format!("<?xml version={version}{encoding}{standalone}?>\n").as_bytes()]);
    }
    for child in node.children() {
        writer.tree(&child);
        writer.put(&[b"\n"]);
    }
    let charset = encoding.and_then(|name| Charset::named(&name)).unwrap_or(Charset::Utf8);
    let mut encoded = charset.encode(writer.output);
    encoded.splice(..0, charset.mark().iter().copied());
    encoded
}
