//! The symbols of a document.

use crate::outline::{Definition, Id, Kind, ScopeKind, short_name};
use crate::text::encloses;
use crate::workspace::File;
use lsp_types::{DocumentSymbol, Location, SymbolInformation, SymbolKind, Url};

/// Deeper symbols are listed beside their parents, since editors limit how deep a message may nest.
const MAX_DEPTH: usize = 32;

fn kind_of(file: &File, id: Id, definition: &Definition) -> Option<SymbolKind> {
    let (scope, name) = (file.outline.scope(definition.scope), short_name(file.text.slice(definition.name)));
    let is_first = || scope.names.get(name).or(scope.fallbacks.get(name)).is_some_and(|ids| ids.first() == Some(&id));
    Some(match definition.kind {
        _ if name.is_empty() => return None,
        Kind::Function => SymbolKind::FUNCTION,
        Kind::Class | Kind::Trait => SymbolKind::CLASS,
        Kind::Interface => SymbolKind::INTERFACE,
        Kind::Enum => SymbolKind::ENUM,
        Kind::Method => SymbolKind::METHOD,
        Kind::Constant => SymbolKind::CONSTANT,
        Kind::Case => SymbolKind::ENUM_MEMBER,
        Kind::Property if is_first() || file.text.slice(definition.name).starts_with('$') => SymbolKind::PROPERTY,
        Kind::Variable if scope.kind == ScopeKind::File && scope.names.contains_key(name) && is_first() => {
            SymbolKind::VARIABLE
        }
        _ => return None,
    })
}

/// Moves the innermost open symbol among its parent's children, or among the finished ones.
fn close(open: &mut Vec<(&Definition, DocumentSymbol)>, finished: &mut Vec<DocumentSymbol>) {
    let symbol = open.pop().map(|(_, symbol)| symbol);
    open.last_mut().map_or(finished, |(_, parent)| parent.children.get_or_insert_default()).extend(symbol);
}

#[expect(deprecated, reason = "the protocol's structure has the field")]
pub fn nested(file: &File) -> Vec<DocumentSymbol> {
    let definitions = file.outline.definitions.iter().zip(0..);
    let mut listed: Vec<_> = definitions.filter_map(|(it, id)| Some((it, kind_of(file, id, it)?))).collect();
    listed.sort_by_key(|(definition, _)| definition.name.start);
    let (mut open, mut finished) = (Vec::<(&Definition, _)>::new(), Vec::new());
    for (definition, kind) in listed {
        // A property that a method declares or assigns belongs to the class.
        let holds = |parent: &Definition| {
            let may_hold =
                if definition.kind == Kind::Property { parent.kind.is_class() } else { parent.body.is_some() };
            may_hold && encloses(parent.whole, definition.name)
        };
        while open.len() >= MAX_DEPTH || open.last().is_some_and(|(parent, _)| !holds(parent)) {
            close(&mut open, &mut finished);
        }
        let symbol = DocumentSymbol {
            name: file.text.slice(definition.name).into(),
            detail: (definition.language != file.language).then(|| definition.language.name().into()),
            kind,
            tags: None,
            deprecated: None,
            range: file.text.range(definition.whole),
            selection_range: file.text.range(definition.name),
            children: None,
        };
        open.push((definition, symbol));
    }
    while !open.is_empty() {
        close(&mut open, &mut finished);
    }
    finished
}

/// The same symbols, for an editor that takes no tree.
#[expect(deprecated, reason = "the protocol's structure has the field")]
pub fn flattened(symbols: Vec<DocumentSymbol>, uri: &Url, container: Option<&str>) -> Vec<SymbolInformation> {
    let with_children = |DocumentSymbol { name, kind, range, children, .. }| {
        let children = flattened(children.unwrap_or_default(), uri, Some(&name));
        let (location, container_name) = (Location::new(uri.clone(), range), container.map(Into::into));
        let own = SymbolInformation { name, kind, tags: None, deprecated: None, location, container_name };
        std::iter::once(own).chain(children)
    };
    symbols.into_iter().flat_map(with_children).collect()
}
