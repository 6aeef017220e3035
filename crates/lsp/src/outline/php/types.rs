//! The types that PHP code declares, and those that its doc comments give.

use super::Walk;
use crate::outline::{Role, Space, Term};
use crate::text::is_word;
use creole_bytecode::Span;
use php_ast::{TypeHint, TypeHintKind};

const PLAIN_TYPES: [&str; 9] = ["int", "integer", "float", "string", "bool", "boolean", "true", "false", "array"];
/// The words of a type that say nothing of its members.
const VAGUE_TYPES: [&str; 8] = ["null", "void", "never", "mixed", "object", "iterable", "resource", "list"];

impl Walk<'_, '_> {
    pub fn class_named(&mut self, name: Span) -> Option<Term> {
        let own = || self.builder.outline.class_around(self.builder.scope);
        match self.builder.text(name) {
            word if word.eq_ignore_ascii_case("self") || word.eq_ignore_ascii_case("static") => own().map(Term::Class),
            word if word.eq_ignore_ascii_case("parent") => own().map(Term::Parent),
            _ => self.builder.mention(name, Role::Php(Space::Class)),
        }
    }

    /// A value of the type that one word names.
    pub fn instance_of(&mut self, name: Span) -> Option<Term> {
        match self.builder.text(name) {
            "static" | "$this" => Some(Term::Receiver),
            "callable" => Some(Term::Callable),
            word if PLAIN_TYPES.contains(&word) => Some(Term::Plain),
            word if VAGUE_TYPES.contains(&word) || !word.chars().all(|it| is_word(it) || it == '\\') => None,
            _ => {
                let class = self.class_named(name);
                self.builder.wrap(Term::Called, class)
            }
        }
    }

    /// What a value of a declared type may be.
    pub fn hinted(&mut self, hint: Option<&TypeHint<'_, '_>>) -> Vec<Term> {
        match hint.map(|hint| (&hint.kind, hint.span)) {
            Some((TypeHintKind::Nullable(inner), _)) => self.hinted(Some(inner)),
            Some((TypeHintKind::Union(parts) | TypeHintKind::Intersection(parts), _)) => {
                parts.iter().flat_map(|part| self.hinted(Some(part))).collect()
            }
            Some((_, span)) => self.instance_of(self.span(span)).into_iter().collect(),
            None => Vec::new(),
        }
    }

    /// Where a part of the source lies in it.
    fn place_of(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.builder.source.as_ptr().addr();
        Span::new(start, start + part.len())
    }

    /// What a value of a type such as `?A`, `A[]`, `list<A>` or `A<B>` may be.
    fn documented(&mut self, written: &str) -> Option<Term> {
        let written = written.trim_start_matches('?');
        let element = match written.strip_suffix('>').and_then(|generic| generic.split_once('<')) {
            Some(("array" | "list" | "iterable", arguments)) => arguments.rsplit(',').next().map(str::trim),
            Some((class, _)) => return self.instance_of(self.place_of(class)),
            None => written.strip_suffix("[]"),
        };
        let value = self.instance_of(self.place_of(element.unwrap_or(written)));
        if element.is_some() { self.builder.wrap(Term::Many, value) } else { value }
    }

    /// Notes the types that a doc comment gives to variables, and returns the one that it gives to what it describes.
    pub fn read_doc(&mut self, doc: Span) -> Vec<Term> {
        let mut own = Vec::new();
        for tagged in self.builder.text(doc).split('@').skip(1) {
            let Some((tag @ ("param" | "var" | "global" | "return"), rest)) = tagged.split_once([' ', '\t']) else {
                continue;
            };
            let (rest, mut depth) = (rest.trim_start(), 0);
            let ends_type = |character: char| {
                depth += i32::from(character == '<') - i32::from(character == '>');
                character == '\n' || (depth <= 0 && character.is_whitespace())
            };
            let (types, rest) = rest.split_once(ends_type).unwrap_or((rest, ""));
            let values: Vec<_> = types.split('|').filter_map(|written| self.documented(written)).collect();
            match rest.trim_start().strip_prefix('$').and_then(|rest| rest.split(|it| !is_word(it)).next()) {
                Some(variable) if tag != "return" => {
                    own.extend(values.iter().filter(|_| tag == "var"));
                    self.builder.current().hints.insert(variable.into(), values);
                }
                _ if matches!(tag, "var" | "return") => own.extend(values),
                _ => {}
            }
        }
        own
    }
}
