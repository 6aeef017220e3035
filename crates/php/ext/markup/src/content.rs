//! The text of nodes, and the IDs among attributes.

use crate::tree::{Back, Ids, changed};
use crate::{Kind, Node, XML_URI, lossy, names, version};
use creole_heap::HashMap;
use std::cell::Ref;

/// No parser follows entities deeper than this.
pub const DEEPEST_ENTITY: usize = 40;

pub fn is_blank(text: &[u8]) -> bool {
    text.iter().all(|&byte| names::is_space(byte))
}

pub fn predefined_entity(name: &str) -> Option<u8> {
    let all = [("lt", b'<'), ("gt", b'>'), ("amp", b'&'), ("quot", b'"'), ("apos", b'\'')];
    all.iter().find(|it| it.0 == name).map(|it| it.1)
}

/// The character that the text between `&#` and `;` names.
pub fn numbered_character(digits: &str) -> Option<char> {
    let (digits, radix) = digits.strip_prefix('x').map_or((digits, 10), |digits| (digits, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok()?).filter(|&character| character != '\0')
}

pub fn push_character(text: &mut Vec<u8>, character: char) {
    text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

impl Node {
    /// What a node without children holds.
    pub fn data(&self) -> Ref<'_, Vec<u8>> {
        self.content.borrow()
    }

    pub fn append_data(&self, more: &[u8]) {
        self.content.borrow_mut().extend_from_slice(more);
    }

    fn collect_text(&self, text: &mut Vec<u8>, depth: usize) {
        for node in self.subtree() {
            match node.kind {
                Kind::Text | Kind::CData | Kind::Attribute => text.extend_from_slice(&node.data()),
                Kind::Reference if let Some(byte) = predefined_entity(&node.name) => text.push(byte),
                Kind::Reference if depth < DEEPEST_ENTITY => {
                    node.entity().inspect(|entity| entity.collect_text(text, depth + 1));
                }
                _ => {}
            }
        }
    }

    /// The text of the whole subtree.
    pub fn text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        match self.kind {
            Kind::Comment | Kind::Instruction | Kind::Namespace => text.extend_from_slice(&self.data()),
            _ => self.collect_text(&mut text, 0),
        }
        text
    }

    pub fn string(&self) -> String {
        String::from_utf8(self.text()).unwrap_or_else(|error| lossy(error.as_bytes()).into_owned())
    }

    /// The text of the children, without that of the elements among them.
    pub fn own_text(&self) -> Vec<u8> {
        let mut text = self.data().clone();
        let children = std::iter::successors(self.first_made(), Self::next);
        children.filter(|it| it.is_text() || it.kind == Kind::Reference).for_each(|it| it.collect_text(&mut text, 0));
        text
    }

    pub fn set_text(&self, text: &[u8]) {
        match self.kind {
            Kind::Element | Kind::Fragment => {
                self.clear();
                (!text.is_empty()).then(|| self.append(&Self::unnamed(Kind::Text, text)));
            }
            Kind::Attribute | Kind::Text | Kind::CData | Kind::Comment | Kind::Instruction => {
                self.content.take();
                self.first_made().inspect(|_| self.clear());
                self.append_data(text);
                self.is_id.get().then(changed);
            }
            _ => {}
        }
    }

    /// Replaces the children with a text in which `&` starts a reference. A lone `&` is dropped.
    pub fn set_marked_up_text(&self, mut rest: &[u8]) {
        let (mut parts, mut text) = (Vec::new(), Vec::new());
        self.clear();
        while let Some(start) = memchr::memchr(b'&', rest) {
            text.extend_from_slice(&rest[..start]);
            rest = &rest[start + 1..];
            let Some(end) = memchr::memchr(b';', rest) else { break };
            let name = lossy(&rest[..end]);
            if let Some(digits) = name.strip_prefix('#') {
                numbered_character(digits).inspect(|&character| push_character(&mut text, character));
            } else if let Some(byte) = predefined_entity(&name) {
                text.push(byte);
            } else if !name.is_empty() {
                parts.extend([
                    Self::unnamed(Kind::Text, std::mem::take(&mut text)),
                    Self::new(Kind::Reference, name, []),
                ]);
            }
            rest = &rest[end + 1..];
        }
        text.extend_from_slice(rest);
        parts.push(Self::unnamed(Kind::Text, text));
        parts.iter().filter(|it| it.kind != Kind::Text || !it.data().is_empty()).for_each(|part| self.append(part));
    }

    /// Joins neighbouring texts and drops empty ones, in the whole subtree.
    pub fn normalise(&self) {
        let mut current = Some(self.clone());
        while let Some(node) = current {
            for holder in node.attributes().chain([node.clone()]).filter(|it| it.first_made().is_some()) {
                for child in holder.children().filter(|it| it.kind == Kind::Text).collect::<Vec<_>>() {
                    let previous = child.previous().filter(|it| it.kind == Kind::Text);
                    if previous.inspect(|it| it.append_data(&child.data())).is_some() || child.data().is_empty() {
                        child.detach();
                    }
                }
            }
            current = node.following(self);
        }
    }

    pub fn mark_id(&self, is_id: bool) {
        self.is_id.set(is_id);
        changed();
    }

    /// Marks an attribute as an ID if its name or its declaration makes it one.
    pub fn recognise_id(&self) {
        let is_declared = || {
            let rule = self.parent().and_then(|element| element.attribute_rule(&self.qualified_name()));
            rule.is_some_and(|rule| rule.rule().is_some_and(|it| it.kind == "ID"))
        };
        if (&*self.name == "id" && (self.is_in(XML_URI) || self.is_in_html())) || is_declared() {
            self.mark_id(true);
        }
    }

    pub fn element_with_id(&self, id: &[u8]) -> Option<Self> {
        let document = self.document()?;
        let known = || {
            let attribute = document.with_document(|it| it.ids.1.get(id)?.node())??;
            attribute.parent().filter(|it| attribute.is_id.get() && attribute.text() == id && it.root() == document)
        };
        known().or_else(|| {
            document.with_document(|it| it.ids.0).filter(|&indexed| indexed != version())?;
            let mut ids = HashMap::default();
            for attribute in document.subtree().flat_map(|it| it.attributes()).filter(|it| it.is_id.get()) {
                ids.entry(attribute.text()).or_insert_with(|| Back::to(Some(&attribute)));
            }
            document.with_document(|it| it.ids = Ids(version(), ids));
            known()
        })
    }
}
