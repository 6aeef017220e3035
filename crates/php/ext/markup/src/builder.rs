//! Making a tree from a parser's events.

use crate::content::is_blank;
use crate::declarations::Model;
use crate::parser::{Event, Options, Parser, Tag};
use crate::{Host, Kind, Node, XML_URI};

pub struct Builder {
    pub parser: Parser,
    /// The root, and then the elements and entities that are being filled.
    open: Vec<Node>,
    /// The last text, if it is blank and goes unless the next event shows that it matters.
    doubtful: Option<Node>,
}

impl Builder {
    pub fn new(parser: Parser) -> Self {
        Self { open: vec![parser.document.clone()], parser, doubtful: None }
    }

    fn current(&self) -> &Node {
        self.open.last().unwrap_or(&self.parser.document)
    }

    /// Whether a node may still grow.
    pub fn is_open(&self, node: &Node) -> bool {
        let is_growing_text = || node.is_text() && self.current().last().as_ref() == Some(node);
        !self.parser.is_done() && (is_growing_text() || self.open.iter().rev().any(|open| open == node))
    }

    fn add(&mut self, node: &Node) {
        let line = self.parser.position().0;
        node.line.set(if self.parser.options.has(Options::BIG_LINES) { line } else { line.min(u16::MAX.into()) });
        self.current().append(node);
    }

    fn start(&mut self, tag: Tag) {
        let (element, adds_defaults) = (Node::element(tag.name), self.parser.options.has(Options::DEFAULT_ATTRIBUTES));
        element.namespace.set(tag.namespace);
        element.declared.replace(tag.declared);
        element.is_bare.set(tag.is_empty);
        self.add(&element);
        for given in tag.attributes.into_iter().filter(|it| adds_defaults || !it.is_default) {
            let attribute = Node::new(Kind::Attribute, given.name, given.value);
            attribute.namespace.set(given.namespace);
            attribute.is_id.set(given.is_id);
            element.append(&attribute);
            given.marked_up.inspect(|text| attribute.set_marked_up_text(text));
        }
        self.open.push(element);
    }

    /// Whether blank text that starts here is only there to indent.
    fn is_indentation(&self) -> bool {
        let element = self.current();
        let space = element.lineage().find_map(|it| it.attribute(XML_URI, "space"));
        let starts_with_text = || element.first().is_some_and(|it| it.kind == Kind::Text);
        space.is_none_or(|it| it.text() != b"preserve")
            && element.element_model().map_or_else(|| !starts_with_text(), |it| matches!(it, Model::Children(..)))
    }

    fn text(&mut self, host: &mut dyn Host, kind: Kind, text: Vec<u8>) {
        if let Some(last) = self.current().last().filter(|last| last.kind == kind) {
            self.doubtful.take_if(|_| !is_blank(&text));
            last.append_data(&text);
            if last.data().len() > self.parser.options.longest_text() {
                self.parser.halt(host, 114, "Resource limit exceeded: Text node too long, try XML_PARSE_HUGE");
            }
            return;
        }
        let is_doubtful = kind == Kind::Text
            && self.parser.options.has(Options::NO_BLANKS)
            && is_blank(&text)
            && self.is_indentation();
        let node = Node::unnamed(kind, text);
        self.doubtful = is_doubtful.then(|| node.clone());
        self.add(&node);
    }

    fn settle_blank(&mut self, next: &Event) {
        let is_only_child = |blank: &Node| blank.previous().is_none() && self.current().element_model().is_none();
        let matters = |blank: &Node| match next {
            Event::End => is_only_child(blank),
            Event::Reference(_) | Event::StartEntity(_) => true,
            _ => false,
        };
        if !matches!(next, Event::Text(_)) {
            self.doubtful.clone().filter(|blank| !matters(blank)).inspect(Node::detach);
            self.doubtful = None;
        }
    }

    pub fn apply(&mut self, host: &mut dyn Host, event: Event) {
        let options = self.parser.options;
        if self.parser.failure.is_some() && !options.has(Options::RECOVER) {
            return;
        }
        self.settle_blank(&event);
        match event {
            Event::Start(tag) => self.start(tag),
            Event::CData(text) if !options.has(Options::NO_CDATA) => self.text(host, Kind::CData, text),
            Event::Text(text) | Event::CData(text) => self.text(host, Kind::Text, text),
            Event::Comment(text) => self.add(&Node::unnamed(Kind::Comment, text)),
            Event::Instruction(target, data) => self.add(&Node::new(Kind::Instruction, target, data)),
            Event::Reference(name) => self.add(&Node::new(Kind::Reference, name, [])),
            Event::StartEntity(_) | Event::EndEntity if options.has(Options::SUBSTITUTE) => {}
            Event::StartEntity(entity) => {
                self.add(&Node::new(Kind::Reference, entity.name.clone(), []));
                entity.children().collect::<Vec<_>>().iter().for_each(Node::detach);
                self.open.push(entity);
            }
            Event::End | Event::EndEntity => drop(self.open.pop()),
            Event::Doctype(_) => {}
        }
    }

    fn run(&mut self, host: &mut dyn Host, source: &[u8]) -> bool {
        self.parser.feed(source, true);
        while let Some(event) = self.parser.next(host) {
            self.apply(host, event);
        }
        self.parser.failure.is_none() || self.parser.options.has(Options::RECOVER)
    }
}

pub fn parse(host: &mut dyn Host, source: &[u8], url: Option<String>, options: Options) -> Option<Node> {
    let mut builder = Builder::new(Parser::new(options, url));
    builder.run(host, source).then_some(builder.parser.document)
}

/// Parses what an element could hold, into a new fragment of a document.
pub fn parse_fragment(host: &mut dyn Host, source: &[u8], document: &Node) -> Option<Node> {
    let fragment = Node::unnamed(Kind::Fragment, []);
    fragment.move_to(Some(document));
    let mut builder = Builder { open: vec![fragment.clone()], ..Builder::new(Parser::for_fragment(document.clone())) };
    builder.run(host, source).then_some(fragment)
}
