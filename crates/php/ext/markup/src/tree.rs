//! Nodes and their links.
//!
//! A node owns its first child, its first attribute and its next sibling; every other link is weak. So a subtree
//! lives while its root does, and a [`Held`] node also keeps its document.

use crate::Namespace;
use crate::declarations::Declaration;
use creole_heap::{HashMap, Value};
use std::cell::{Cell, RefCell};
use std::iter::successors;
use std::rc::{Rc, Weak};

/// Each has the number that programs see.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Element = 1,
    Attribute,
    Text,
    CData,
    Reference,
    Instruction = 7,
    Comment,
    Document,
    Doctype,
    Fragment,
    Notation,
    ElementRule = 15,
    AttributeRule,
    Entity,
    /// A namespace in an element's scope, as XPath sees it. Its parent does not list it.
    Namespace,
}

/// What a program has chosen for a document.
#[derive(Clone, Default)]
pub struct Settings {
    pub formats_output: bool,
    pub validates: bool,
    pub resolves_externals: bool,
    pub drops_blanks: bool,
    pub recovers: bool,
    pub substitutes_entities: bool,
    pub only_warns: bool,
    /// The program's classes, by the name of the one that each replaces.
    pub classes: Vec<(String, Value)>,
}

#[derive(Clone, Default)]
pub struct Document {
    pub is_html: bool,
    pub version: Option<String>,
    pub encoding: Option<String>,
    pub standalone: Option<bool>,
    pub url: Option<String>,
    pub external_subset: Option<Node>,
    pub settings: Settings,
    pub ids: Ids,
}

/// The attributes that were IDs when the trees had this version.
#[derive(Clone, Default)]
pub struct Ids(pub(crate) u64, pub(crate) HashMap<Vec<u8>, Back>);

#[expect(clippy::large_enum_variant, reason = "a node holds it in a box, and few nodes have one")]
pub enum Detail {
    Document(RefCell<Document>),
    Declaration(Declaration),
}

type Link = Slot<Option<Node>>;

#[derive(Clone, Default)]
pub(crate) struct Back(Weak<Data>);

impl Back {
    pub fn to(node: Option<&Node>) -> Self {
        node.map_or_else(Self::default, |node| Self(Rc::downgrade(&node.0)))
    }

    pub fn node(&self) -> Option<Node> {
        self.0.upgrade().map(Node)
    }
}

/// A cell that gives copies, so that nothing is borrowed while guest code runs.
#[derive(Default)]
pub struct Slot<T>(Cell<T>);

impl<T: Clone + Default> Slot<T> {
    #[inline]
    pub fn get(&self) -> T {
        let value = self.0.take();
        self.0.set(value.clone());
        value
    }

    #[inline]
    pub fn set(&self, value: T) {
        self.0.set(value);
    }
}

#[derive(Default)]
struct Chain {
    first: Link,
    last: Slot<Back>,
}

pub struct Data {
    pub kind: Kind,
    /// Without the prefix, unless that has no namespace.
    pub name: Rc<str>,
    pub line: Cell<u32>,
    pub is_id: Cell<bool>,
    /// Whether the source gave an attribute no value, or an element no end tag.
    pub is_bare: Cell<bool>,
    pub namespace: Slot<Option<Namespace>>,
    pub declared: RefCell<Vec<Namespace>>,
    /// An attribute keeps its value here until something asks for its children.
    pub(crate) content: RefCell<Vec<u8>>,
    /// The guest's object for the node.
    pub wrapper: Slot<Option<creole_heap::Weak>>,
    pub(crate) detail: Option<Box<Detail>>,
    pub(crate) order: Cell<u32>,
    parent: Slot<Back>,
    previous: Slot<Back>,
    next: Link,
    children: Chain,
    attributes: Chain,
    owner: Slot<Back>,
    holds: Cell<u32>,
    /// The owner, while the node is held.
    kept: Link,
}

impl Drop for Data {
    fn drop(&mut self) {
        let links = |data: &Data| [&data.next, &data.children.first, &data.attributes.first].map(|link| link.0.take());
        let mut dying: Vec<_> = links(self).into_iter().flatten().collect();
        while let Some(node) = dying.pop() {
            node.previous.set(Back::default());
            dying.extend(node.next.0.take());
            if Rc::strong_count(&node.0) == 1 {
                dying.extend(links(&node).into_iter().flatten());
            } else {
                changed();
            }
        }
    }
}

thread_local!(static VERSION: Cell<u64> = const { Cell::new(1) });

/// A number that is new whenever any tree has changed.
pub fn version() -> u64 {
    VERSION.get()
}

pub(crate) fn changed() {
    VERSION.set(VERSION.get() + 1);
}

#[derive(Clone)]
pub struct Node(Rc<Data>);

impl std::ops::Deref for Node {
    type Target = Data;

    #[inline]
    fn deref(&self) -> &Data {
        &self.0
    }
}

impl PartialEq for Node {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// One moment of a walk through a subtree.
#[derive(Clone)]
pub enum Step {
    Enter(Node),
    Leave(Node),
}

impl Node {
    pub(crate) fn detailed(kind: Kind, name: Rc<str>, content: Vec<u8>, detail: Option<Detail>) -> Self {
        Self(Rc::new(Data {
            kind,
            name,
            content: RefCell::new(content),
            detail: detail.map(Box::new),
            line: Cell::new(0),
            is_id: Cell::new(false),
            is_bare: Cell::new(false),
            order: Cell::new(0),
            holds: Cell::new(0),
            declared: RefCell::default(),
            namespace: Slot::default(),
            wrapper: Slot::default(),
            parent: Slot::default(),
            previous: Slot::default(),
            next: Slot::default(),
            owner: Slot::default(),
            kept: Slot::default(),
            children: Chain::default(),
            attributes: Chain::default(),
        }))
    }

    pub fn new(kind: Kind, name: impl Into<Rc<str>>, content: impl Into<Vec<u8>>) -> Self {
        Self::detailed(kind, name.into(), content.into(), None)
    }

    pub fn unnamed(kind: Kind, content: impl Into<Vec<u8>>) -> Self {
        thread_local!(static EMPTY: Rc<str> = "".into());
        Self::new(kind, EMPTY.with(Rc::clone), content)
    }

    pub fn element(name: impl Into<Rc<str>>) -> Self {
        Self::new(Kind::Element, name, Vec::new())
    }

    pub fn new_document(document: Document) -> Self {
        Self::detailed(Kind::Document, "".into(), Vec::new(), Some(Detail::Document(RefCell::new(document))))
    }

    /// The node for a namespace in this element's scope.
    pub fn namespace_node(&self, namespace: &Namespace) -> Self {
        let node = Self::new(Kind::Namespace, &*namespace.prefix, namespace.uri.as_bytes());
        node.parent.set(Back::to(Some(self)));
        node.owner.set(self.owner.get());
        node
    }

    pub fn address(&self) -> usize {
        Rc::as_ptr(&self.0) as usize
    }

    #[inline]
    pub fn is_element(&self) -> bool {
        self.kind == Kind::Element
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::CData)
    }

    #[inline]
    pub fn parent(&self) -> Option<Self> {
        self.parent.get().node()
    }

    #[inline]
    pub fn next(&self) -> Option<Self> {
        self.next.get()
    }

    pub fn previous(&self) -> Option<Self> {
        self.previous.get().node()
    }

    /// The first child, without making one of an attribute's value.
    pub(crate) fn first_made(&self) -> Option<Self> {
        self.children.first.get()
    }

    fn unfold_value(&self) {
        if self.kind == Kind::Attribute && !self.content.borrow().is_empty() {
            self.append(&Self::unnamed(Kind::Text, self.content.take()));
        }
    }

    pub fn first(&self) -> Option<Self> {
        self.unfold_value();
        self.first_made()
    }

    pub fn last(&self) -> Option<Self> {
        self.unfold_value();
        self.children.last.get().node()
    }

    pub fn children(&self) -> impl Iterator<Item = Self> + use<> {
        successors(self.first(), Self::next)
    }

    pub fn elements(&self) -> impl Iterator<Item = Self> + use<> {
        self.children().filter(Self::is_element)
    }

    pub fn attributes(&self) -> impl Iterator<Item = Self> + use<> {
        successors(self.attributes.first.get(), Self::next)
    }

    /// The node, then its ancestors.
    pub fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        successors(Some(self.clone()), Self::parent)
    }

    pub fn root(&self) -> Self {
        self.lineage().last().unwrap_or_else(|| self.clone())
    }

    pub fn contains(&self, other: &Self) -> bool {
        let is_leaf = self.first_made().is_none() && other.kind != Kind::Attribute && other.kind != Kind::Namespace;
        if is_leaf && self.attributes().next().is_none() {
            self == other
        } else {
            other.lineage().any(|it| it == *self)
        }
    }

    /// The next node in document order under a root. A doctype's declarations are left out.
    pub fn following(&self, root: &Self) -> Option<Self> {
        self.first_made().filter(|_| self.kind != Kind::Doctype).or_else(|| self.following_subtree(root))
    }

    pub fn following_subtree(&self, root: &Self) -> Option<Self> {
        self.lineage().take_while(|node| node != root).find_map(|node| node.next())
    }

    /// The node, then its descendants.
    pub fn subtree(&self) -> impl Iterator<Item = Self> + use<> {
        let root = self.clone();
        successors(Some(self.clone()), move |node| node.following(&root))
    }

    pub fn walk(&self) -> impl Iterator<Item = Step> + use<> {
        let root = self.clone();
        successors(Some(Step::Enter(self.clone())), move |step| match step {
            Step::Enter(node) => Some(node.first_made().map_or_else(|| Step::Leave(node.clone()), Step::Enter)),
            Step::Leave(node) if *node == root => None,
            Step::Leave(node) => node.next().map(Step::Enter).or_else(|| node.parent().map(Step::Leave)),
        })
    }

    /// A document is its own.
    pub fn document(&self) -> Option<Self> {
        if self.kind == Kind::Document { Some(self.clone()) } else { self.owner.get().node() }
    }

    /// Reads or changes what the node's document says of itself, if there is one.
    pub fn with_document<T>(&self, work: impl FnOnce(&mut Document) -> T) -> Option<T> {
        match self.document()?.detail.as_deref()? {
            Detail::Document(document) => Some(work(&mut document.borrow_mut())),
            Detail::Declaration(_) => None,
        }
    }

    pub fn document_url(&self) -> Option<String> {
        self.with_document(|document| document.url.clone())?
    }

    pub fn is_in_html(&self) -> bool {
        self.with_document(|document| document.is_html) == Some(true)
    }

    /// Gives a whole subtree to a document.
    pub fn move_to(&self, document: Option<&Self>) {
        if self.document().as_ref() == document {
            return;
        }
        let own = |node: &Self| {
            node.owner.set(Back::to(document));
            node.kept.set(document.filter(|_| node.holds.get() > 0).cloned());
        };
        for step in self.walk() {
            if let Step::Enter(node) = step {
                own(&node);
                node.attributes().flat_map(|attribute| attribute.subtree()).for_each(|part| own(&part));
            }
        }
    }

    fn chain_for(&self, member: &Self) -> &Chain {
        if member.kind == Kind::Attribute { &self.attributes } else { &self.children }
    }

    pub fn detach(&self) {
        let Some(parent) = self.parent().filter(|_| self.kind != Kind::Namespace) else { return };
        let (chain, previous, next) = (parent.chain_for(self), self.previous(), self.next.0.take());
        next.as_ref().map_or(&chain.last, |next| &next.previous).set(self.previous.0.take());
        previous.as_ref().map_or(&chain.first, |previous| &previous.next).set(next);
        self.parent.set(Back::default());
        changed();
    }

    /// Moves a node among the children or the attributes: before one of them, or else to the end.
    /// The caller knows that it is not an ancestor.
    pub fn insert(&self, node: &Self, before: Option<&Self>) {
        if before == Some(node) {
            return;
        }
        self.unfold_value();
        node.detach();
        node.move_to(self.document().as_ref());
        let is_member = |it: &&Self| {
            it.parent().as_ref() == Some(self) && (it.kind == Kind::Attribute) == (node.kind == Kind::Attribute)
        };
        let (chain, before) = (self.chain_for(node), before.filter(is_member));
        let previous = before.map_or(&chain.last, |before| &before.previous).0.replace(Back::to(Some(node)));
        node.next.set(before.cloned());
        previous.node().as_ref().map_or(&chain.first, |previous| &previous.next).set(Some(node.clone()));
        node.previous.set(previous);
        node.parent.set(Back::to(Some(self)));
        changed();
    }

    pub fn append(&self, node: &Self) {
        self.insert(node, None);
    }

    pub fn replace_with(&self, node: &Self) {
        if let Some(parent) = self.parent().filter(|_| node != self) {
            parent.insert(node, Some(self));
            self.detach();
        }
    }

    pub fn clear(&self) {
        self.content.take();
        while let Some(child) = self.first_made() {
            child.detach();
        }
        changed();
    }
}

/// A node that a program can reach, which keeps its document alive.
pub struct Held(Node);

impl Held {
    pub fn new(node: &Node) -> Self {
        node.holds.update(|count| count + 1);
        node.kept.set(node.owner.get().node());
        Self(node.clone())
    }

    pub fn node(&self) -> Node {
        self.0.clone()
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }
}

impl std::ops::Deref for Held {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.0.holds.update(|count| count - 1);
        if self.0.holds.get() == 0 {
            self.0.kept.set(None);
        }
    }
}
