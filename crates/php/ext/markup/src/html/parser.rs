//! Building a tree from HTML's tokens.

use super::elements::{belongs_in_head, ends, is_flag, is_raw, is_void, needs_end_tag, weight};
use crate::content::is_blank;
use crate::encoding::Charset;
use crate::parser::Options;
use crate::{Document, Excerpt, Host, Kind, Level, Node, Problem, lossy};
use creole_heap::HashSet;
use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};

const NO_DEFAULT_DOCTYPE: i64 = 4;
const NO_IMPLIED: i64 = 8192;
const MOST_PROBLEMS: usize = 100;

enum Token {
    /// With whether it closes itself.
    Start(Node, bool),
    End(String),
    Text(Vec<u8>),
    Other(Node),
}

/// The start tag that is being read.
#[derive(Default)]
struct Pending {
    element: Option<Node>,
    attribute: Option<Node>,
    names: HashSet<Vec<u8>>,
}

impl Pending {
    /// `after` is the input that follows the event.
    fn token(&mut self, event: CallbackEvent<'_>, after: &[u8]) -> Option<Token> {
        let text = |bytes: &[u8]| lossy(bytes).into_owned();
        match event {
            CallbackEvent::OpenStartTag { name } => {
                *self = Self { element: Some(Node::element(lossy(name))), ..Self::default() }
            }
            CallbackEvent::AttributeName { name } => {
                let value = if is_flag(&lossy(name)) { name } else { b"" };
                self.attribute = self.names.insert(name.into()).then(|| Node::new(Kind::Attribute, lossy(name), value));
                let attribute = self.attribute.as_ref()?;
                attribute.is_id.set(name == b"id");
                attribute.is_bare.set(!after.trim_ascii_start().starts_with(b"="));
                self.element.as_ref()?.append(attribute);
            }
            CallbackEvent::AttributeValue { value } => self.attribute.as_ref()?.set_text(value),
            CallbackEvent::CloseStartTag { self_closing } => {
                self.attribute = None;
                return Some(Token::Start(self.element.take()?, self_closing));
            }
            CallbackEvent::EndTag { name } => return Some(Token::End(text(name))),
            CallbackEvent::String { value } => return Some(Token::Text(value.into())),
            CallbackEvent::Comment { value } => return Some(Token::Other(Node::unnamed(Kind::Comment, value))),
            CallbackEvent::ProcessingInstruction { target, data } => {
                let text = [&b"?"[..], target, if data.is_empty() { b"" } else { b" " }, data].concat();
                return Some(Token::Other(Node::unnamed(Kind::Comment, text)));
            }
            CallbackEvent::Doctype { name, public_identifier, system_identifier, .. } => {
                return Some(Token::Other(Node::new_doctype(
                    &lossy(name),
                    public_identifier.map(text),
                    system_identifier.map(text),
                )));
            }
            CallbackEvent::Error(_) => {}
        }
        None
    }
}

struct Builder<'a> {
    host: &'a mut dyn Host,
    text: &'a [u8],
    options: Options,
    url: Option<String>,
    document: Node,
    open: Vec<Node>,
    /// The end of the last token, with its line and the start of that line.
    position: (usize, u32, usize),
    has_had_head: bool,
    has_had_body: bool,
    /// The misplaced `html`, `head` and `body` tags whose end tags are still to come.
    ignored: usize,
    problems: usize,
}

impl Builder<'_> {
    fn advance(&mut self, end: usize) {
        let (start, end) = (self.position.0, end.clamp(self.position.0, self.text.len()));
        for at in memchr::memchr_iter(b'\n', &self.text[start..end]) {
            self.position = (end, self.position.1 + 1, start + at + 1);
        }
        self.position.0 = end;
    }

    fn report(&mut self, level: Level, code: u32, message: String) {
        let (at, line, line_start) = self.position;
        self.problems += 1;
        if self.problems <= MOST_PROBLEMS || level == Level::Fatal {
            let (column, excerpt) = ((at - line_start + 1) as u32, Some(Excerpt::around(self.text, at)));
            self.host.report(Problem {
                file: self.url.clone(),
                line,
                column,
                excerpt,
                ..Problem::new(level, code, message)
            });
        }
    }

    fn current(&self) -> &Node {
        self.open.last().unwrap_or(&self.document)
    }

    fn is_open(&self, name: &str) -> bool {
        self.open.iter().any(|it| *it.name == *name)
    }

    fn add(&mut self, node: &Node) {
        node.line.set(self.position.1);
        self.current().append(node);
    }

    fn push(&mut self, element: Node) {
        self.has_had_head |= &*element.name == "head";
        self.has_had_body |= &*element.name == "body";
        self.add(&element);
        self.open.push(element);
    }

    /// Closes what cannot hold an element, and opens what it needs around it.
    fn make_room(&mut self, name: &str) {
        while self.open.pop_if(|open| ends(name, &open.name)).is_some() {}
        if self.options.has(NO_IMPLIED) || name == "html" {
            return;
        }
        self.open.is_empty().then(|| self.push(Node::element("html")));
        if self.open.len() == 1 && belongs_in_head(name) {
            (!self.has_had_head && !self.has_had_body).then(|| self.push(Node::element("head")));
        } else if !matches!(name, "head" | "body" | "noframes" | "frame" | "frameset")
            && !self.has_had_body
            && !self.is_open("head")
        {
            self.push(Node::element("body"));
        }
    }

    fn start(&mut self, element: Node, closes_itself: bool) {
        let name = element.name.clone();
        self.make_room(&name);
        let is_misplaced = match &*name {
            "html" => !self.open.is_empty(),
            "head" => self.open.len() != 1,
            "body" => self.is_open("body"),
            _ => false,
        };
        if is_misplaced {
            self.ignored += 1;
            return self.report(Level::Error, 800, format!("htmlParseStartTag: misplaced <{name}> tag"));
        }
        self.push(element);
        (closes_itself || is_void(&name)).then(|| self.open.pop());
    }

    fn end(&mut self, name: &str) {
        if self.ignored > 0 && matches!(name, "html" | "head" | "body") {
            self.ignored -= 1;
            return;
        }
        let Some(depth) = self.open.iter().rposition(|it| *it.name == *name) else {
            return self.report(Level::Error, 76, format!("Unexpected end tag : {name}"));
        };
        let is_blocked = self.open[depth..].iter().any(|it| weight(&it.name) > weight(name));
        let inner = if is_blocked { vec![self.current().clone()] } else { self.open.split_off(depth + 1) };
        for open in inner.iter().rev().filter(|it| is_blocked || needs_end_tag(&it.name)) {
            self.report(Level::Error, 76, format!("Opening and ending tag mismatch: {name} and {}", open.name));
        }
        (!is_blocked).then(|| self.open.pop());
    }

    fn text(&mut self, mut text: &[u8]) {
        if matches!(&*self.current().name, "" | "html" | "head") {
            let (blank, rest) = text.split_at(text.len() - text.trim_ascii_start().len());
            (!self.open.is_empty()).then(|| self.add_text(blank));
            if rest.is_empty() {
                return;
            }
            text = rest;
            self.make_room("p");
        }
        self.add_text(text);
    }

    fn add_text(&mut self, text: &[u8]) {
        let kind = if matches!(&*self.current().name, "script" | "style") { Kind::CData } else { Kind::Text };
        let last = self.current().last();
        let is_indentation = || {
            last.as_ref().is_none_or(|it| super::elements::is_block(&it.name))
                && matches!(
                    &*self.current().name,
                    "html" | "head" | "body" | "ul" | "ol" | "table" | "tr" | "tbody" | "thead" | "select"
                )
        };
        match &last {
            Some(last) if last.kind == kind => last.append_data(text),
            _ if text.is_empty() || (self.options.has(Options::NO_BLANKS) && is_blank(text) && is_indentation()) => {}
            _ => self.add(&Node::unnamed(kind, text)),
        }
    }

    fn run(&mut self) {
        let (mut pending, text) = (Pending::default(), self.text);
        let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
            Some((pending.token(event, text.get(span.end..).unwrap_or_default())?, span.end))
        });
        let mut tokens = Tokenizer::new_with_emitter(self.text, emitter);
        while let Some(Ok((token, end))) = tokens.next() {
            let start = self.position.0;
            self.advance(end);
            match token {
                Token::Start(..) if self.open.len() >= self.options.deepest() => {
                    let message =
                        format!("Excessive depth in document: {}, use XML_PARSE_HUGE option", self.open.len());
                    return self.report(Level::Fatal, 114, message);
                }
                Token::Start(element, closes_itself) => {
                    match &*element.name {
                        _ if closes_itself => {}
                        "title" | "textarea" => tokens.set_state(State::RcData),
                        "script" => tokens.set_state(State::ScriptData),
                        "plaintext" => tokens.set_state(State::PlainText),
                        name if is_raw(name) => tokens.set_state(State::RawText),
                        _ => {}
                    }
                    self.start(element, closes_itself);
                }
                Token::End(name) => self.end(&name),
                Token::Text(text) => self.text(&text),
                Token::Other(node) if node.kind != Kind::Doctype => self.add(&node),
                Token::Other(doctype) if self.document.children().all(|it| it.kind == Kind::Comment) => {
                    self.add(&as_spelled(&doctype, &text[start..self.position.0]))
                }
                Token::Other(_) => self.report(Level::Error, 800, "Misplaced DOCTYPE declaration".into()),
            }
        }
    }
}

/// A doctype whose name has the case that it has in its source, which the tokenizer does not keep.
fn as_spelled(doctype: &Node, source: &[u8]) -> Node {
    let words = lossy(source);
    let name =
        words.split(|it: char| it.is_ascii_whitespace() || it == '>').find(|it| it.eq_ignore_ascii_case(&doctype.name));
    doctype.declaration().cloned().unwrap_or_default().into_node(
        Kind::Doctype,
        name.unwrap_or(&doctype.name),
        Vec::new(),
    )
}

/// The name after `charset=`, in a `meta` tag's text or in one of its values.
pub(super) fn charset_in(text: &str) -> Option<String> {
    let rest = text[text.to_ascii_lowercase().find("charset")? + 7..].trim_start().strip_prefix('=')?;
    let name = rest.trim_start_matches([' ', '"', '\'']).split([' ', '"', '\'', ';', '/', '>']).next()?;
    Charset::named(name).map(|_| name.into())
}

/// The encoding that a page declares before its first byte beyond ASCII, or else the web's default.
fn encoding_of(source: &[u8]) -> Option<String> {
    let start = lossy(&source[..source.iter().position(|byte| !byte.is_ascii()).unwrap_or(source.len())]);
    let mut tags = start.split('<').filter(|tag| tag.get(..4).is_some_and(|name| name.eq_ignore_ascii_case("meta")));
    let is_wide = |name: &String| name.to_ascii_lowercase().starts_with("utf-16");
    match tags.find_map(|tag| charset_in(tag.split('>').next()?)) {
        _ if start.starts_with("<?xm") => Some("UTF-8".into()),
        Some(name) => Some(if is_wide(&name) { "UTF-8".into() } else { name }),
        None => (start.len() < source.len()).then(|| "windows-1252".into()),
    }
}

pub fn parse(host: &mut dyn Host, source: &[u8], url: Option<String>, options: Options) -> Node {
    let (detected, mut text) = (Charset::detect(source), Vec::new());
    let encoding = detected
        .map_or_else(|| encoding_of(source), |it| Some(if it.0 == Charset::Utf8 { "UTF-8" } else { "UTF-16" }.into()));
    let (charset, mark) =
        detected.unwrap_or((encoding.as_deref().and_then(Charset::named).unwrap_or(Charset::Utf8), 0));
    charset.decoder().decode(&source[mark..], &mut text);
    let text = lossy(&text);
    let document = Node::new_document(Document {
        is_html: true,
        standalone: Some(true),
        encoding,
        url: url.clone(),
        ..Document::default()
    });
    let mut builder = Builder {
        host,
        text: text.as_bytes(),
        options,
        url,
        document: document.clone(),
        open: Vec::new(),
        position: (0, 1, 0),
        has_had_head: false,
        has_had_body: false,
        ignored: 0,
        problems: 0,
    };
    source.is_empty().then(|| builder.report(Level::Error, 4, "Document is empty".into()));
    builder.run();
    if document.doctype().is_none() && !options.has(NO_DEFAULT_DOCTYPE) {
        let (public, system) = ("-//W3C//DTD HTML 4.0 Transitional//EN", "http://www.w3.org/TR/REC-html40/loose.dtd");
        document
            .insert(&Node::new_doctype("html", Some(public.into()), Some(system.into())), document.first().as_ref());
    }
    document
}
