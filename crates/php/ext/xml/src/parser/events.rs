//! Giving a parser's events to the handlers.

use super::handlers::Kind;
use super::structure::Structure;
use super::{ENCODINGS, Handle};
use creole_heap::{Array, Str, Value};
use creole_php_libxml::{Wording, string, with_host};
use creole_php_markup::parser::{Event, Options, Parser, Tag};
use creole_php_markup::{Kind as NodeKind, Namespace, Node, lossy, writer};
use creole_php_runtime::{callable, convert};
use creole_php_support::FALSE;
use creole_vm::{Cx, Result};

const EXTERNAL_ENTITY_HANDLING: u32 = 21;

/// What lasts from one piece of the input to the next.
pub struct Session {
    parser: Parser,
    separator: String,
    /// The names of the open elements, as the handlers get them and as they are written.
    open: Vec<(String, String)>,
    /// The entities that the parser is inside. Their content has been given as text.
    entities: usize,
}

impl Session {
    pub fn new(parser: Parser, separator: String) -> Self {
        Self { parser, separator, open: Vec::new(), entities: 0 }
    }

    fn full_name(&self, name: &str, namespace: Option<&Namespace>) -> String {
        namespace.map_or_else(|| name.into(), |it| format!("{}{}{name}", it.uri, self.separator))
    }
}

struct Run<'a> {
    handle: &'a Handle,
    session: Session,
    structure: Option<&'a mut Structure>,
}

impl Run<'_> {
    fn text(&self, cx: &mut Cx, text: &[u8]) -> Result<Str> {
        match ENCODINGS[self.handle.target.get()].1 {
            char::MAX => string(cx, text),
            last => {
                string(cx, lossy(text).chars().map(|it| if it <= last { it as u8 } else { b'?' }).collect::<Vec<_>>())
            }
        }
    }

    fn name(&self, cx: &mut Cx, name: &str) -> Result<Str> {
        if self.handle.keeps_case.get() {
            self.text(cx, name.as_bytes())
        } else {
            self.text(cx, name.to_ascii_uppercase().as_bytes())
        }
    }

    fn tag_name(&self, cx: &mut Cx, name: &str) -> Result<Str> {
        self.name(cx, name).map(|name| name.slice(self.handle.skipped_start.get().min(name.len())..name.len()))
    }

    fn has(&self, cx: &Cx, kind: Kind) -> bool {
        let is_collected = self.structure.is_some() && matches!(kind, Kind::Start | Kind::End | Kind::Text);
        is_collected || self.handle.handlers.get(cx).callee(kind).is_some()
    }

    fn call(&self, cx: &mut Cx, kind: Kind, arguments: &[Value]) -> Result<Option<Value>> {
        let callee = self.handle.handlers.get(cx).callee(kind);
        callee.map(|callee| callable::call(cx, &callee, &[&[(&self.handle.0).into()], arguments].concat())).transpose()
    }

    /// Calls a handler with texts, and `false` for each that is missing.
    fn call_with(&self, cx: &mut Cx, kind: Kind, texts: &[Option<&str>]) -> Result<Option<Value>> {
        let arguments =
            texts.iter().map(|text| text.map_or(Ok(FALSE), |text| self.text(cx, text.as_bytes()).map(Value::from)));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        self.call(cx, kind, &arguments)
    }

    fn other(&self, cx: &mut Cx, text: &[u8]) -> Result<()> {
        self.call_with(cx, Kind::Default, &[Some(&lossy(text))]).map(drop)
    }

    fn start(&mut self, cx: &mut Cx, tag: Tag) -> Result<()> {
        let (line, column, byte) = self.handle.position.get();
        let ending = 1 + u32::from(tag.is_empty);
        self.handle.position.set((line, column.saturating_sub(ending), byte.saturating_sub(ending as usize)));
        for namespace in &tag.declared {
            self.call_with(
                cx,
                Kind::StartNamespace,
                &[Some(&*namespace.prefix).filter(|it| !it.is_empty()), Some(&namespace.uri)],
            )?;
        }
        let prefix = tag.namespace.as_ref().filter(|it| !it.prefix.is_empty()).map(|it| format!("{}:", it.prefix));
        let full = self.session.full_name(&tag.name, tag.namespace.as_ref());
        let name = self.tag_name(cx, &full)?;
        self.session.open.push((full, prefix.unwrap_or_default() + &tag.name));
        if !self.has(cx, Kind::Start) {
            let spelling = self.session.parser.spelling();
            return self.other(cx, &[&spelling[..spelling.len().saturating_sub(ending as usize)], b">"].concat());
        }
        let mut attributes = Array::new();
        for attribute in &tag.attributes {
            let name = self.name(cx, &self.session.full_name(&attribute.name, attribute.namespace.as_ref()))?;
            attributes.insert(&name, self.text(cx, &attribute.value)?);
        }
        self.call(cx, Kind::Start, &[(&name).into(), (&attributes).into()])?;
        self.structure.as_mut().map_or(Ok(()), |it| it.open(cx, name, attributes))
    }

    fn end(&mut self, cx: &mut Cx) -> Result<()> {
        let (full, written) = self.session.open.pop().unwrap_or_default();
        if !self.has(cx, Kind::End) {
            return self.other(cx, format!("</{written}>").as_bytes());
        }
        let name = self.tag_name(cx, &full)?;
        self.call(cx, Kind::End, &[name.into()])?;
        self.structure.iter_mut().for_each(|it| it.close());
        Ok(())
    }

    fn characters(&mut self, cx: &mut Cx, text: &[u8]) -> Result<()> {
        if !self.has(cx, Kind::Text) {
            return self.other(cx, text);
        }
        let text = self.text(cx, text)?;
        self.call(cx, Kind::Text, &[(&text).into()])?;
        self.structure.iter_mut().for_each(|it| it.text(text.clone(), self.handle.skips_blanks.get()));
        Ok(())
    }

    fn reference(&mut self, cx: &mut Cx, name: &str) -> Result<()> {
        let entity = self.session.parser.document.entity_named(&name.into(), false);
        if let Some(external) = entity.as_ref().and_then(Node::declaration).filter(|it| it.system.is_some()) {
            let texts = [Some(name), Some(""), external.system.as_deref(), external.public.as_deref()];
            let answer = self.call_with(cx, Kind::ExternalEntity, &texts)?;
            if answer.map(|it| convert::to_int(cx, &it)).transpose()? == Some(0) {
                self.handle.error.set(EXTERNAL_ENTITY_HANDLING);
            }
            return Ok(());
        }
        match entity.filter(|_| !self.has(cx, Kind::Default)).map(|it| it.data().clone()) {
            Some(text) => self.characters(cx, &text),
            None => self.other(cx, format!("&{name};").as_bytes()),
        }
    }

    fn declarations(&self, cx: &mut Cx, doctype: &Node) -> Result<()> {
        for node in doctype.children() {
            let Some(it) = node.declaration() else { continue };
            let texts = [Some(&*node.name), None, it.system.as_deref(), it.public.as_deref(), it.notation.as_deref()];
            if node.kind == NodeKind::Notation {
                self.call_with(cx, Kind::Notation, &texts[..4])?;
            } else if it.notation.is_some() {
                self.call_with(cx, Kind::UnparsedEntity, &texts)?;
            }
        }
        Ok(())
    }

    fn give(&mut self, cx: &mut Cx, event: Event) -> Result<()> {
        let is_inside = self.session.entities > 0;
        match &event {
            Event::StartEntity(_) => self.session.entities += 1,
            Event::EndEntity => self.session.entities -= 1,
            _ => {}
        }
        let is_predefined = matches!(self.session.parser.spelling(), [b'&', b'a'..=b'z', ..]);
        match event {
            _ if is_inside => Ok(()),
            Event::Start(tag) => self.start(cx, tag),
            Event::End => self.end(cx),
            Event::Text(_) if is_predefined && !self.has(cx, Kind::Text) => {
                self.other(cx, self.session.parser.spelling())
            }
            Event::Text(text) | Event::CData(text) => self.characters(cx, &text),
            Event::Comment(text) => self.other(cx, &[b"<!--", &text[..], b"-->"].concat()),
            Event::Instruction(target, data) if self.has(cx, Kind::Instruction) => self
                .call_with(cx, Kind::Instruction, &[Some(&target), Some(&*lossy(&data)).filter(|it| !it.is_empty())])
                .map(drop),
            Event::Instruction(target, data) => {
                self.other(cx, &writer::write(&Node::new(NodeKind::Instruction, target, data), Default::default()))
            }
            Event::Doctype(doctype) => self.declarations(cx, &doctype),
            Event::Reference(name) => self.reference(cx, &name),
            Event::StartEntity(entity) => self.reference(cx, &entity.name),
            Event::EndEntity => Ok(()),
        }
    }

    fn drive(&mut self, cx: &mut Cx) -> Result<()> {
        while self.handle.error.get() == 0 {
            let parser = &mut self.session.parser;
            let event = with_host(cx, Wording::Silent, Options::default(), |host| parser.next(host))?;
            self.handle.position.set(parser.position());
            self.handle.error.set(parser.failure.unwrap_or(0));
            let Some(event) = event.filter(|_| parser.failure.is_none()) else { break };
            cx.poll().and_then(|()| self.give(cx, event))?;
        }
        Ok(())
    }
}

/// Says whether the input is still well formed.
pub fn run(
    cx: &mut Cx,
    handle: &Handle,
    data: &[u8],
    is_last: bool,
    structure: Option<&mut Structure>,
) -> Result<bool> {
    let Some(mut session) = handle.session.take() else { return Ok(false) };
    session.parser.options = Options(if handle.is_huge.get() { Options::HUGE } else { 0 });
    session.parser.limits_depth = false;
    (handle.error.get() == 0 && !session.parser.is_done()).then(|| session.parser.feed(data, is_last));
    let mut run = Run { handle, session, structure };
    let outcome = run.drive(cx);
    handle.session.replace(Some(run.session));
    outcome.map(|()| handle.error.get() == 0)
}
