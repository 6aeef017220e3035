//! Completion. Names are gathered widely, and each is then looked up as if it had been written, so that only those
//! that the scoping rules reach are offered.

mod candidates;

use super::hover::heading;
use crate::documents::Document;
use crate::outline::{Access, Kind, Mention, Role, Space};
use crate::resolve::{Resolver, Target};
use crate::text::is_word;
use crate::workspace::{File, Symbol};
use creole_bytecode::Span;
use lsp_types::{CompletionItem, CompletionItemKind, CompletionList, CompletionTextEdit, TextEdit};
use std::rc::Rc;

const MAX_ITEMS: usize = 200;
/// Put at the cursor, so that there is a name to parse.
const FILLER: &str = "X";
/// What is tried after it, in case the parser drops a statement that is not finished.
const ENDINGS: [&str; 3] = ["", ";", ");"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Near,
    Far,
    Keyword,
    /// The start of longer names.
    Prefix,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Lower for a better match of what has been typed.
    mismatch: u8,
    origin: Origin,
    label: String,
    /// A full name of PHP's, to write if the label does not reach it.
    full_name: Option<(String, Space)>,
}

struct Completion<'a> {
    resolver: &'a Resolver<'a>,
    file: &'a Rc<File>,
    mention: &'a Mention,
    /// What is written up to the last backslash, and after it.
    qualifier: &'a str,
    typed: &'a str,
    candidates: Vec<Candidate>,
}

const SPACES: [Space; 3] = [Space::Function, Space::Class, Space::Constant];

fn item_kind(symbol: &Symbol) -> CompletionItemKind {
    match symbol.kind {
        Kind::Function => CompletionItemKind::FUNCTION,
        Kind::Class | Kind::Trait => CompletionItemKind::CLASS,
        Kind::Interface => CompletionItemKind::INTERFACE,
        Kind::Enum => CompletionItemKind::ENUM,
        Kind::Method => CompletionItemKind::METHOD,
        Kind::Property => CompletionItemKind::PROPERTY,
        Kind::Constant => CompletionItemKind::CONSTANT,
        Kind::Case => CompletionItemKind::ENUM_MEMBER,
        Kind::Variable | Kind::Parameter => CompletionItemKind::VARIABLE,
        Kind::Import => CompletionItemKind::MODULE,
    }
}

impl Completion<'_> {
    /// What a name would mean at the cursor, in any role that the text typed after it could give it.
    fn meaning(&self, label: &str, space: Option<Space>) -> Option<Target> {
        let roles = match self.mention.role {
            Role::Php(_) if let Some(space) = space => vec![Role::Php(space)],
            Role::Php(Space::Function | Space::Constant) => SPACES.map(Role::Php).into(),
            Role::Used(_, index) => SPACES.map(|space| Role::Used(space, index)).into(),
            Role::Member(receiver, _) => vec![Role::Member(receiver, Access::Attribute)],
            role => vec![role],
        };
        let written = format!("{}{label}", self.qualifier);
        roles.into_iter().find_map(|role| {
            self.resolver.resolve_as(self.file, &Mention { role, ..*self.mention }, &written).into_iter().next()
        })
    }

    /// The text to write for a candidate, with its kind and its heading, unless the cursor cannot reach it.
    fn verified(&self, candidate: &Candidate) -> Option<(String, CompletionItemKind, Option<String>)> {
        let mut written = candidate.label.clone();
        let symbol = match (candidate.origin, &candidate.full_name) {
            (Origin::Keyword, _) => return Some((written, CompletionItemKind::KEYWORD, None)),
            (Origin::Prefix, _) => return Some((written, CompletionItemKind::MODULE, None)),
            (_, Some((full_name, space))) => {
                let symbol = self.resolver.workspace.lookup(self.file, &space.key(full_name)).into_iter().next()?;
                if self.meaning(&written, Some(*space)) != Some(Target::Symbol(symbol.clone())) {
                    written = format!("\\{full_name}");
                }
                symbol
            }
            _ => match self.meaning(&written, None)? {
                Target::Module(_) => return Some((written, CompletionItemKind::MODULE, None)),
                Target::This(_) => return Some((written, CompletionItemKind::VARIABLE, None)),
                target => self.resolver.symbols(self.file, &target).into_iter().next()?,
            },
        };
        // The name that is being typed may be its own definition.
        let is_at_cursor = Rc::ptr_eq(&symbol.file, self.file) && symbol.name == self.mention.span;
        (!is_at_cursor).then(|| (written, item_kind(&symbol), Some(heading(&symbol))))
    }
}

/// The file with a name at the cursor.
fn with_name_at(file: &Document, offset: u32) -> Option<Rc<File>> {
    let (before, after) = file.text.source.split_at_checked(offset as usize)?;
    let (word, rest) = after.split_at(after.len() - after.trim_start_matches(is_word).len());
    ENDINGS.iter().find_map(|ending| {
        let filled = File::new(file.path.clone(), None, file.language, [before, FILLER, word, ending, rest].concat());
        filled.outline.mention_at(offset).is_some().then(|| Rc::new(filled))
    })
}

/// After a trigger character only a member is completed, since `>` also compares and `:` also opens a block.
pub fn complete(
    resolver: &Resolver<'_>,
    original: &Document,
    offset: u32,
    is_triggered: bool,
) -> Option<CompletionList> {
    let file = &with_name_at(original, offset)?;
    let mention = file.outline.mention_at(offset)?;
    let written = file.text.slice(Span { end: offset, ..mention.span });
    (!is_triggered || !written.is_empty() || matches!(mention.role, Role::Member(..))).then_some(())?;
    let word = written.rsplit('\\').next()?;
    let whole = match mention.role {
        Role::Used(_, index) => &file.outline.full_names[index as usize],
        _ => written,
    };
    let (qualifier, typed) = (&whole[..whole.rfind('\\').map_or(0, |at| at + 1)], word.trim_start_matches('$'));
    let mut completion = Completion { resolver, file, mention, qualifier, typed, candidates: Vec::new() };
    completion.gather();
    completion.candidates.sort_unstable();

    let range = original.text.range(Span { start: offset - word.len() as u32, end: offset });
    let mut seen = std::collections::HashSet::new();
    let verified = completion.candidates.iter().filter_map(|it| Some((&it.label, completion.verified(it)?)));
    let distinct = verified.filter(|(_, (written, ..))| seen.insert(written.clone()));
    let item = |(index, (label, (written, kind, detail))): (usize, (&String, _))| CompletionItem {
        label: label.clone(),
        kind: Some(kind),
        detail,
        sort_text: Some(format!("{index:03}")),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, written))),
        ..CompletionItem::default()
    };
    let items: Vec<_> = distinct.take(MAX_ITEMS).enumerate().map(item).collect();
    Some(CompletionList { is_incomplete: items.len() == MAX_ITEMS, items })
}
