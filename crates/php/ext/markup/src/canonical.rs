//! Canonical XML 1.0, inclusive and exclusive.

use crate::writer::escape;
use crate::{Kind, Namespace, Node, Step, XML_URI};
use creole_heap::HashSet;
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct Canonical {
    pub is_exclusive: bool,
    pub with_comments: bool,
    /// The prefixes that the exclusive form treats as the inclusive one does.
    pub inclusive_prefixes: Vec<String>,
    /// The nodes to write; all of them if this is `None`.
    pub chosen: Option<Chosen>,
}

/// Each node's address; for a namespace, that of its element with its prefix.
pub struct Chosen(HashSet<(usize, Option<Rc<str>>)>);

impl Chosen {
    pub fn new(nodes: &[Node]) -> Self {
        let key = |node: &Node| match node.parent().filter(|_| node.kind == Kind::Namespace) {
            Some(element) => (element.address(), Some(node.name.clone())),
            None => (node.address(), None),
        };
        Self(nodes.iter().map(key).collect())
    }
}

/// URIs by prefix.
type Bindings = Rc<BTreeMap<String, String>>;

fn put(output: &mut Vec<u8>, text: &[u8], special: &[u8]) {
    for piece in text.split_inclusive(|byte| *byte < b' ' && special.contains(byte)) {
        match piece.split_last() {
            Some((control @ ..b' ', rest)) if special.contains(control) => {
                escape(output, rest, special, false);
                output.extend(format!("&#x{control:X};").bytes());
            }
            _ => escape(output, piece, special, false),
        }
    }
}

fn put_attribute(output: &mut Vec<u8>, name: &str, value: &[u8]) {
    output.extend(format!(" {name}=\"").bytes());
    put(output, value, b"<&\"\t\n\r");
    output.push(b'"');
}

impl Canonical {
    fn shows(&self, node: &Node) -> bool {
        self.chosen.as_ref().is_none_or(|chosen| chosen.0.contains(&(node.address(), None)))
    }

    fn attributes(&self, element: &Node) -> Vec<Node> {
        let mut all: Vec<_> = element.attributes().filter(|it| self.shows(it)).collect();
        if !self.is_exclusive && self.shows(element) {
            let hidden = element.lineage().skip(1).take_while(|it| !self.shows(it));
            all.extend(hidden.flat_map(|it| it.attributes()).filter(|it| it.is_in(XML_URI)));
        }
        all.sort_by_cached_key(|it| (it.uri(), it.name.clone()));
        all.dedup_by_key(|it| (it.uri(), it.name.clone()));
        all
    }

    fn start_tag(&self, output: &mut Vec<u8>, element: &Node, scope: &Bindings, written: &mut Bindings) {
        let attributes = self.attributes(element);
        let prefix_of = |node: &Node| node.namespace.get().map(|it| it.prefix.clone());
        let mut prefixes: Vec<_> = match self.is_exclusive {
            true => {
                let listed = self.inclusive_prefixes.iter().map(|it| it.replace("#default", ""));
                attributes
                    .iter()
                    .filter_map(prefix_of)
                    .chain([prefix_of(element).unwrap_or_default()])
                    .chain(listed)
                    .collect()
            }
            false => scope.keys().cloned().collect(),
        };
        prefixes.sort();
        output.extend(format!("<{}", element.qualified_name()).bytes());
        for prefix in prefixes.iter().filter(|prefix| *prefix != "xml") {
            let is_chosen = |it: &Chosen| it.0.contains(&(element.address(), Some(prefix.as_str().into())));
            let uri = scope.get(prefix).filter(|_| self.chosen.as_ref().is_none_or(is_chosen)).map_or("", |uri| uri);
            if written.get(prefix).map_or("", |uri| uri) != uri && (prefix.is_empty() || !uri.is_empty()) {
                put_attribute(output, &Namespace::new(prefix, uri).attribute_name(), uri.as_bytes());
                Rc::make_mut(written).insert(prefix.clone(), uri.into());
            }
        }
        attributes.iter().for_each(|it| put_attribute(output, &it.qualified_name(), &it.text()));
        output.push(b'>');
    }

    /// Gives `None` for a document with entity references, which has no canonical form.
    pub fn write(&self, document: &Node) -> Option<Vec<u8>> {
        let (mut output, mut open, mut is_after_root) = (Vec::new(), Vec::<(Bindings, Bindings)>::new(), false);
        for step in document.children().filter(|it| it.kind != Kind::Doctype).flat_map(|it| it.walk()) {
            match step {
                Step::Enter(node) if node.is_element() => {
                    let (mut scope, mut written) = open.last().cloned().unwrap_or_default();
                    for namespace in node.declared.borrow().iter() {
                        Rc::make_mut(&mut scope).insert(namespace.prefix.clone(), namespace.uri.clone());
                    }
                    if self.shows(&node) {
                        self.start_tag(&mut output, &node, &scope, &mut written);
                    } else {
                        self.attributes(&node)
                            .iter()
                            .for_each(|it| put_attribute(&mut output, &it.qualified_name(), &it.text()));
                    }
                    open.push((scope, written));
                }
                Step::Leave(node) if node.is_element() => {
                    self.shows(&node).then(|| output.extend(format!("</{}>", node.qualified_name()).bytes()));
                    open.pop();
                    is_after_root = true;
                }
                Step::Enter(node) if node.kind == Kind::Reference => return None,
                Step::Enter(node) if self.shows(&node) && node.is_text() => put(&mut output, &node.data(), b"<>&\r"),
                Step::Enter(node) if self.shows(&node) && (self.with_comments || node.kind != Kind::Comment) => {
                    output.extend((open.is_empty() && is_after_root).then_some(b'\n'));
                    output.extend(crate::writer::write(&node, Default::default()));
                    output.extend((open.is_empty() && !is_after_root).then_some(b'\n'));
                }
                _ => {}
            }
        }
        Some(output)
    }
}
