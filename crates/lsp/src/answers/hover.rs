//! A definition's heading and its doc comment.

use super::navigation::meanings;
use crate::outline::{Kind, Language, Role, ScopeKind};
use crate::resolve::{Resolver, Target, Value};
use crate::text::indentation;
use crate::workspace::{File, Symbol};
use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use std::rc::Rc;

const MAX_HEADING: usize = 600;
const MAX_DOC: usize = 4000;

fn shortened(text: &str, limit: usize) -> String {
    if text.len() > limit { format!("{}…", &text[..text.floor_char_boundary(limit)]) } else { text.into() }
}

/// A text whose later lines have lost the indentation that they share.
fn dedented(text: &str) -> String {
    let margins = text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(|line| indentation(line).len());
    let margin = margins.min().unwrap_or(0);
    let lines: Vec<_> = text.lines().map(|line| line[margin.min(indentation(line).len())..].trim_end()).collect();
    lines.join("\n").trim().into()
}

pub fn heading(symbol: &Symbol) -> String {
    dedented(&shortened(symbol.file.text.slice(symbol.heading), MAX_HEADING)).trim_end_matches(';').into()
}

fn doc(symbol: &Symbol) -> String {
    let written = shortened(symbol.file.text.slice(symbol.doc), MAX_DOC);
    dedented(&match symbol.language {
        Language::Php => {
            let lines = written.trim_start_matches("/**").trim_end_matches("*/").lines();
            lines.map(|line| line.trim_start().trim_start_matches('*')).collect::<Vec<_>>().join("\n")
        }
        Language::Python => written.trim_start_matches(['r', 'u']).trim_matches(['"', '\'']).into(),
    })
}

/// Where a definition belongs, and what a variable is known to hold.
fn remark(symbol: &Symbol, values: &[Value]) -> String {
    let full_name = |it: &Symbol| it.full_name.as_deref().unwrap_or(it.name()).to_owned();
    let scope = symbol.file.outline.scope(symbol.scope);
    let classes =
        values.iter().filter_map(|it| if let Value::Instance(class) = it { Some(full_name(class)) } else { None });
    match scope.owner.filter(|_| scope.kind == ScopeKind::Class) {
        Some(class) => format!("In {}", full_name(&Symbol::new(&symbol.file, class))),
        None if symbol.kind.is_variable() => {
            classes.reduce(|all, next| format!("{all} | {next}")).map(|all| format!("Holds {all}")).unwrap_or_default()
        }
        None if symbol.kind == Kind::Import => String::new(),
        None => Some(full_name(symbol)).filter(|name| name.contains('\\')).unwrap_or_default(),
    }
}

/// A block that nothing in its text can end, so that the text is never read as Markdown.
fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|it| it != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

pub fn hover(resolver: &Resolver<'_>, file: &Rc<File>, offset: u32, kind: MarkupKind) -> Option<Hover> {
    let mention = file.outline.mention_at(offset)?;
    let targets = meanings(resolver, file, mention);
    // One of several guesses would look like a fact.
    let is_doubtful = matches!(mention.role, Role::Member(..)) && resolver.resolve(file, mention).is_empty();
    let target = targets.first().filter(|_| !is_doubtful || targets.len() == 1)?;
    let blocks = match target {
        Target::Module(module) => vec![("text", format!("module {}", module.file_name()?.display()))],
        _ => {
            let symbol = resolver.symbols(file, target).into_iter().next()?;
            let values = resolver.values_of(file, target, mention.span.end);
            let notes = format!("{}\n\n{}", remark(&symbol, &values), doc(&symbol));
            vec![(symbol.language.name(), heading(&symbol)), ("text", notes.trim().into())]
        }
    };
    let shown =
        |(language, text): (&str, String)| if kind == MarkupKind::Markdown { fenced(language, &text) } else { text };
    let value = blocks.into_iter().filter(|(_, text)| !text.is_empty()).map(shown).collect::<Vec<_>>().join("\n\n");
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind, value }),
        range: Some(file.text.range(mention.span)),
    })
}
