//! The doctype and its subsets.

use super::{Event, Options, Parser};
use crate::content::push_character;
use crate::declarations::{AttributeRule, Declaration, Model};
use crate::validation::particles::{Particle, Term};
use crate::writer::{identifiers, quoted};
use crate::{Host, Kind, Node, lossy, uri};
use std::rc::Rc;

const TYPES: [&str; 9] = ["CDATA", "IDREFS", "IDREF", "ID", "ENTITY", "ENTITIES", "NMTOKENS", "NMTOKEN", "NOTATION"];
const DEEPEST_MODEL: usize = 128;
/// Every start tag is checked against each of its element's declarations.
const MOST_ATTRIBUTES: usize = 1000;

/// The number and the words of what is wrong with a declaration.
type Parsed<T> = Result<T, (u32, &'static str)>;

struct Subset<'a> {
    parser: &'a mut Parser,
    host: &'a mut dyn Host,
    doctype: Node,
    /// The inputs that were suspended when it began.
    depth: usize,
}

impl Parser {
    pub(super) fn external_subset(&mut self, host: &mut dyn Host, doctype: Node) -> bool {
        if !self.enter_entity(host, &doctype) {
            return false;
        }
        doctype.move_to(Some(&self.document));
        self.document.with_document(|it| it.external_subset = Some(doctype.clone()));
        match (Subset { parser: self, host, doctype, depth: 1 }).declarations() {
            Err((code, message)) => self.halt(host, code, message),
            Ok(()) if self.input.peek().is_some() => self.halt(host, 60, "Content error in the external subset"),
            Ok(()) => self.leave_entity(),
        }
        true
    }

    pub(super) fn doctype(&mut self, host: &mut dyn Host) {
        self.input.skip("<!DOCTYPE".len());
        let placeholder = Node::new_doctype("", None, None);
        let mut subset = Subset { parser: self, host, doctype: placeholder, depth: 0 };
        match subset.whole_doctype() {
            Ok(doctype) => self.queue.push_back(Event::Doctype(doctype)),
            Err((code, message)) => self.halt(host, code, message),
        }
    }
}

impl Subset<'_> {
    fn whole_doctype(&mut self) -> Parsed<Node> {
        if !self.parser.input.spaces() {
            self.parser.fail(self.host, 65, "Space required after 'DOCTYPE'");
        }
        let name = self.name("xmlParseDocTypeDecl : no DOCTYPE name !")?;
        let declaration = self.external_identifiers(false)?;
        let (doctype, external) =
            (declaration.clone().into_node(Kind::Doctype, &name, Vec::new()), declaration.url.is_some());
        self.parser.has_unseen_declarations = external;
        self.parser.document.append(&doctype);
        self.doctype = doctype.clone();
        if self.eat("[") {
            self.declarations()?;
            self.expect("]", 61, "DOCTYPE improperly terminated")?;
        }
        self.expect(">", 61, "DOCTYPE improperly terminated")?;
        if external && self.parser.may_load(Options::LOAD_DTD | Options::DEFAULT_ATTRIBUTES | Options::VALIDATE) {
            self.parser.external_subset(self.host, declaration.into_node(Kind::Doctype, &name, Vec::new()));
        }
        Ok(doctype)
    }

    fn is_at_parameter(&self) -> bool {
        matches!(self.parser.input.rest(), [b'%', next, ..] if !next.is_ascii_whitespace())
    }

    fn enter_parameter(&mut self) -> Parsed<()> {
        self.parser.input.skip(1);
        let name = self.parser.name(self.host).ok_or((24, "PEReference: no name"))?;
        self.parser.input.eat(";").then_some(()).ok_or((25, "PEReference: expecting ';'"))?;
        self.parser.has_unseen_declarations = true;
        let wanted = Options::SUBSTITUTE | Options::LOAD_DTD | Options::DEFAULT_ATTRIBUTES | Options::VALIDATE;
        match self.parser.document.entity_named(&name, true) {
            Some(it) if it.declaration().is_some_and(|it| it.url.is_some()) && !self.parser.may_load(wanted) => {}
            Some(entity) => drop(self.parser.enter_entity(self.host, &entity)),
            None => self.parser.undeclared(self.host, &name),
        }
        if self.parser.is_done() { Err((114, "")) } else { Ok(()) }
    }

    /// Skips spaces and the ends of entities. Outside the internal subset, it also enters parameter entities.
    fn spaces(&mut self) -> Parsed<()> {
        loop {
            self.parser.input.spaces();
            if self.parser.input.peek().is_none() && self.parser.suspended.len() > self.depth {
                self.parser.leave_entity();
            } else if self.is_at_parameter() && !self.parser.suspended.is_empty() {
                self.enter_parameter()?;
            } else {
                return Ok(());
            }
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        self.spaces().is_ok() && self.parser.input.eat(text)
    }

    fn expect(&mut self, text: &str, code: u32, message: &'static str) -> Parsed<()> {
        self.eat(text).then_some(()).ok_or((code, message))
    }

    fn name(&mut self, message: &'static str) -> Parsed<Rc<str>> {
        self.spaces()?;
        self.parser.name(self.host).ok_or((68, message))
    }

    fn literal(&mut self) -> Option<String> {
        self.spaces().ok()?;
        let end = if self.parser.input.quote()? == b'"' { "\"" } else { "'" };
        self.parser.text_until(self.host, end).map(|text| lossy(&text).into())
    }

    fn external_identifiers(&mut self, is_notation: bool) -> Parsed<Declaration> {
        const MISSING: (u32, &str) = (43, "SystemLiteral \" or ' expected");
        let public = self.eat("PUBLIC").then(|| self.literal().ok_or(MISSING)).transpose()?;
        let has_system = public.is_some() || self.eat("SYSTEM");
        let system = has_system.then(|| self.literal()).flatten();
        if has_system && system.is_none() && !(is_notation && public.is_some()) {
            return Err(MISSING);
        }
        let base =
            self.parser.suspended.iter().chain([&self.parser.input]).filter_map(|it| it.url.as_deref()).next_back();
        let url = system.as_ref().map(|system| uri::resolve(base, system));
        Ok(Declaration { public, system, url, ..Declaration::default() })
    }

    fn add(&mut self, kind: Kind, name: &str, declaration: Declaration, content: Vec<u8>) {
        self.doctype.add_declaration(&declaration.into_node(kind, name, content));
    }

    fn declarations(&mut self) -> Parsed<()> {
        let mut sections = 0;
        while !self.parser.is_done() {
            self.spaces()?;
            let is_external = !self.parser.suspended.is_empty();
            if let Some(event) = self.parser.comment_or_instruction(self.host) {
                match event {
                    Some(Event::Comment(text)) => self.doctype.append(&Node::unnamed(Kind::Comment, text)),
                    Some(Event::Instruction(name, data)) => {
                        self.doctype.append(&Node::new(Kind::Instruction, name, data))
                    }
                    _ => {}
                }
            } else if self.parser.input.sees("%") {
                self.enter_parameter()?;
            } else if self.eat("<!ENTITY") {
                self.entity()?;
            } else if self.eat("<!ELEMENT") {
                self.element()?;
            } else if self.eat("<!ATTLIST") {
                self.attribute_list()?;
            } else if self.eat("<!NOTATION") {
                self.notation()?;
            } else if is_external && self.eat("<![") {
                sections += usize::from(self.conditional_section()?);
            } else if sections > 0 && self.eat("]]>") {
                sections -= 1;
            } else if matches!(self.parser.input.peek(), None | Some(b']')) && self.parser.suspended.len() == self.depth
            {
                break;
            } else if self.depth > 0 {
                return Err((60, "Content error in the external subset"));
            } else {
                return Err((118, "Content error in the internal subset"));
            }
        }
        Ok(())
    }

    /// Says whether its declarations count, and skips it if they do not.
    fn conditional_section(&mut self) -> Parsed<bool> {
        let is_included = self.eat("INCLUDE");
        if !is_included {
            self.expect("IGNORE", 95, "conditional section INCLUDE or IGNORE keyword expected")?;
        }
        self.expect("[", 83, "XML conditional section '[' expected")?;
        let (input, mut open) = (&mut self.parser.input, usize::from(!is_included));
        while open > 0 {
            input.peek().ok_or((59, "XML conditional section not closed"))?;
            if input.eat("<![") {
                open += 1;
            } else if input.eat("]]>") {
                open -= 1;
            } else {
                input.skip(1);
            }
        }
        Ok(is_included)
    }

    fn notation(&mut self) -> Parsed<()> {
        let name = self.name("NOTATION: Name expected here")?;
        let declaration = self.external_identifiers(true)?;
        self.expect(">", 49, "'>' required to close NOTATION declaration")?;
        let written = format!("<!NOTATION {name}{} >\n", identifiers(&declaration)).into();
        self.add(Kind::Notation, &name, Declaration { written, ..declaration }, Vec::new());
        Ok(())
    }

    /// The replacement text of an entity, and its spelling.
    fn entity_value(&mut self, quote: u8) -> Parsed<(Vec<u8>, String)> {
        let rest = self.parser.input.rest();
        let spelling = lossy(&rest[..memchr::memchr(quote, rest).unwrap_or(0)]).into_owned();
        let (depth, mut value) = (self.parser.suspended.len(), Vec::new());
        loop {
            let is_own = self.parser.suspended.len() == depth;
            match self.parser.input.peek() {
                _ if value.len() > self.parser.options.longest_text() => return Err((114, "entity value too long")),
                Some(byte) if byte == quote && is_own => break,
                None if is_own => return Err((37, "EntityValue: \" or ' expected")),
                None => self.parser.leave_entity(),
                Some(b'%') if depth == 0 => return Err((88, "PEReferences forbidden in internal subset")),
                Some(b'%') => self.enter_parameter()?,
                _ if self.parser.input.eat("&#") => {
                    self.parser.character_reference(self.host).inspect(|&it| push_character(&mut value, it));
                }
                _ => self.parser.unusual_character(self.host, &mut value, "invalid character in entity value"),
            }
        }
        self.parser.input.skip(1);
        Ok((value, spelling))
    }

    fn entity(&mut self) -> Parsed<()> {
        let is_parameter = self.eat("%");
        let name = self.name("xmlParseEntityDecl: no name")?;
        self.spaces()?;
        let (mut declaration, mut value) = (Declaration::default(), Vec::new());
        let mut definition;
        if let Some(quote) = self.parser.input.quote() {
            (value, definition) = self.entity_value(quote)?;
            definition = format!(" {}", quoted(&definition));
        } else {
            declaration = self.external_identifiers(false)?;
            declaration.system.as_ref().ok_or((84, "Entity value required"))?;
            definition = identifiers(&declaration);
            if !is_parameter && self.eat("NDATA") {
                let notation = self.name("").map(|it| it.to_string()).unwrap_or_default();
                definition += &format!(" NDATA {notation}");
                declaration.notation = Some(notation);
            }
        }
        self.expect(">", 37, "xmlParseEntityDecl: entity not terminated")?;
        let written = format!("<!ENTITY {}{name}{definition}>\n", if is_parameter { "% " } else { "" }).into();
        self.add(Kind::Entity, &name, Declaration { is_parameter, written, ..declaration }, value);
        Ok(())
    }

    fn repeated(&mut self, term: Term<String>, spelling: &mut String) -> Particle<String> {
        let signs = [("?", 0, 1), ("*", 0, usize::MAX), ("+", 1, usize::MAX)];
        let (sign, least, most) = signs.into_iter().find(|it| self.parser.input.eat(it.0)).unwrap_or(("", 1, 1));
        *spelling += sign;
        Particle { term, least, most }
    }

    /// What follows an opening parenthesis.
    fn group(&mut self, spelling: &mut String, depth: usize) -> Parsed<Particle<String>> {
        if depth > DEEPEST_MODEL || !self.host.may_continue() {
            return Err((114, "xmlParseElementChildrenContentDecl : depth too deep"));
        }
        let (mut parts, mut separator) = (Vec::new(), None);
        spelling.push('(');
        loop {
            parts.push(if self.eat("(") {
                self.group(spelling, depth + 1)?
            } else {
                let name = self.name("ContentDecl : Name or '(' expected")?;
                *spelling += &name;
                self.repeated(Term::Leaf(name.to_string()), spelling)
            });
            let Some(next) = [",", "|"].into_iter().find(|&it| separator.is_none_or(|own| own == it) && self.eat(it))
            else {
                break;
            };
            *spelling += &format!(" {} ", separator.insert(next));
        }
        self.expect(")", 55, "ContentDecl : ',' '|' or ')' expected")?;
        spelling.push(')');
        Ok(self.repeated(if separator == Some("|") { Term::Choice(parts) } else { Term::Sequence(parts) }, spelling))
    }

    fn element(&mut self) -> Parsed<()> {
        let name = self.name("xmlParseElementDecl: no name for Element")?;
        let (model, spelling) = if self.eat("EMPTY") {
            (Model::Empty, "EMPTY".into())
        } else if self.eat("ANY") {
            (Model::Any, "ANY".into())
        } else if !self.eat("(") {
            return Err((54, "xmlParseElementDecl: 'EMPTY', 'ANY' or '(' expected"));
        } else if self.eat("#PCDATA") {
            let mut names = Vec::new();
            while self.eat("|") {
                names.push(self.name("xmlParseElementMixedContentDecl : Name expected")?.to_string());
            }
            self.expect(")", 52, "MixedContentDecl : '|' or ')*' expected")?;
            let sign = if self.parser.input.eat("*") { "*" } else { "" };
            let spelling = format!("(#PCDATA{}){sign}", names.iter().flat_map(|it| [" | ", it]).collect::<String>());
            (Model::Mixed(names), spelling)
        } else {
            let mut spelling = String::new();
            let particle = self.group(&mut spelling, 0)?;
            (Model::Children(Rc::new(particle), spelling.clone()), spelling)
        };
        self.expect(">", 73, "expected '>'")?;
        let written = format!("<!ELEMENT {name} {spelling}>\n").into();
        self.add(
            Kind::ElementRule,
            &name,
            Declaration { model: Some(model), written, ..Declaration::default() },
            Vec::new(),
        );
        Ok(())
    }

    fn choices(&mut self) -> Parsed<Vec<String>> {
        let mut choices = Vec::new();
        self.expect("(", 50, "'(' required to start ATTLIST enumeration")?;
        while choices.is_empty() || self.eat("|") {
            self.spaces()?;
            let length = Some(self.parser.input.name_length(false)).filter(|&length| length > 0);
            let length = length.ok_or((67, "NmToken expected in ATTLIST enumeration"))?;
            choices.push(lossy(&self.parser.input.rest()[..length]).into_owned());
            self.parser.input.skip(length);
        }
        self.expect(")", 51, "')' required to finish ATTLIST enumeration").map(|()| choices)
    }

    fn attribute_list(&mut self) -> Parsed<()> {
        let element = self.name("ATTLIST: no name for Element")?;
        self.parser.has_attribute_rules = true;
        while !self.eat(">") {
            if self.parser.document.attribute_rules(&element).len() >= MOST_ATTRIBUTES {
                return Err((114, "Resource limit exceeded: more than 1000 attributes are declared for an element"));
            }
            let name = self.name("ATTLIST: no name for Attribute")?;
            let kind = TYPES.into_iter().find(|it| self.eat(it)).unwrap_or_default();
            let choices = if matches!(kind, "" | "NOTATION") { self.choices()? } else { Vec::new() };
            let presence = ["#REQUIRED", "#IMPLIED", "#FIXED"].into_iter().find(|it| self.eat(it)).unwrap_or_default();
            self.spaces()?;
            let default = match presence {
                "" | "#FIXED" => Some(
                    self.parser.attribute_value(self.host).ok_or((39, "Attribute default value declaration error"))?.0,
                ),
                _ => None,
            };
            let listed = if choices.is_empty() { String::new() } else { format!("({})", choices.join(" | ")) };
            let value = default.as_ref().map(|it| quoted(&lossy(it))).unwrap_or_default();
            let words: Vec<_> =
                [&element, &name, kind, &listed, presence, &value].into_iter().filter(|it| !it.is_empty()).collect();
            let written = format!("<!ATTLIST {}>\n", words.join(" ")).into();
            let (is_required, is_fixed) = (presence == "#REQUIRED", presence == "#FIXED");
            let rule =
                Some(AttributeRule { element: element.to_string(), kind, choices, is_required, is_fixed, default });
            self.add(Kind::AttributeRule, &name, Declaration { rule, written, ..Declaration::default() }, Vec::new());
        }
        Ok(())
    }
}
