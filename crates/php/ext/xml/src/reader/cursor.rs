//! A reader's way through a tree that is built just ahead of it, and freed behind it.

use creole_heap::{Str, Value};
use creole_php_libxml::Reporter;
use creole_php_markup::builder::Builder;
use creole_php_markup::parser::{Options, Parser};
use creole_php_markup::validation::{dtd, relax, schema};
use creole_php_markup::{Host, Kind, Namespace, Node, XMLNS_URI, inclusion};
use creole_php_runtime::resource;
use creole_php_streams::handle::Open;

/// The parser is given so many bytes at a time, and finds what is wrong in them before the reader gets there.
const PIECE: usize = 512;
const READ: usize = 8192;
const INCLUDES: i64 = 1024;

pub enum Rules {
    Schema(schema::Schema),
    Grammar(relax::Grammar),
}

/// Where a reader is.
#[derive(Clone, Default)]
pub struct Place {
    pub node: Option<Node>,
    pub is_end: bool,
    pub depth: usize,
    /// The chosen one among the element's declarations and attributes.
    pub attribute: Option<usize>,
}

impl Place {
    pub fn attributes(&self) -> Vec<Node> {
        let Some(element) = &self.node else { return Vec::new() };
        let as_attribute = |declared: &Namespace| {
            let (prefix, name) = if declared.prefix.is_empty() { ("", "xmlns") } else { ("xmlns", &*declared.prefix) };
            let attribute = Node::new(Kind::Attribute, name, declared.uri.as_bytes());
            attribute.namespace.set(Some(Namespace::new(prefix, XMLNS_URI)));
            attribute
        };
        element.declared.borrow().iter().map(as_attribute).chain(element.attributes()).collect()
    }

    pub fn current(&self) -> Option<Node> {
        self.attribute.map_or_else(|| self.node.clone(), |index| self.attributes().into_iter().nth(index))
    }
}

pub struct Cursor {
    pub builder: Builder,
    stream: Option<Value>,
    /// What has been read, and how much of it the parser has.
    buffer: (Str, usize),
    pub has_started: bool,
    pub rules: Option<Rules>,
    pub is_valid: bool,
}

impl Cursor {
    pub fn new(parser: Parser, text: Str, stream: Option<Value>) -> Self {
        Self {
            builder: Builder::new(parser),
            stream,
            buffer: (text, 0),
            has_started: false,
            rules: None,
            is_valid: false,
        }
    }

    fn has_failed(&self) -> bool {
        self.builder.parser.failure.is_some() && !self.builder.parser.options.has(Options::RECOVER)
    }

    /// Parses one more piece, unless there is none or the parser has failed.
    fn pump(&mut self, host: &mut Reporter<'_>) -> Option<()> {
        (!self.builder.parser.is_done() && !self.has_failed() && host.may_continue()).then_some(())?;
        if self.buffer.1 == self.buffer.0.len() {
            let open = self.stream.as_ref().and_then(resource::of).and_then(|it| it.handle::<Open>());
            let more = open.map_or(Some(None), |open| host.attempt(|cx| open.read(cx, READ)))?;
            self.buffer = (more.unwrap_or_default(), 0);
        }
        let (text, start) = &self.buffer;
        let end = text.len().min(start + PIECE);
        self.builder.parser.feed(&text[*start..end], text.is_empty());
        self.buffer.1 = end;
        while let Some(event) = self.builder.parser.next(host) {
            self.builder.apply(host, event);
        }
        (!self.has_failed()).then_some(())
    }

    /// Parses until a node is whole.
    pub fn complete(&mut self, host: &mut Reporter<'_>, node: &Node) -> Option<()> {
        while self.builder.is_open(node) {
            self.pump(host)?;
        }
        Some(())
    }

    /// Inclusion and validation need the whole document.
    fn start(&mut self, host: &mut Reporter<'_>) -> Option<()> {
        let (document, options) = (self.builder.parser.document.clone(), self.builder.parser.options);
        if self.rules.is_some() || options.has(Options::VALIDATE | INCLUDES) {
            self.complete(host, &document)?;
            options.has(INCLUDES).then(|| inclusion::process(host, &document, options));
            let problems = match &mut self.rules {
                Some(Rules::Schema(schema)) => schema::check(host, schema, &document, false),
                Some(Rules::Grammar(grammar)) => grammar.check(host, &document).into_iter().collect(),
                None => options.has(Options::VALIDATE).then(|| dtd::check(&document))?,
            };
            self.is_valid = host.report_all(problems);
        }
        Some(())
    }

    /// The child of a parent that follows another, or its first. The inner `None` is the parent's end.
    fn child(&mut self, host: &mut Reporter<'_>, parent: &Node, after: Option<&Node>) -> Option<Option<Node>> {
        loop {
            let found = after.map_or_else(|| parent.first(), Node::next);
            if found.as_ref().map_or(!self.builder.is_open(parent), |it| it.is_element() || !self.builder.is_open(it)) {
                return Some(found);
            }
            self.pump(host)?;
        }
    }

    /// Gives `None` if the document is broken, and a place without a node at its end.
    pub fn advance(&mut self, host: &mut Reporter<'_>, from: &Place, descends: bool) -> Option<Place> {
        let (parent, after, depth) = match &from.node {
            None if std::mem::replace(&mut self.has_started, true) => return None,
            None => {
                self.start(host);
                (self.builder.parser.document.clone(), None, 0)
            }
            Some(node) if descends && node.is_element() && !from.is_end && !node.is_bare.get() => {
                (node.clone(), None, from.depth + 1)
            }
            Some(node) => (node.parent()?, Some(node), from.depth),
        };
        let found = (!self.has_failed()).then(|| self.child(host, &parent, after))??;
        // The parser still needs the doctype, and looks at an element's first child.
        if let Some(passed) = after.filter(|it| it.kind != Kind::Doctype) {
            if passed.previous().is_some() { passed.detach() } else { passed.clear() }
        }
        Some(match found {
            None if parent.kind == Kind::Document => Place::default(),
            None => Place { node: Some(parent), is_end: true, depth: depth - 1, attribute: None },
            node => Place { node, is_end: false, depth, attribute: None },
        })
    }
}
