//! References, and the limits on what they expand to.

use super::{Event, Input, Options, Parser};
use crate::content::{DEEPEST_ENTITY, predefined_entity, push_character};
use crate::names::is_character;
use crate::{Host, Kind, Level, Node, Resource, lossy};
use std::rc::Rc;

/// Expansion is free up to this many bytes, and then limited to a multiple of the input.
const FREE_EXPANSION: usize = 1_000_000;
const AMPLIFICATION: usize = 5;
/// What any reference counts for, so that empty entities are not free.
const REFERENCE_COST: usize = 20;

pub(super) enum Reference {
    Character(char),
    Entity(Node),
    Undeclared(Rc<str>),
}

impl Parser {
    /// Counts bytes that the input does not spell out, and halts if they are too many.
    pub(super) fn charge(&mut self, host: &mut dyn Host, bytes: usize) -> bool {
        self.expanded = self.expanded.saturating_add(bytes).saturating_add(REFERENCE_COST);
        let consumed = self.suspended.first().unwrap_or(&self.input).consumed() + self.loaded;
        if self.expanded > FREE_EXPANSION && self.expanded / AMPLIFICATION > consumed {
            self.halt(host, 114, "Maximum entity amplification factor exceeded, see xmlCtxtSetMaxAmplification.");
        }
        !self.is_done()
    }

    pub(super) fn character_reference(&mut self, host: &mut dyn Host) -> Option<char> {
        let (radix, code, base) = if self.input.eat("x") { (16, 6, "hexadecimal") } else { (10, 7, "decimal") };
        let digits = lossy(self.input.take_while(|byte| char::from(byte).is_digit(radix))).into_owned();
        let mut number = u32::from_str_radix(&digits, radix).unwrap_or(if digits.is_empty() { 0 } else { 0x11_0000 });
        if !self.input.eat(";") {
            self.fail(host, code, format!("CharRef: invalid {base} value"));
            number = 0;
        }
        let character = char::from_u32(number).filter(|&it| is_character(it));
        if character.is_none() {
            self.fail(host, 9, format!("xmlParseCharRef: invalid xmlChar value {number}"));
        }
        character
    }

    /// Reads what starts with `&`.
    pub(super) fn read_reference(&mut self, host: &mut dyn Host) -> Option<Reference> {
        self.input.skip(1);
        if self.input.eat("#") {
            return self.character_reference(host).map(Reference::Character);
        }
        let Some(name) = self.name(host) else {
            self.fail(host, 68, "xmlParseEntityRef: no name");
            return None;
        };
        if !self.input.eat(";") {
            self.fail(host, 23, "EntityRef: expecting ';'");
            return None;
        } else if let Some(byte) = predefined_entity(&name) {
            return Some(Reference::Character(byte.into()));
        }
        match self.document.entity_named(&name, false) {
            Some(entity) if entity.declaration()?.notation.is_some() => {
                self.fail(host, 28, format!("Entity reference to unparsed entity {name}"));
                None
            }
            Some(entity) => Some(Reference::Entity(entity)),
            None => {
                self.undeclared(host, &name);
                Some(Reference::Undeclared(name))
            }
        }
    }

    pub(super) fn undeclared(&mut self, host: &mut dyn Host, name: &str) {
        let is_standalone = self.document.with_document(|it| it.standalone) == Some(Some(true));
        let (level, code) = match self.has_unseen_declarations && !is_standalone {
            true if self.options.has(Options::VALIDATE | Options::SUBSTITUTE | Options::LOAD_DTD) => (Level::Error, 27),
            true => (Level::Warning, 27),
            false => (Level::Fatal, 26),
        };
        self.report(host, level, code, format!("Entity '{name}' not defined"));
    }

    pub(super) fn reference(&mut self, host: &mut dyn Host) {
        let event = match self.read_reference(host) {
            Some(Reference::Character(character)) => {
                let mut text = Vec::new();
                push_character(&mut text, character);
                Some(Event::Text(text))
            }
            Some(Reference::Entity(entity)) => self.entity_in_content(host, entity),
            Some(Reference::Undeclared(name)) => Some(Event::Reference(name)),
            None => None,
        };
        self.queue.extend(event);
    }

    fn entity_in_content(&mut self, host: &mut dyn Host, entity: Node) -> Option<Event> {
        let (declaration, skipped) = (entity.declaration()?, Event::Reference(entity.name.clone()));
        match declaration.size.get() {
            _ if declaration.url.is_some() && !self.may_load(Options::SUBSTITUTE | Options::VALIDATE) => {
                (!self.options.has(Options::SUBSTITUTE)).then_some(skipped)
            }
            Some(size) if !self.options.has(Options::SUBSTITUTE) => self.charge(host, size).then_some(skipped),
            _ => self.enter_entity(host, &entity).then_some(Event::StartEntity(entity)),
        }
    }

    /// Whether the program has asked, with one of these options, for what is outside the document.
    pub(super) fn may_load(&self, options: i64) -> bool {
        self.options.has(options) && !self.options.has(Options::NO_EXTERNALS)
    }

    /// Makes an entity or an external subset the input. Says whether that was possible.
    pub(super) fn enter_entity(&mut self, host: &mut dyn Host, entity: &Node) -> bool {
        let Some(declaration) = entity.declaration() else { return false };
        if self.suspended.iter().chain([&self.input]).any(|input| input.entity.as_ref() == Some(entity)) {
            self.halt(host, 89, "Detected an entity reference loop");
        } else if self.suspended.len() >= if self.options.has(Options::HUGE) { DEEPEST_ENTITY } else { 20 } {
            self.halt(host, 114, "Maximum entity nesting depth exceeded");
        }
        let text = match &declaration.url {
            _ if self.is_done() => None,
            Some(url) => {
                let doctype = self.document.doctype().filter(|_| !self.is_fragment);
                host.load(Resource { public: declaration.public.as_deref(), url, doctype: doctype.as_ref() })
            }
            None => Some(entity.data().clone()),
        };
        let Some(text) = text else { return false };
        let (mut input, began) = (Input::new(declaration.url.clone()), (self.open.len(), self.expanded));
        if declaration.url.is_some() && declaration.size.get().is_none() {
            self.loaded += text.len();
        }
        if !self.charge(host, text.len()) {
            return false;
        }
        (input.entity, input.began) = (Some(entity.clone()), began);
        input.feed(&text, true);
        self.suspended.push(std::mem::replace(&mut self.input, input));
        declaration.url.is_some().then(|| self.declaration(host, false));
        true
    }

    pub(super) fn leave_entity(&mut self) {
        if let Some(outer) = self.suspended.pop() {
            let ended = std::mem::replace(&mut self.input, outer);
            ended
                .entity
                .as_ref()
                .and_then(Node::declaration)
                .inspect(|it| it.size.set(Some(self.expanded - ended.began.1)));
        }
    }

    /// Reads a quoted value. Gives it expanded, and with its references if those are to be kept.
    pub(super) fn attribute_value(&mut self, host: &mut dyn Host) -> Option<(Vec<u8>, Option<Vec<u8>>)> {
        let Some(quote) = self.input.quote() else {
            self.fail(host, 39, "AttValue: \" or ' expected");
            return None;
        };
        let (depth, mut value, mut kept) = (self.suspended.len(), Vec::new(), Vec::<(Node, usize, usize)>::new());
        while !self.is_done() {
            let is_plain = |byte| matches!(byte, b' '..0x80) && byte != quote && byte != b'&' && byte != b'<';
            value.extend_from_slice(self.input.take_while(is_plain));
            let is_own = self.suspended.len() == depth;
            match self.input.peek() {
                _ if value.len() > self.options.longest_text() => {
                    self.halt(host, 114, "Resource limit exceeded: AttValue length too long")
                }
                Some(byte) if byte == quote && is_own => {
                    self.input.skip(1);
                    let marked_up = (!kept.is_empty()).then(|| with_references(&value, &kept));
                    return Some((value, marked_up));
                }
                None if is_own => {
                    self.fail(host, 40, "AttValue: ' expected");
                    break;
                }
                None => {
                    // The entity has yet to be read as content, which its size would deny.
                    self.input.entity = None;
                    self.leave_entity();
                    kept.last_mut().into_iter().for_each(|last| last.2 = value.len());
                }
                Some(b'&') => match self.read_reference(host) {
                    Some(Reference::Character(character)) => push_character(&mut value, character),
                    Some(Reference::Entity(it)) if it.declaration()?.url.is_some() => {
                        self.fail(host, 29, format!("Attribute references external entity '{}'", it.name));
                    }
                    Some(Reference::Entity(entity)) => {
                        let is_kept =
                            self.enter_entity(host, &entity) && is_own && !self.options.has(Options::SUBSTITUTE);
                        kept.extend(is_kept.then_some((entity, value.len(), value.len())));
                    }
                    _ => {}
                },
                Some(b'\t' | b'\n' | b'\r') => {
                    value.extend((!self.input.sees("\r\n")).then_some(b' '));
                    self.input.skip(1);
                }
                Some(byte) => {
                    (byte == b'<').then(|| self.fail(host, 38, "Unescaped '<' not allowed in attributes values"));
                    self.unusual_character(host, &mut value, "invalid character in attribute value");
                }
            }
        }
        None
    }
}

/// A value with references in place of the ranges that they expanded to. Each entity learns its text.
fn with_references(value: &[u8], kept: &[(Node, usize, usize)]) -> Vec<u8> {
    let escaped = |text: &[u8]| text.split(|&byte| byte == b'&').collect::<Vec<_>>().join(&b"&amp;"[..]);
    let (mut marked_up, mut done) = (Vec::new(), 0);
    for (entity, start, end) in kept {
        marked_up.extend(escaped(&value[done..*start]).into_iter().chain(format!("&{};", entity.name).bytes()));
        entity.first().is_none().then(|| entity.append(&Node::unnamed(Kind::Text, &value[*start..*end])));
        done = *end;
    }
    marked_up.extend(escaped(&value[done..]));
    marked_up
}
