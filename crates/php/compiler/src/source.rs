//! The text that the parser sees: valid UTF-8, with a placeholder of the same length for each box.

use crate::{LANGUAGE, Result};
use creole_bytecode::{Boxes, Diagnostic, Embedded, Span};
use php_rs_parser::bumpalo::Bump;
use php_rs_parser::diagnostics::{ParseError, Phase};

const OPENING: &str = "<?php ";
/// A statement that is also a class member, so that it can stand wherever a statement box does.
const STATEMENT: &[u8] = b"static$_;";
/// A byte that is not UTF-8 is parsed as this private-use character plus the byte.
const STRAY_BYTES: u32 = 0x10_FF00;

pub struct Text {
    text: String,
    /// What to add to an offset in the text to get one in the file.
    base: i64,
    /// Where each character that stands for a stray byte ends.
    strays: Vec<u32>,
    boxes: Vec<Embedded>,
}

impl Text {
    /// Prepares a whole file, or the code inside a span of it.
    pub fn new(source: &[u8], inside: Option<Span>, boxes: &dyn Boxes) -> Result<Self> {
        let range = inside.map_or(0..source.len(), Span::range);
        let (mut masked, boxes) = (source[range.clone()].to_vec(), boxes.find(LANGUAGE, source, inside)?);
        for embedded in &boxes {
            let part =
                &mut masked[embedded.span.start as usize - range.start..embedded.span.end as usize - range.start];
            let placeholder = if embedded.is_expression {
                b"(0)"
            } else if part.len() < STATEMENT.len() {
                b" ; "
            } else {
                STATEMENT
            };
            part.fill(b' ');
            part[..placeholder.len()].copy_from_slice(placeholder);
        }
        let (mut text, mut strays) = (String::from(if inside.is_some() { OPENING } else { "" }), Vec::new());
        let base = range.start as i64 - text.len() as i64;
        for chunk in masked.utf8_chunks() {
            text.push_str(chunk.valid());
            for &byte in chunk.invalid() {
                text.extend(char::from_u32(STRAY_BYTES + u32::from(byte)));
                strays.push(text.len() as u32);
            }
        }
        Ok(Self { text, base, strays, boxes })
    }

    /// Ends the last statement, as a closing marker would.
    pub fn terminated(mut self) -> Self {
        self.text.push_str("\n;");
        self
    }

    /// Blanks `public` before the functions at the start of a box's lines, where the host's class has no use for it.
    pub fn without_modifiers(mut self) -> Self {
        const WORDS: &str = "public function ";
        let indent_of = |text: &str, at: usize| text[..at].rsplit('\n').next().map_or(0, str::len);
        let first =
            self.text.find(WORDS).filter(|&at| !self.text[..at].contains("class ")).map(|at| indent_of(&self.text, at));
        let starts: Vec<_> = self
            .text
            .match_indices(WORDS)
            .map(|(at, _)| at)
            .filter(|&at| Some(indent_of(&self.text, at)) == first)
            .collect();
        starts.into_iter().for_each(|at| self.text.replace_range(at..at + "public".len(), "      "));
        self
    }

    pub fn span(&self, span: php_ast::Span) -> Span {
        let offset = |at: u32| {
            (i64::from(at) + self.base - 3 * self.strays.partition_point(|&end| end <= at) as i64).max(0) as u32
        };
        Span { start: offset(span.start), end: offset(span.end) }
    }

    /// The bytes that a piece of parsed text stands for.
    pub fn bytes(&self, parsed: &[u8]) -> Vec<u8> {
        if self.strays.is_empty() {
            return parsed.to_vec();
        }
        let restore = |character: char| match u32::from(character).checked_sub(STRAY_BYTES) {
            Some(byte) => vec![byte as u8],
            None => character.to_string().into_bytes(),
        };
        parsed
            .utf8_chunks()
            .flat_map(|chunk| chunk.valid().chars().flat_map(restore).chain(chunk.invalid().iter().copied()))
            .collect()
    }

    /// The box whose placeholder a node starts in.
    pub fn box_at(&self, span: php_ast::Span) -> Option<Embedded> {
        let start = self.span(span).start;
        let candidate = self.boxes.get(self.boxes.partition_point(|embedded| embedded.span.end <= start))?;
        Some(*candidate).filter(|embedded| embedded.span.start <= start)
    }

    fn diagnostic(&self, error: &ParseError) -> Diagnostic {
        match error.phase() {
            Phase::Parse => Diagnostic::syntax(format!("syntax error, {error}"), self.span(error.span())),
            Phase::Compile => Diagnostic::meaning(error.to_string(), self.span(error.span())),
        }
    }

    pub fn parse<'a>(&'a self, arena: &'a Bump) -> Result<php_ast::Program<'a, 'a>> {
        let options =
            php_rs_parser::ParseOptions::default().version(php_rs_parser::PhpVersion::Php85).source_map(false);
        let parsed = php_rs_parser::parse_arena_with(arena, &self.text, &options);
        let is_real = |error: &&ParseError| error.leaves_ast_incomplete() || self.box_at(error.span()).is_none();
        parsed.errors.iter().find(is_real).map_or(Ok(parsed.program), |error| Err(self.diagnostic(error)))
    }
}
