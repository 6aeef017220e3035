//! Namespaces, and the qualified names of nodes.

use crate::{Kind, Node};
use creole_heap::{HashMap, HashSet};
use std::rc::Rc;

pub const XML_URI: &str = "http://www.w3.org/XML/1998/namespace";
pub const XMLNS_URI: &str = "http://www.w3.org/2000/xmlns/";

#[derive(PartialEq, Eq, Hash)]
pub struct Binding {
    /// Empty for the default namespace.
    pub prefix: String,
    pub uri: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Namespace(Rc<Binding>);

impl Namespace {
    pub fn new(prefix: &str, uri: &str) -> Self {
        Self(Rc::new(Binding { prefix: prefix.into(), uri: uri.into() }))
    }

    pub fn xml() -> Self {
        Self::new("xml", XML_URI)
    }

    /// The name of the attribute that declares it.
    pub fn attribute_name(&self) -> String {
        if self.prefix.is_empty() { "xmlns".into() } else { format!("xmlns:{}", self.prefix) }
    }
}

impl std::ops::Deref for Namespace {
    type Target = Binding;

    fn deref(&self) -> &Binding {
        &self.0
    }
}

impl Node {
    pub fn qualified_name(&self) -> String {
        match self.namespace.get() {
            Some(namespace) if !namespace.prefix.is_empty() => format!("{}:{}", namespace.prefix, self.name),
            _ => self.name.to_string(),
        }
    }

    /// An empty URI stands for no namespace.
    pub fn is_in(&self, uri: &str) -> bool {
        self.namespace.get().map_or(uri.is_empty(), |own| own.uri == uri)
    }

    pub fn uri(&self) -> String {
        self.namespace.get().map(|it| it.uri.clone()).unwrap_or_default()
    }

    pub fn attribute(&self, uri: &str, name: &str) -> Option<Self> {
        self.attributes().find(|it| *it.name == *name && it.is_in(uri))
    }

    /// The value of an attribute that has no namespace.
    pub fn value_of(&self, name: &str) -> Option<String> {
        self.attribute("", name).map(|it| it.string())
    }

    /// Changes the value of the attribute of this name, or adds one.
    pub fn set_attribute(&self, namespace: Option<Namespace>, name: &str, value: &[u8]) -> Self {
        let attribute = self.attribute(namespace.as_ref().map_or("", |it| &it.uri), name).unwrap_or_else(|| {
            let attribute = Self::new(Kind::Attribute, name, Vec::new());
            self.append(&attribute);
            attribute
        });
        attribute.namespace.set(namespace);
        attribute.set_text(value);
        attribute.recognise_id();
        attribute
    }

    pub fn own_declaration(&self, prefix: &str) -> Option<Namespace> {
        self.declared.borrow().iter().find(|it| it.prefix == prefix).cloned()
    }

    /// Gives `None` if the element has declared the prefix already.
    pub fn declare(&self, prefix: &str, uri: &str) -> Option<Namespace> {
        let is_free = self.own_declaration(prefix).is_none() && (prefix, uri) != ("xml", XML_URI);
        is_free.then(|| Namespace::new(prefix, uri)).inspect(|new| self.declared.borrow_mut().push(new.clone()))
    }

    /// The nearest that is wanted, among the declarations and the ancestors' own namespaces.
    fn find_namespace(&self, is_wanted: impl Fn(&Namespace) -> bool) -> Option<Namespace> {
        self.lineage().filter(Self::is_element).find_map(|element| {
            let declared = element.declared.borrow().iter().find(|it| is_wanted(it)).cloned();
            declared.or_else(|| element.namespace.get().filter(|it| element != *self && is_wanted(it)))
        })
    }

    pub fn namespace_of_prefix(&self, prefix: &str) -> Option<Namespace> {
        if prefix == "xml" { Some(Namespace::xml()) } else { self.find_namespace(|it| it.prefix == prefix) }
    }

    pub fn namespace_of_uri(&self, uri: &str) -> Option<Namespace> {
        self.usable_namespace(uri, self.kind == Kind::Attribute)
    }

    pub fn usable_namespace(&self, uri: &str, needs_prefix: bool) -> Option<Namespace> {
        if uri == XML_URI {
            return Some(Namespace::xml());
        }
        let is_visible = |it: &Namespace| self.namespace_of_prefix(&it.prefix).is_none_or(|nearest| nearest == *it);
        self.find_namespace(|it| it.uri == uri && !(needs_prefix && it.prefix.is_empty()) && is_visible(it))
    }

    /// The nearest declaration of each prefix, innermost first.
    pub fn namespaces_in_scope(&self) -> Vec<Namespace> {
        let mut seen = HashSet::default();
        let all = self.lineage().flat_map(|node| node.declared.borrow().clone());
        all.filter(|namespace| seen.insert(namespace.prefix.clone())).collect()
    }

    /// Declares a URI under the first prefix that is free here: the stem, or the stem and a number.
    pub fn declare_afresh(&self, stem: &str, uri: &str) -> Option<Namespace> {
        let stem = if stem.is_empty() { "default" } else { stem };
        let mut prefixes = std::iter::once(stem.to_owned()).chain((1..=1000).map(|number| format!("{stem}{number}")));
        self.declare(&prefixes.find(|prefix| self.namespace_of_prefix(prefix).is_none())?, uri)
    }

    /// Drops the declarations that repeat those in a place's scope. The names that used them need new ones.
    pub fn drop_declarations_known_at(&self, place: Option<&Self>) {
        let is_known = |own: &Namespace| {
            place
                .and_then(|it| it.namespace_of_uri(&own.uri))
                .is_some_and(|it| own.prefix.is_empty() || it.prefix == own.prefix)
        };
        self.declared.borrow_mut().retain(|own| !is_known(own));
    }

    /// Drops the declarations that an element's new place makes needless, and adds those that its subtree lacks.
    pub fn settle_namespaces(&self) {
        self.drop_declarations_known_at(self.parent().as_ref());
        self.declare_used_namespaces();
    }

    /// Makes every name in a subtree use a namespace that is in scope at its root.
    pub fn declare_used_namespaces(&self) {
        let mut replacements = HashMap::default();
        let elements = self.subtree().filter(|_| self.is_element()).filter(Self::is_element);
        for node in elements.flat_map(|element| std::iter::once(element.clone()).chain(element.attributes())) {
            if let Some(old) = node.namespace.get() {
                let find = || self.namespace_of_uri(&old.uri).or_else(|| self.declare_afresh(&old.prefix, &old.uri));
                node.namespace.set(replacements.entry(old.clone()).or_insert_with(find).clone().or(Some(old)));
            }
        }
    }

    /// Gives an attribute a prefix that means its namespace at its element.
    pub fn settle_attribute(&self) {
        let Some((element, own)) = self.parent().zip(self.namespace.get()) else { return };
        if element.namespace_of_prefix(&own.prefix).as_ref() != Some(&own) {
            let usable = element.usable_namespace(&own.uri, true);
            self.namespace.set(usable.or_else(|| element.declare_afresh(&own.prefix, &own.uri)).or(Some(own)));
        }
    }

    /// Takes a declaration from an element, and repeats it on the topmost elements that use it.
    pub fn push_down(&self, namespace: &Namespace) {
        self.declared.borrow_mut().retain(|it| it != namespace);
        let mut current = Some(self.clone());
        while let Some(node) = current {
            if node.attributes().chain([node.clone()]).any(|it| it.namespace.get().as_ref() == Some(namespace)) {
                node.declare(&namespace.prefix, &namespace.uri);
            }
            let is_covered = node.own_declaration(&namespace.prefix).is_some();
            current = if is_covered { node.following_subtree(self) } else { node.following(self) };
        }
    }

    /// The base for relative URIs at this node.
    pub fn base_uri(&self) -> Option<String> {
        if self.is_in_html() {
            let base = self.document()?.subtree().find(|it| it.is_element() && &*it.name == "base");
            return base.and_then(|it| it.value_of("href")).or_else(|| self.document_url());
        }
        let bases: Vec<_> = self.lineage().filter_map(|node| node.attribute(XML_URI, "base")).collect();
        bases.iter().rfold(self.document_url(), |base, own| Some(crate::uri::resolve(base.as_deref(), &own.string())))
    }
}
