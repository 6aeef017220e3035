//! Parsing within stated limits, with CPython's words for the common errors.

use crate::{MAX_NESTING, Result, span};
use creole_bytecode::{Diagnostic, Span, Stage};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Mod, Pattern, PythonVersion, Stmt};
use ruff_python_parser::{
    InterpolatedStringErrorType, LexicalErrorType, Mode, ParseError, ParseErrorType, ParseOptions, Parsed,
};
use ruff_text_size::Ranged;

pub const MIXED_TABS: &str = "inconsistent use of tabs and spaces in indentation";
const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 100;
/// The parser's stack grows with the nesting. A longer source is measured first, so that it cannot take gigabytes.
const UNMEASURED_LENGTH: usize = 1 << 17;

pub fn too_deep(at: Span) -> Diagnostic {
    Diagnostic::meaning(format!("too many nested expressions or blocks (the limit is {MAX_NESTING})"), at)
}

fn measure(text: &str, mode: Mode) -> Result<()> {
    use TokenKind::*;
    let (mut lexer, mut brackets, mut prefixes) = (ruff_python_parser::lexer::lex(text, mode), 0_usize, 0);
    while brackets.max(prefixes) <= MAX_NESTING {
        match lexer.next_token() {
            EndOfFile => return Ok(()),
            Lpar | Lsqb | Lbrace => brackets += 1,
            Rpar | Rsqb | Rbrace => brackets = brackets.saturating_sub(1),
            Minus | Plus | Tilde | Not | Await | Star | DoubleStar | Lambda | Else | Yield => prefixes += 1,
            Newline | Comma | Semi => prefixes = 0,
            _ => {}
        }
    }
    Err(too_deep(Span::default()))
}

/// Finds the first node past the nesting limit, and looks no deeper.
#[derive(Default)]
struct Depth {
    depth: usize,
    excess: Option<Span>,
}

impl Depth {
    fn enter(&mut self, node: &impl Ranged, walk: impl FnOnce(&mut Self)) {
        if self.depth == MAX_NESTING {
            self.excess.get_or_insert(span(node));
        } else {
            self.depth += 1;
            walk(self);
            self.depth -= 1;
        }
    }
}

impl<'a> Visitor<'a> for Depth {
    fn visit_stmt(&mut self, node: &'a Stmt) {
        self.enter(node, |this| visitor::walk_stmt(this, node));
    }

    fn visit_expr(&mut self, node: &'a Expr) {
        self.enter(node, |this| visitor::walk_expr(this, node));
    }

    fn visit_pattern(&mut self, node: &'a Pattern) {
        self.enter(node, |this| visitor::walk_pattern(this, node));
    }
}

/// Parses whatever the errors, unless a limit is passed.
pub fn within_limits(text: &str, expression: bool) -> Result<Parsed<Mod>> {
    let mode = if expression { Mode::Expression } else { Mode::Module };
    if let Some(at) = text.find('\0') {
        return Err(Diagnostic::syntax("source code string cannot contain null bytes", Span::new(at, at)));
    } else if text.len() > UNMEASURED_LENGTH {
        measure(text, mode)?;
    }
    let parsed =
        ruff_python_parser::parse_unchecked(text, ParseOptions::from(mode).with_target_version(PythonVersion::PY314));
    let mut depth = Depth::default();
    match parsed.syntax() {
        Mod::Module(module) => depth.visit_body(&module.body),
        Mod::Expression(expression) => depth.visit_expr(&expression.body),
    }
    if let Some(at) = depth.excess {
        // Dropping the tree would recurse as deep as it is.
        std::mem::forget(parsed);
        return Err(too_deep(at));
    }
    Ok(parsed)
}

pub fn parse(text: &str, expression: bool) -> Result<Mod> {
    let parsed = within_limits(text, expression)?;
    let first_error = parsed.errors().first().map(|error| span(&error.location).start);
    if let Some(error) =
        first_error.and_then(|offset| crate::interpolation_errors::explain(text, parsed.tokens(), offset))
    {
        return Err(error);
    }
    check_tokens(text, &parsed)?;
    match (parsed.errors().first(), parsed.unsupported_syntax_errors().first()) {
        (Some(error), _) => Err(reword(text, error)),
        (_, Some(error)) => Err(Diagnostic::syntax("invalid syntax", span(error))),
        _ => Ok(parsed.into_syntax()),
    }
}

/// The first number before an offset that runs on into what cannot be part of it.
fn bad_number(text: &str, parsed: &Parsed<Mod>, end: u32) -> Option<Diagnostic> {
    const KEYWORDS: [&str; 8] = ["and", "else", "for", "if", "in", "is", "not", "or"];
    parsed.tokens().iter().take_while(|token| span(*token).start <= end).find_map(|token| {
        let (at, kind) = (span(token), token.kind());
        let (number, after) = (text.get(at.range())?.to_ascii_lowercase(), text.get(at.end as usize..)?);
        number.starts_with(|first: char| first.is_ascii_digit()).then_some(())?;
        let base = [("0x", "hexadecimal"), ("0o", "octal"), ("0b", "binary")]
            .into_iter()
            .find(|(prefix, _)| number.starts_with(prefix));
        let base = base.map_or(if kind == TokenKind::Complex { "imaginary" } else { "decimal" }, |(_, name)| name);
        let is_word =
            |word: &&str| after.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        let message = match (kind, after.trim_start_matches('_').chars().next()) {
            (TokenKind::Int | TokenKind::Unknown, Some(digit @ '0'..='9')) if matches!(base, "octal" | "binary") => {
                format!("invalid digit '{digit}' in {base} literal")
            }
            (TokenKind::Unknown, _)
                if base == "decimal" && number.bytes().all(|it| it.is_ascii_digit() || it == b'_') =>
            {
                "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers"
                    .into()
            }
            (TokenKind::Unknown, _) => format!("invalid {base} literal"),
            (TokenKind::Int | TokenKind::Float | TokenKind::Complex, _)
                if after.starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_')
                    && !KEYWORDS.iter().any(is_word) =>
            {
                format!("invalid {base} literal")
            }
            _ => return None,
        };
        Some(Diagnostic::syntax(message, at))
    })
}

/// Checks brackets and indentation, whose faults explain a parser's error better than it does.
fn check_tokens(text: &str, parsed: &Parsed<Mod>) -> Result<()> {
    let first_error = parsed.errors().first();
    let is_lexical = |error: &&ParseError| {
        matches!(&error.error, ParseErrorType::Lexical(kind) if *kind != LexicalErrorType::Eof)
            || matches!(error.error, ParseErrorType::FStringError(_) | ParseErrorType::TStringError(_))
    };
    let end = first_error.filter(is_lexical).map_or(u32::MAX, |error| span(&error.location).start);
    let (mut open, mut indents) = (Vec::new(), 0_usize);
    if let Some(error) = first_error.and_then(|error| bad_number(text, parsed, span(&error.location).end)) {
        return Err(error);
    }
    for token in parsed.tokens().iter() {
        let at = span(token);
        match token.kind() {
            _ if at.start >= end => return Ok(()),
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace if open.len() == MAX_BRACKETS => {
                return Err(Diagnostic::syntax("too many nested parentheses", at));
            }
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => open.push(at),
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => {
                match (open.pop().map(|it| &text[it.range()]), &text[at.range()]) {
                    (Some("("), ")") | (Some("["), "]") | (Some("{"), "}") => {}
                    (Some(opening), closing) => {
                        let message =
                            format!("closing parenthesis '{closing}' does not match opening parenthesis '{opening}'");
                        return Err(Diagnostic::syntax(message, at));
                    }
                    (None, closing) => return Err(Diagnostic::syntax(format!("unmatched '{closing}'"), at)),
                }
            }
            TokenKind::Indent if indents + 1 == MAX_INDENTS => {
                return Err(Diagnostic {
                    stage: Stage::Indentation,
                    ..Diagnostic::syntax("too many levels of indentation", at)
                });
            }
            TokenKind::Indent => indents += 1,
            TokenKind::Dedent => indents = indents.saturating_sub(1),
            _ => {}
        }
    }
    match open.pop().filter(|at| first_error.is_some_and(|error| span(&error.location).start >= at.start)) {
        Some(at) => Err(Diagnostic::syntax(format!("'{}' was never closed", &text[at.range()]), at)),
        None => Ok(()),
    }
}

/// What CPython calls the kind of expression that some source is.
fn kind_of(source: &str) -> &'static str {
    let parsed = ruff_python_parser::parse_expression(&format!("({source})"));
    match parsed.as_ref().map(Parsed::expr) {
        Ok(Expr::Call(_)) => "function call",
        Ok(Expr::NoneLiteral(_)) => "None",
        Ok(Expr::BooleanLiteral(literal)) => {
            if literal.value {
                "True"
            } else {
                "False"
            }
        }
        Ok(Expr::EllipsisLiteral(_)) => "ellipsis",
        Ok(literal) if literal.is_literal_expr() => "literal",
        Ok(Expr::Tuple(_)) => "tuple",
        Ok(Expr::List(_)) => "list",
        Ok(Expr::Attribute(_)) => "attribute",
        Ok(Expr::Subscript(_)) => "subscript",
        Ok(Expr::Lambda(_)) => "lambda",
        Ok(Expr::Compare(_)) => "comparison",
        Ok(Expr::Generator(_)) => "generator expression",
        Ok(Expr::ListComp(_)) => "list comprehension",
        Ok(Expr::SetComp(_)) => "set comprehension",
        Ok(Expr::DictComp(_)) => "dict comprehension",
        Ok(Expr::Dict(_)) => "dict literal",
        Ok(Expr::Set(_)) => "set display",
        Ok(Expr::FString(_)) => "f-string expression",
        Ok(Expr::If(_)) => "conditional expression",
        Ok(Expr::Yield(_) | Expr::YieldFrom(_)) => "yield expression",
        _ => "expression",
    }
}

/// The kind of type parameter that ends at a place, if it has stars.
fn variadic_before(text: &str, at: Span) -> Option<&'static str> {
    let before =
        text.get(..at.start as usize)?.trim_end().trim_end_matches(|it: char| it.is_alphanumeric() || it == '_');
    before.strip_suffix('*').map(|rest| if rest.ends_with('*') { "ParamSpec" } else { "TypeVarTuple" })
}

fn reword_interpolation(kind: &InterpolatedStringErrorType, prefix: char) -> String {
    use InterpolatedStringErrorType as E;
    match kind {
        E::UnterminatedString => format!("unterminated {prefix}-string literal"),
        E::UnterminatedTripleQuotedString => format!("unterminated triple-quoted {prefix}-string literal"),
        other => format!("{prefix}-string: {}", other.to_string().replace('`', "'")),
    }
}

fn reword(text: &str, error: &ParseError) -> Diagnostic {
    use {LexicalErrorType as L, ParseErrorType as E};
    let at = span(&error.location);
    let (source, line) =
        (text.get(at.range()).unwrap_or_default(), creole_bytecode::Lines::new(text.as_bytes()).line(at.end));
    let indentation = |message: &str| Diagnostic { stage: Stage::Indentation, ..Diagnostic::syntax(message, at) };
    let mut earlier = text.get(..at.start as usize).unwrap_or_default().split('\n').rev().skip(1).enumerate();
    let (gap, previous) =
        earlier.find(|(_, line)| line.trim_start().starts_with(|first| first != '#')).unwrap_or_default();
    let margin = |line: &str| line[..line.len() - line.trim_start_matches([' ', '\t']).len()].to_owned();
    let line_start = text.get(..at.start as usize).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
    let (own, previous) = (margin(&text[line_start..]), margin(previous));
    let message = match &error.error {
        E::UnexpectedIndentation | E::Lexical(L::IndentationError)
            if !own.starts_with(&previous) && !previous.starts_with(&own) =>
        {
            return indentation(MIXED_TABS);
        }
        E::UnexpectedIndentation => return indentation("unexpected indent"),
        E::Lexical(L::IndentationError) => return indentation("unindent does not match any outer indentation level"),
        E::OtherError(words) if words.contains("indented block") => {
            let words = words
                .replace('`', "'")
                .replacen('E', "e", 1)
                .replace("clause", "statement")
                .replace("'class' definition", "class definition");
            return indentation(&format!("{words} on line {}", (line as usize).saturating_sub(gap + 1).max(1)));
        }
        E::ExpectedToken { expected: TokenKind::Colon, found: TokenKind::Newline } => "expected ':'".into(),
        E::InvalidAssignmentTarget => format!("cannot assign to {}", kind_of(source)),
        E::InvalidDeleteTarget => format!("cannot delete {}", kind_of(source)),
        E::InvalidNamedAssignmentTarget => format!("cannot use assignment expressions with {}", kind_of(source)),
        E::InvalidAugmentedAssignmentTarget => {
            format!("'{}' is an illegal expression for augmented assignment", kind_of(source))
        }
        E::InvalidAnnotatedAssignmentTarget => "illegal target for annotation".into(),
        E::NonDefaultParamAfterDefaultParam => "parameter without a default follows parameter with a default".into(),
        E::PositionalAfterKeywordArgument => "positional argument follows keyword argument".into(),
        E::PositionalAfterKeywordUnpacking => "positional argument follows keyword argument unpacking".into(),
        E::InvalidArgumentUnpackingOrder => "iterable argument unpacking follows keyword argument unpacking".into(),
        E::IterableUnpackingInComprehension => "iterable unpacking cannot be used in comprehension".into(),
        E::UnparenthesizedGeneratorExpression => "Generator expression must be parenthesized".into(),
        E::ExpectedKeywordParam => "named arguments must follow bare *".into(),
        E::ParamAfterVarKeywordParam => "arguments cannot follow var-keyword argument".into(),
        E::EmptyTypeParams => "Type parameter list cannot be empty".into(),
        E::InvalidStarredExpressionUsage => "cannot use starred expression here".into(),
        E::FStringError(kind) | E::Lexical(L::FStringError(kind)) => reword_interpolation(kind, 'f'),
        E::TStringError(kind) | E::Lexical(L::TStringError(kind)) => reword_interpolation(kind, 't'),
        E::Lexical(L::UnclosedStringError) => {
            let is_triple = ["'''", "\"\"\""]
                .iter()
                .any(|quotes| source.trim_start_matches(char::is_alphabetic).starts_with(quotes));
            format!(
                "unterminated {}string literal (detected at line {line})",
                if is_triple { "triple-quoted " } else { "" }
            )
        }
        E::Lexical(L::UnrecognizedToken { tok }) if tok.is_control() || tok.is_whitespace() => {
            format!("invalid non-printable character U+{:04X}", u32::from(*tok))
        }
        E::Lexical(L::UnrecognizedToken { tok }) if !tok.is_ascii() => {
            format!("invalid character '{tok}' (U+{:04X})", u32::from(*tok))
        }
        E::Lexical(L::InvalidByteLiteral) => "bytes can only contain ASCII literal characters".into(),
        E::Lexical(L::LineContinuationError) => "unexpected character after line continuation character".into(),
        E::Lexical(L::UnicodeError | L::MissingUnicodeLbrace | L::MissingUnicodeRbrace) => {
            "(unicode error) 'unicodeescape' codec can't decode bytes: malformed escape".into()
        }
        E::OtherError(words) if words.starts_with("Bytes literal cannot be mixed") => {
            "cannot mix bytes and nonbytes literals".into()
        }
        E::SimpleStatementsOnSameLine
            if let Some(word @ ("print" | "exec")) = text[..at.start as usize].split_whitespace().next_back()
                && ruff_python_parser::parse_expression(
                    text[at.start as usize..].lines().next().unwrap_or_default(),
                )
                .is_ok() =>
        {
            format!("Missing parentheses in call to '{word}'. Did you mean {word}(...)?")
        }
        E::ExpectedToken {
            expected: TokenKind::Comma,
            found: TokenKind::Name | TokenKind::Int | TokenKind::Float | TokenKind::String,
        } => "invalid syntax. Perhaps you forgot a comma?".into(),
        E::ExpectedToken { expected: TokenKind::Comma, found: TokenKind::Colon }
            if let Some(kind) = variadic_before(text, at) =>
        {
            format!("cannot use bound with {kind}")
        }
        E::ExpectedToken { expected: TokenKind::Comma, found: TokenKind::For } => {
            "did you forget parentheses around the comprehension target?".into()
        }
        E::Lexical(L::Eof) => "unexpected EOF while parsing".into(),
        E::Lexical(L::OtherError(_)) | E::OtherError(_) if !error.error.to_string().starts_with("Expected") => {
            let mut message = error.error.to_string().replace('`', "'");
            message.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
            message
        }
        _ => "invalid syntax".into(),
    };
    Diagnostic::syntax(message, at)
}
