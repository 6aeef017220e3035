//! Definitions and references.

use crate::outline::{Kind, Mention, Role, ScopeKind, short_name};
use crate::resolve::{Resolver, Target};
use crate::workspace::File;
use creole_bytecode::Span;
use creole_php_runtime::foreign_classes::SPECIAL_NAMES;
use lsp_types::Location;
use std::rc::Rc;

const MAX_DEFINITIONS: usize = 50;

/// What a mention means, or else what it might.
pub fn meanings(resolver: &Resolver<'_>, file: &Rc<File>, mention: &Mention) -> Vec<Target> {
    Some(resolver.resolve(file, mention))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| resolver.guesses(file, mention, MAX_DEFINITIONS))
}

pub fn definitions(resolver: &Resolver<'_>, file: &Rc<File>, offset: u32) -> Option<Vec<Location>> {
    let locate = |file: &File, span| Some(Location::new(resolver.workspace.address(file)?, file.text.range(span)));
    let mut locations = Vec::new();
    for target in meanings(resolver, file, file.outline.mention_at(offset)?).iter().take(MAX_DEFINITIONS) {
        if let Target::Module(module) = target {
            locations.extend(resolver.module_file(module).and_then(|file| locate(&file, Span::default())));
        }
        let symbols = resolver.symbols(file, target);
        locations.extend(symbols.iter().take(MAX_DEFINITIONS).filter_map(|symbol| locate(&symbol.file, symbol.name)));
    }
    locations.dedup();
    Some(locations)
}

/// The names that a target may be mentioned by, before any alias.
fn spellings(target: &Target) -> Vec<String> {
    let name = match target {
        Target::Symbol(symbol) => symbol.name(),
        Target::Global(name) | Target::Namespace(name) => short_name(name),
        Target::This(_) => return vec!["this".into(), "self".into()],
        Target::Module(module) => module.file_name().and_then(|name| name.to_str()).unwrap_or_default(),
    };
    match SPECIAL_NAMES.iter().find(|&&(python, php)| name == python || name == php) {
        Some(&(python, php)) => vec![python.into(), php.into()],
        None if name == "self" => vec![name.into(), "this".into()],
        None => vec![name.into(), format!("{name}_")],
    }
}

/// The file of a function's variable. Any other can mention it only as the name of an argument.
fn home_of_local(target: &Target) -> Option<&Rc<File>> {
    let Target::Symbol(symbol) = target else { return None };
    let is_local = symbol.kind.is_variable() && symbol.file.outline.scope(symbol.scope).kind != ScopeKind::File;
    is_local.then_some(&symbol.file)
}

fn is_declaration(file: &Rc<File>, mention: &Mention, declared: &[(Rc<File>, Span)]) -> bool {
    matches!(mention.role, Role::Declares(_))
        || declared.iter().any(|(own, it)| Rc::ptr_eq(own, file) && *it == mention.span)
}

pub fn references(resolver: &Resolver<'_>, file: &Rc<File>, offset: u32, declarations: bool) -> Option<Vec<Location>> {
    let wanted = meanings(resolver, file, file.outline.mention_at(offset)?);
    let mut names: Vec<_> = wanted.iter().flat_map(spellings).collect();
    names.sort();
    names.dedup();
    let symbols = wanted.iter().filter(|it| !matches!(it, Target::This(_))).flat_map(|it| resolver.symbols(file, it));
    let declared: Vec<_> = symbols.filter(|it| it.kind != Kind::Import).map(|it| (it.file.clone(), it.name)).collect();
    let (home, mut locations) = (wanted.first().and_then(home_of_local), Vec::new());
    for other in resolver.workspace.files.values() {
        let (Some(uri), outline) = (&other.uri, &other.outline) else { continue };
        let is_wanted = |(name, _): &&(Span, Span)| names.iter().any(|it| it == short_name(other.text.slice(*name)));
        let aliases = outline.aliases.iter().filter(is_wanted).map(|&(_, alias)| other.text.slice(alias));
        let may_refer = |mention: &&Mention| {
            home.is_none_or(|home| Rc::ptr_eq(home, other) || matches!(mention.role, Role::Argument(_)))
                && (declarations || !is_declaration(other, mention, &declared))
        };
        // A guess counts if only one class has a member of that name.
        let refers = |mention: &&Mention| match resolver.resolve(other, mention) {
            found if found.is_empty() => {
                matches!(&resolver.guesses(other, mention, 2)[..], [only] if wanted.contains(only))
            }
            found => found.iter().any(|target| wanted.contains(target)),
        };
        let mentions = names.iter().map(String::as_str).chain(aliases).flat_map(|name| outline.mentions_like(name));
        let mut spans: Vec<_> = mentions.filter(may_refer).filter(refers).map(|mention| mention.span).collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup();
        locations.extend(spans.into_iter().map(|span| Location::new(uri.clone(), other.text.range(span))));
    }
    Some(locations)
}
