//! Marks boxes, and inserts an empty one.

use crate::outline::{Language, find_boxes};
use crate::text::{encloses, indentation};
use crate::workspace::File;
use creole_bytecode::{Embedded, Span};
use lsp_types::{
    CodeAction, CodeActionKind, Position, SemanticToken, SemanticTokenModifier, SemanticTokenType,
    SemanticTokensLegend, TextEdit, WorkspaceEdit,
};

const MARKER: u32 = 0;
const CODE: u32 = 1;

pub fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: vec![SemanticTokenType::MACRO, SemanticTokenType::new("box")],
        token_modifiers: [Language::Php, Language::Python].map(|it| SemanticTokenModifier::new(it.name())).into(),
    }
}

/// Cuts boxes into markers and stretches of code that do not overlap. It takes the boxes that start before `end`.
fn cut(boxes: &mut &[Embedded], end: u32, pieces: &mut Vec<(Span, u32, Language)>) {
    while let Some(embedded) = boxes.first().filter(|embedded| embedded.span.start < end).copied() {
        let (Embedded { span, inner, .. }, language) = (embedded, Language::of_box(&embedded));
        *boxes = &boxes[1..];
        pieces.push((Span { end: inner.start, ..span }, MARKER, language));
        let mut start = inner.start;
        while let Some(nested) = boxes.first().filter(|nested| nested.span.start < inner.end).map(|nested| nested.span)
        {
            pieces.push((Span { start, end: nested.start }, CODE, language));
            cut(boxes, nested.start + 1, pieces);
            start = nested.end;
        }
        pieces
            .extend([(Span { start, ..inner }, CODE, language), (Span { start: inner.end, ..span }, MARKER, language)]);
    }
}

pub fn tokens(file: &File) -> Vec<SemanticToken> {
    let (mut pieces, mut tokens, mut last) = (Vec::new(), Vec::new(), Position::default());
    cut(&mut &file.outline.boxes[..], u32::MAX, &mut pieces);
    for (span, token_type, language) in pieces {
        let whole = file.text.range(span);
        for line in whole.start.line..=whole.end.line {
            let own = file.text.range(file.text.line(line as usize));
            let (start, end) = (own.start.max(whole.start), own.end.min(whole.end));
            if last <= start && start < end {
                tokens.push(SemanticToken {
                    delta_line: line - last.line,
                    delta_start: start.character - if line == last.line { last.character } else { 0 },
                    length: end.character - start.character,
                    token_type,
                    token_modifiers_bitset: 1 << language as u32,
                });
                last = start;
            }
        }
    }
    tokens
}

/// What to replace to insert a box, what stands before and after its markers, and the indentation of its lines.
fn place(file: &File, offset: u32, host: Option<&Embedded>, language: Language) -> (Span, String, String, String) {
    let (text, line) = (&file.text, file.text.line_at(offset));
    let margin_at = |offset| indentation(text.slice(text.line_at(offset))).to_owned();
    let starts_line = |it: &Span| text.line_at(it.start).start + margin_at(it.start).len() as u32 == it.start;
    let is_own = |&&(it, own): &&(Span, Language)| own == language && host.is_none_or(|host| encloses(host.inner, it));
    let statements = file.outline.statements.iter().filter(is_own).map(|&(span, _)| span);
    let cursor = offset.max(line.start + margin_at(offset).len() as u32);
    let around = statements.clone().filter(|it| it.start <= cursor && cursor <= it.end);
    let around = around.filter(|it| language == Language::Php || starts_line(it)).max_by_key(|it| it.start);
    // A blank line in a statement that holds no other is in an expression, or else in an empty block of PHP's.
    let is_in_expression = |outer: Span| {
        let is_in_block = language == Language::Php && text.source[..offset as usize].trim_end().ends_with('{');
        !is_in_block && cursor < outer.end && !statements.clone().any(|it| it != outer && encloses(outer, it))
    };
    if text.slice(line).trim().is_empty() && !around.is_some_and(is_in_expression) {
        let rest = text.slice(Span { start: line.end, end: u32::MAX });
        let next_code = line.end + (rest.len() - rest.trim_start().len()) as u32;
        let neighbour = statements.map(|it| it.start).filter(|&start| start <= next_code).max();
        let margin = neighbour.filter(|_| line.start == line.end).map_or_else(|| margin_at(offset), margin_at);
        return (line, margin.clone(), String::new(), margin);
    }
    match around {
        Some(Span { start, .. }) => (
            Span { start, end: start },
            String::new(),
            format!("{}{}", text.line_end(), margin_at(start)),
            margin_at(start),
        ),
        None => {
            let before = format!("{}{}", text.line_end(), margin_at(offset));
            (Span { start: line.end, ..line }, before, String::new(), margin_at(offset))
        }
    }
}

/// Inserts a box of the other language: on a blank line, before the statement at the cursor, or else below the line.
/// Unless it is asked for, it is offered only on a blank line, or an editor would show it beside every line.
pub fn insertion(file: &File, offset: u32, is_asked_for: bool) -> Option<CodeAction> {
    (is_asked_for || file.text.slice(file.text.line_at(offset)).trim().is_empty()).then_some(())?;
    let host = file.outline.boxes.iter().rfind(|it| it.inner.start <= offset && offset <= it.inner.end);
    host.is_none_or(|host| !host.is_expression).then_some(())?;
    let language = host.map_or(file.language, Language::of_box);
    let (guest, marker) = if language == Language::Php { ("Python", "<?py") } else { ("PHP", "<?php") };
    let ((replaced, before, after, margin), end) = (place(file, offset, host, language), file.text.line_end());
    let new_text = format!("{before}{marker}{end}{margin}{end}{margin}?>{after}");

    // The scanner tells whether that place is code, and not a string, a comment or HTML.
    let mut edited = file.text.source.clone();
    edited.get(replaced.range()).filter(|_| host.is_none_or(|host| encloses(host.inner, replaced)))?;
    edited.replace_range(replaced.range(), &new_text);
    let inside =
        host.map(|it| Span { end: it.inner.end + new_text.len() as u32 - (replaced.end - replaced.start), ..it.inner });
    let start = replaced.start + before.len() as u32;
    find_boxes(language.name(), edited.as_bytes(), inside).iter().find(|embedded| embedded.span.start == start)?;

    let edits = vec![TextEdit::new(file.text.range(replaced), new_text)];
    Some(CodeAction {
        title: format!("Insert an empty {guest} box"),
        kind: Some(CodeActionKind::REFACTOR),
        edit: Some(WorkspaceEdit::new([(file.uri.clone()?, edits)].into())),
        ..CodeAction::default()
    })
}
