//! A parser for XML that takes its input in pieces and gives events.
//!
//! It reports problems with libxml2's numbers and words, and goes on after them as far as it can. Open elements and
//! entities are kept in lists, never on the native stack.

mod content;
mod dtd;
mod entities;
mod input;
mod prolog;
mod tags;

use crate::{Document, Host, Level, Namespace, Node};
use creole_heap::{HashMap, HashSet};
use input::Input;
use std::collections::VecDeque;
use std::rc::Rc;

/// The flags that programs know as `LIBXML_*`.
#[derive(Clone, Copy, Default)]
pub struct Options(pub i64);

impl Options {
    pub const RECOVER: i64 = 1;
    pub const SUBSTITUTE: i64 = 2;
    pub const LOAD_DTD: i64 = 4;
    pub const DEFAULT_ATTRIBUTES: i64 = 8;
    pub const VALIDATE: i64 = 16;
    pub const NO_ERRORS: i64 = 32;
    pub const NO_WARNINGS: i64 = 64;
    pub const NO_BLANKS: i64 = 256;
    pub const NO_NETWORK: i64 = 2048;
    pub const CLEAN_NAMESPACES: i64 = 8192;
    pub const NO_CDATA: i64 = 16384;
    pub const HUGE: i64 = 1 << 19;
    pub const BIG_LINES: i64 = 1 << 22;
    pub const NO_EXTERNALS: i64 = 1 << 23;

    pub fn has(self, flags: i64) -> bool {
        self.0 & flags != 0
    }

    pub(crate) fn deepest(self) -> usize {
        if self.has(Self::HUGE) { 2048 } else { 256 }
    }

    fn longest_name(self) -> usize {
        if self.has(Self::HUGE) { 10_000_000 } else { 50_000 }
    }

    pub(crate) fn longest_text(self) -> usize {
        if self.has(Self::HUGE) { 1_000_000_000 } else { 10_000_000 }
    }
}

pub struct Attribute {
    pub name: Rc<str>,
    pub namespace: Option<Namespace>,
    pub value: Vec<u8>,
    /// The value with its references, if it has any that are not to be substituted.
    pub marked_up: Option<Vec<u8>>,
    pub is_id: bool,
    pub is_default: bool,
}

pub struct Tag {
    pub name: Rc<str>,
    pub namespace: Option<Namespace>,
    pub declared: Vec<Namespace>,
    pub attributes: Vec<Attribute>,
    pub is_empty: bool,
}

pub enum Event {
    Start(Tag),
    End,
    Text(Vec<u8>),
    CData(Vec<u8>),
    Comment(Vec<u8>),
    Instruction(Rc<str>, Vec<u8>),
    /// It is in the document already.
    Doctype(Node),
    /// An entity that is not expanded here.
    Reference(Rc<str>),
    /// What follows, up to `EndEntity`, is an entity's content.
    StartEntity(Node),
    EndEntity,
}

struct Open {
    name: Rc<str>,
    line: u32,
    prefixes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Start,
    Prolog,
    Content,
    Epilog,
    End,
}

pub struct Parser {
    pub options: Options,
    /// Without this, prefixes are parts of names and declarations are attributes.
    pub knows_namespaces: bool,
    /// Depth costs a parser nothing, so one that builds no tree need not limit it.
    pub limits_depth: bool,
    /// Has the declaration and the doctype. The rest is for a builder to add.
    pub document: Node,
    /// The number of the last fatal problem.
    pub failure: Option<u32>,
    input: Input,
    /// The inputs that entities have interrupted, outermost first.
    suspended: Vec<Input>,
    stage: Stage,
    is_fragment: bool,
    open: Vec<Open>,
    scope: HashMap<String, Vec<Namespace>>,
    names: HashSet<Rc<str>>,
    queue: VecDeque<Event>,
    /// The bytes that entities and defaults have added.
    expanded: usize,
    /// The bytes of the external entities.
    loaded: usize,
    problems: usize,
    has_attribute_rules: bool,
    /// Whether an entity may be declared where the parser has not looked.
    has_unseen_declarations: bool,
}

impl Parser {
    pub fn new(options: Options, url: Option<String>) -> Self {
        Self {
            options,
            knows_namespaces: true,
            limits_depth: true,
            document: Node::new_document(Document {
                version: Some("1.0".into()),
                url: url.clone(),
                ..Document::default()
            }),
            failure: None,
            input: Input::new(url),
            suspended: Vec::new(),
            stage: Stage::Start,
            is_fragment: false,
            open: Vec::new(),
            scope: HashMap::default(),
            names: HashSet::default(),
            queue: VecDeque::new(),
            expanded: 0,
            loaded: 0,
            problems: 0,
            has_attribute_rules: false,
            has_unseen_declarations: false,
        }
    }

    /// A parser for an element's content, whose entities are those of a document.
    pub fn for_fragment(document: Node) -> Self {
        Self { document, stage: Stage::Content, is_fragment: true, ..Self::new(Options::default(), None) }
    }

    /// Overrides whatever the input will say of its encoding.
    pub fn set_charset(&mut self, charset: crate::encoding::Charset) {
        self.input.switch_to(charset);
    }

    pub fn feed(&mut self, bytes: &[u8], is_last: bool) {
        self.suspended.first_mut().unwrap_or(&mut self.input).feed(bytes, is_last);
    }

    pub fn is_done(&self) -> bool {
        self.stage == Stage::End
    }

    /// The line, the column and the byte that the document's own input has reached.
    pub fn position(&mut self) -> (u32, u32, usize) {
        self.suspended.first_mut().unwrap_or(&mut self.input).position()
    }

    /// The source of the last event.
    pub fn spelling(&self) -> &[u8] {
        self.input.last_token()
    }

    /// Reads the external subset of a document that was parsed without it. Says whether it could.
    pub fn load_external_subset(host: &mut dyn Host, document: &Node, subset: Node) -> bool {
        let mut parser = Self { options: Options(Options::LOAD_DTD), ..Self::for_fragment(document.clone()) };
        parser.external_subset(host, subset) && parser.failure.is_none()
    }

    /// Gives `None` at the end, and when it needs more input.
    pub fn next(&mut self, host: &mut dyn Host) -> Option<Event> {
        while self.queue.is_empty() && !self.is_done() {
            if !self.input.has_token(self.stage == Stage::Start) {
                (self.input.rest().len() > self.options.longest_text()).then(|| self.halt_at_size(host))?;
            }
            self.input.token = self.input.consumed();
            match self.stage {
                Stage::Start => self.start(host),
                Stage::Prolog | Stage::Epilog => self.outside_root(host),
                Stage::Content => self.content(host),
                Stage::End => {}
            }
        }
        self.queue.pop_front()
    }

    pub fn report(&mut self, host: &mut dyn Host, level: Level, code: u32, message: impl Into<String>) {
        const MOST_PROBLEMS: usize = 100;
        let is_first_fatal = level == Level::Fatal && self.failure.is_none();
        if level == Level::Fatal && !self.is_done() {
            self.failure = Some(code);
        }
        self.problems += 1;
        if !self.is_done() && (self.problems <= MOST_PROBLEMS || is_first_fatal) {
            let is_unnamed_entity = self.input.url.is_none();
            let input = self.suspended.last_mut().filter(|_| is_unnamed_entity).unwrap_or(&mut self.input);
            host.report(input.locate(crate::Problem::new(level, code, message)));
        }
    }

    fn fail(&mut self, host: &mut dyn Host, code: u32, message: impl Into<String>) {
        self.report(host, Level::Fatal, code, message);
    }

    /// Reports a problem after which nothing more is read.
    pub fn halt(&mut self, host: &mut dyn Host, code: u32, message: impl Into<String>) {
        self.fail(host, code, message);
        self.stage = Stage::End;
    }

    fn halt_at_size(&mut self, host: &mut dyn Host) {
        self.halt(host, 114, "Resource limit exceeded: Buffer size limit exceeded, try XML_PARSE_HUGE\n");
    }

    fn intern(&mut self, name: &str) -> Rc<str> {
        const MOST_NAMES: usize = 10_000;
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Rc::<str>::from(name);
            (self.names.len() < MOST_NAMES).then(|| self.names.insert(name.clone()));
            name
        })
    }

    fn name(&mut self, host: &mut dyn Host) -> Option<Rc<str>> {
        let length = self.input.name_length(true);
        if length > self.options.longest_name() {
            self.fail(host, 110, "Name too long: NCName");
            return None;
        }
        let name = std::str::from_utf8(&self.input.rest()[..length]).ok().filter(|name| !name.is_empty())?;
        let name = self.names.get(name).cloned().ok_or_else(|| name.to_owned());
        self.input.skip(length);
        Some(name.unwrap_or_else(|new| self.intern(&new)))
    }
}
