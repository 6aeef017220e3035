//! The text that the parser sees: valid UTF-8, with a placeholder of the same length for each box.

use crate::{LANGUAGE, Result};
use creole_bytecode::{Boxes, Diagnostic, Embedded, Span};
use php_lexer::TokenKind;
use php_rs_parser::bumpalo::Bump;
use php_rs_parser::diagnostics::{ForbiddenRule, ParseError, Phase};

const OPENING: &str = "<?php ";
/// A statement that is also a class member, so that it can stand wherever a statement box does.
const STATEMENT: &[u8] = "static$\u{80};".as_bytes();
/// The variable in that statement.
pub const PLACEHOLDER: &str = "\u{80}";
const WIDENING: &str = "php ";
/// The parser refuses deeper nesting.
const MAX_DEPTH: usize = 512;
/// A byte that is not UTF-8 is parsed as this private-use character plus the byte. The runtime restores names.
const STRAY_BYTES: u32 = 0x10_FF00;

pub struct Text {
    pub text: String,
    /// What to add to an offset in the text to get one in the file.
    base: i64,
    /// Where each character that stands for a stray byte ends.
    strays: Vec<u32>,
    /// Where each short open tag ends, once it is spelled in full.
    widened: Vec<u32>,
    boxes: Vec<Embedded>,
    /// Where the functions of a box start that were declared `static`.
    static_functions: Vec<u32>,
    /// Whether the text has boxes, is in one, or reaches Python by name.
    pub is_mixed: bool,
    is_box: bool,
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
        let shebang = if inside.is_none() && masked.starts_with(b"#!") {
            masked.split_inclusive(|&byte| byte == b'\n').next()
        } else {
            None
        };
        let skipped = shebang.map_or(0, <[u8]>::len);
        let (mut text, mut strays) = (String::from(if inside.is_some() { OPENING } else { "" }), Vec::new());
        let base = (range.start + skipped) as i64 - text.len() as i64;
        for chunk in masked[skipped..].utf8_chunks() {
            text.push_str(chunk.valid());
            for &byte in chunk.invalid() {
                text.extend(char::from_u32(STRAY_BYTES + u32::from(byte)));
                strays.push(text.len() as u32);
            }
        }
        let is_mixed = !boxes.is_empty() || text.contains("Python\\") || text.contains("import_py_mod");
        let (widened, static_functions) = Default::default();
        Ok(Self { text, base, strays, widened, boxes, static_functions, is_mixed, is_box: false }.flattened())
    }

    /// Spells each short open tag in full, since the parser knows none.
    pub fn with_short_tags(mut self) -> Self {
        let ends = crate::short_tags::find(&self.text);
        for stray in &mut self.strays {
            *stray += (WIDENING.len() * ends.partition_point(|&end| end < *stray as usize)) as u32;
        }
        let (mut text, mut done) = (String::new(), 0);
        for end in ends {
            text.extend([&self.text[done..end], WIDENING]);
            self.widened.push(text.len() as u32);
            done = end;
        }
        self.text.replace_range(..done, &text);
        self
    }

    /// Spells `else if` as `elseif` where there are so many that they might nest too deeply.
    fn flattened(mut self) -> Self {
        if self.text.matches("else").count() > MAX_DEPTH / 4 {
            for pair in crate::syntax::tokens(&self.text).windows(2) {
                let range = pair[0].span.start as usize..pair[1].span.end as usize;
                if (pair[0].kind, pair[1].kind) == (TokenKind::Else, TokenKind::If)
                    && self.text[range.clone()].is_ascii()
                {
                    let gap = self.text[pair[0].span.end as usize..pair[1].span.start as usize].to_owned();
                    self.text.replace_range(range, &format!("elseif{gap}"));
                }
            }
        }
        self
    }

    /// Makes the code of a box a whole program. Its outermost functions may be methods of a class of the host, so
    /// their modifiers are taken out.
    pub fn of_box(mut self) -> Self {
        use TokenKind::{Function, Identifier, LeftBrace, Private, Protected, Public, RightBrace, Static};
        self.text.push_str("\n;");
        (self.is_mixed, self.is_box) = (true, true);
        let (tokens, mut depth) = (crate::syntax::tokens(&self.text), 0);
        for (index, token) in tokens.iter().enumerate() {
            depth += i32::from(token.kind == LeftBrace) - i32::from(token.kind == RightBrace);
            if depth == 0 && token.kind == Function && tokens.get(index + 1).is_some_and(|it| it.kind == Identifier) {
                for modifier in tokens[..index]
                    .iter()
                    .rev()
                    .take_while(|it| matches!(it.kind, Public | Protected | Private | Static))
                {
                    let range = modifier.span.start as usize..modifier.span.end as usize;
                    self.text.replace_range(range.clone(), &" ".repeat(range.len()));
                    self.static_functions.extend((modifier.kind == Static).then_some(token.span.start));
                }
            }
        }
        self
    }

    pub fn is_static(&self, function: php_ast::Span) -> bool {
        self.static_functions.contains(&function.start)
    }

    pub fn slice(&self, span: php_ast::Span) -> &str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// Whether an interpolation is written `${…}`.
    pub fn opens_with_dollar_brace(&self, span: php_ast::Span) -> bool {
        let (before, rest) = self.text.split_at_checked(span.start as usize).unwrap_or_default();
        let is_escaped = |text: &str| (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
        before.strip_suffix("${").is_some_and(|earlier| !is_escaped(earlier))
            || (rest.starts_with("${") && !before.ends_with('{'))
    }

    pub fn span(&self, span: php_ast::Span) -> Span {
        let offset = |at: u32| {
            let before = |ends: &[u32]| ends.partition_point(|&end| end <= at);
            let added = 3 * before(&self.strays) + WIDENING.len() * before(&self.widened);
            (i64::from(at) + self.base - added as i64).max(0) as u32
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

    /// Whether a name has bytes that are not UTF-8. No site can hold it, so it is looked up as a computed name is.
    pub fn has_strays(&self, name: &str) -> bool {
        !self.strays.is_empty() && name.chars().any(|character| u32::from(character) >= STRAY_BYTES)
    }

    pub fn has_boxes(&self) -> bool {
        !self.boxes.is_empty()
    }

    /// The box whose placeholder a node starts in.
    pub fn box_at(&self, span: php_ast::Span) -> Option<Embedded> {
        let start = self.span(span).start;
        let candidate = self.boxes.get(self.boxes.partition_point(|embedded| embedded.span.end <= start))?;
        Some(*candidate).filter(|embedded| embedded.span.start <= start)
    }

    /// The box that a member of a class is. Attributes may stand before it.
    pub fn member_box(&self, member: php_ast::Span) -> Option<Embedded> {
        let end = php_ast::Span::new(member.end.checked_sub(1)?, member.end);
        self.box_at(end).filter(|embedded| !embedded.is_expression)
    }

    pub fn boxes_within(&self, span: Span) -> &[Embedded] {
        let later = &self.boxes[self.boxes.partition_point(|embedded| embedded.span.start < span.start)..];
        &later[..later.partition_point(|embedded| embedded.span.start < span.end)]
    }

    fn diagnostic(&self, error: &ParseError) -> Diagnostic {
        let (stage, message, span) = crate::syntax::worded(&self.text, error);
        let leaving = [
            ("'break' not in", "'break'"),
            ("'continue' not in", "'continue'"),
            ("The \"yield\" expression can only", "'yield'"),
        ];
        let leaving = leaving.into_iter().find(|(start, _)| self.is_box && message.starts_with(start));
        Diagnostic {
            stage,
            message: leaving.map_or(message, |(_, keyword)| creole_bytecode::cannot_leave_box(keyword)),
            span: self.span(span),
        }
    }

    pub fn parse<'a>(&'a self, arena: &'a Bump) -> Result<php_ast::Program<'a, 'a>> {
        let options =
            php_rs_parser::ParseOptions::default().version(php_rs_parser::PhpVersion::Php85).source_map(false);
        let parsed = php_rs_parser::parse_arena_with(arena, &self.text, &options);
        // These rules are also broken by mistakes that have more exact ones.
        let is_consequence = |error: &ParseError| {
            matches!(error.forbidden_rule(), Some(ForbiddenRule::MissingHookBody | ForbiddenRule::CodeOutsideNamespace))
        };
        // A box may stand in a class of its host.
        let is_about_scope =
            |error: &ParseError| self.is_box && error.forbidden_rule() == Some(ForbiddenRule::ClassKeywordOutsideClass);
        let is_real = |error: &&ParseError| {
            error.leaves_ast_incomplete() || (self.box_at(error.span()).is_none() && !is_about_scope(error))
        };
        let first = parsed
            .errors
            .iter()
            .filter(is_real)
            .min_by_key(|error| (error.phase() == Phase::Compile, is_consequence(error)));
        first.map_or(Ok(parsed.program), |error| Err(self.diagnostic(error)))
    }
}
