//! Completion. Names are gathered widely, and each is then looked up as if it had been written, so that only those
//! that the scoping rules reach are offered.

use super::hover::heading;
use crate::outline::{Access, FILE_SCOPE, Kind, Language, Mention, Role, Space, Visibility, short_name};
use crate::resolve::{Resolver, Target, Value, fits};
use crate::text::is_word;
use crate::workspace::{File, Symbol};
use creole_bytecode::Span;
use lsp_types::{CompletionItem, CompletionItemKind, CompletionList, CompletionTextEdit, TextEdit};
use std::path::Path;
use std::rc::Rc;

const MAX_ITEMS: usize = 200;
/// Put at the cursor, so that there is a name to parse.
const FILLER: &str = "X";
/// What is tried after it, in case the parser drops a statement that is not finished.
const ENDINGS: [&str; 3] = ["", ";", ");"];

const PHP_KEYWORDS: &str = "abstract array break case catch class clone const continue declare default echo else elseif \
    empty enum extends false final finally fn for foreach function global if implements include include_once instanceof \
    interface isset match namespace new null parent print readonly require require_once return self static switch throw \
    trait true try unset use while yield";
const PYTHON_KEYWORDS: &str = "False None True and as assert async await break case class continue def del elif else \
    except finally for from global if import in is lambda match nonlocal not or pass raise return try while with yield";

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

/// How far a name is from starting with what has been typed, if it holds those letters in order from the start of a word.
fn mismatch(typed: &str, name: &str) -> Option<u8> {
    let (bytes, first) = (name.as_bytes(), typed.bytes().next());
    let starts_word = |at: usize| {
        at == 0 || bytes[at - 1] == b'_' || (bytes[at - 1].is_ascii_lowercase() && bytes[at].is_ascii_uppercase())
    };
    let start =
        (0..bytes.len()).find(|&at| first.is_none_or(|it| it.eq_ignore_ascii_case(&bytes[at])) && starts_word(at))?;
    let mut letters = bytes[start..].iter();
    typed.bytes().all(|wanted| letters.any(|own| own.eq_ignore_ascii_case(&wanted))).then_some(())?;
    let starts_alike = name.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed));
    Some(2 * u8::from(!starts_alike) + u8::from(name.starts_with('_') && !typed.starts_with('_')))
}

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
    fn offer_as(&mut self, origin: Origin, label: &str, full_name: Option<(&str, Space)>) {
        if let Some(mismatch) = mismatch(self.typed, label.trim_start_matches('$')) {
            let full_name = full_name.map(|(name, space)| (name.into(), space));
            self.candidates.push(Candidate { mismatch, origin, label: label.into(), full_name });
        }
    }

    fn offer(&mut self, origin: Origin, labels: impl IntoIterator<Item = impl AsRef<str>>) {
        labels.into_iter().for_each(|label| self.offer_as(origin, label.as_ref(), None));
    }

    fn offer_scopes(&mut self, sigil: &str) {
        let (outline, scope) = (&self.file.outline, self.mention.scope);
        let names = outline
            .outward(scope)
            .flat_map(|(_, scope)| scope.names.keys().chain(scope.fallbacks.keys()).chain(&scope.globals));
        let aliases =
            outline.namespaces_around(scope).flat_map(|namespace| &namespace.aliases).filter(|_| sigil.is_empty());
        let names = names.map(|name| &**name).chain(aliases.map(String::as_str)).chain(["this", "self"]);
        self.offer(Origin::Near, names.map(|name| format!("{sigil}{name}")));
    }

    fn offer_top_level(&mut self, origin: Origin, file: &Rc<File>) {
        for file in self.resolver.star_imports(file).iter().chain([file]) {
            self.offer(origin, file.outline.scope(FILE_SCOPE).names.keys());
        }
    }

    fn offer_module(&mut self, origin: Origin, module: &Path) {
        self.resolver.module_file(module).inspect(|file| self.offer_top_level(origin, file));
        self.offer(Origin::Prefix, self.resolver.modules_in(module));
        if self.resolver.is_php_module(module) {
            self.offer_namespace("");
        }
    }

    fn offer_top_modules(&mut self) {
        for folder in self.resolver.search_path(self.file) {
            self.offer(Origin::Prefix, self.resolver.modules_in(&folder));
        }
    }

    /// Offers what a namespace of PHP's holds. Its name is empty, or ends in a backslash.
    fn offer_namespace(&mut self, namespace: &str) {
        for (_, full_name) in self.resolver.php_names() {
            match full_name.split_at_checked(namespace.len()).filter(|(own, _)| own.eq_ignore_ascii_case(namespace)) {
                Some((_, rest)) if let Some((inner, _)) = rest.split_once('\\') => self.offer(Origin::Prefix, [inner]),
                Some((_, rest)) => self.offer(Origin::Far, [rest]),
                None => {}
            }
        }
    }

    fn offer_qualified(&mut self, namespace: &str) {
        match namespace.strip_prefix("Python\\").map(|module| module.trim_end_matches('\\')) {
            Some("") => {
                self.offer_module(Origin::Far, &self.resolver.python_builtins());
                self.offer_top_modules();
            }
            Some(module) => {
                _ = self.resolver.python_module(self.file, module).inspect(|it| self.offer_module(Origin::Far, it))
            }
            None => self.offer_namespace(namespace),
        }
        self.offer(Origin::Prefix, namespace.is_empty().then_some("Python"));
    }

    fn offer_php_names(&mut self, spaces: &[Space]) {
        let outline = &self.file.outline;
        let Some(namespace) = outline.namespaces_around(self.mention.scope).next() else { return };
        if !self.qualifier.is_empty() {
            let full_names = namespace.resolve(Space::Class.php_name(), &format!("{}{FILLER}", self.qualifier));
            return full_names.iter().filter_map(|it| it.strip_suffix(FILLER)).for_each(|it| self.offer_qualified(it));
        }
        self.offer_scopes("");
        for (space, full_name) in self.resolver.php_names().filter(|(space, _)| spaces.contains(space)) {
            self.offer_as(Origin::Far, short_name(full_name), Some((full_name, space)));
        }
        if outline.is_in_box(self.mention.scope) {
            self.offer_module(Origin::Far, &self.resolver.python_builtins());
        }
    }

    fn offer_python_names(&mut self) {
        self.offer_scopes("");
        self.offer_top_level(Origin::Near, self.file);
        self.offer_module(Origin::Far, &self.resolver.python_builtins());
        if self.file.outline.is_in_box(self.mention.scope) {
            self.offer(Origin::Far, self.resolver.php_names().map(|(_, full_name)| short_name(full_name)));
        }
        self.offer(Origin::Keyword, PYTHON_KEYWORDS.split(' '));
    }

    fn offer_members(&mut self, value: &Value, access: Access) {
        let own_class =
            self.file.outline.class_around(self.mention.scope).and_then(|it| self.file.outline.scope(it).owner);
        let insiders = own_class.map(|id| self.resolver.classes_of(&Value::Class(Symbol::new(self.file, id))));
        let insiders = insiders.unwrap_or_default();
        for class in self.resolver.classes_of(value) {
            let ids =
                class.members().into_iter().flat_map(|it| it.names.values().chain(it.fallbacks.values())).flatten();
            // The text at the cursor is parsed apart from the workspace, so its classes are known by their names.
            let is_same = |other: &Symbol| other.file.path == class.file.path && other.name() == class.name();
            for member in ids.map(|&id| Symbol::new(&class.file, id)) {
                let is_visible = match member.visibility {
                    Visibility::Public => true,
                    Visibility::Protected => insiders.iter().any(is_same),
                    Visibility::Private => insiders.first().is_some_and(is_same),
                };
                let is_shared = member.is_static || matches!(member.kind, Kind::Constant | Kind::Case);
                let (is_usual, sigil) = match (access, member.kind) {
                    (Access::Attribute, _) => (true, ""),
                    (Access::Property | Access::Method, kind) => (kind == Kind::Method || !is_shared, ""),
                    (_, Kind::Property) if member.language == Language::Php => (is_shared, "$"),
                    (Access::StaticProperty, _) => (false, ""),
                    (_, kind) => (is_shared || kind == Kind::Property || insiders.iter().any(is_same), ""),
                };
                let is_offered = is_visible && is_usual && fits(&member, Access::Attribute);
                self.offer(Origin::Near, is_offered.then(|| format!("{sigil}{}", member.name())));
            }
        }
    }

    fn gather(&mut self) {
        match self.mention.role {
            Role::Name { .. } => self.offer_python_names(),
            Role::Php(Space::Variable) => {
                self.offer_scopes("$");
                let globals = self.resolver.php_names().filter(|&(space, _)| space == Space::Variable);
                self.offer(Origin::Far, globals.map(|(_, name)| format!("${name}")));
            }
            Role::Php(Space::Class) => self.offer_php_names(&[Space::Class]),
            Role::Php(_) => {
                self.offer_php_names(&SPACES);
                self.offer(Origin::Keyword, PHP_KEYWORDS.split(' ').filter(|_| self.qualifier.is_empty()));
            }
            Role::Used(..) => self.offer_qualified(self.qualifier),
            Role::Member(Some(receiver), access) => {
                for value in self.resolver.evaluate(self.file, receiver) {
                    match &value {
                        Value::Module(module) => self.offer_module(Origin::Near, module),
                        Value::Namespace(namespace) => self.offer_namespace(&format!("{namespace}\\")),
                        _ => self.offer_members(&value, access),
                    }
                }
            }
            Role::Argument(callee) => {
                self.offer(Origin::Near, self.resolver.parameters(self.file, callee).iter().map(Symbol::name));
            }
            Role::Module => self.offer_top_modules(),
            Role::Member(None, _) | Role::Declares(_) | Role::Package { .. } => {}
        }
    }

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
fn with_name_at(file: &File, offset: u32) -> Option<Rc<File>> {
    let (before, after) = file.text.source.split_at_checked(offset as usize)?;
    let (word, rest) = after.split_at(after.len() - after.trim_start_matches(is_word).len());
    ENDINGS.iter().find_map(|ending| {
        let filled = File::new(file.path.clone(), None, file.language, [before, FILLER, word, ending, rest].concat());
        filled.outline.mention_at(offset).is_some().then(|| Rc::new(filled))
    })
}

/// If a character has triggered it, only what that character starts is completed: `>` also compares, and `:` opens a block.
pub fn complete(resolver: &Resolver<'_>, original: &File, offset: u32, is_triggered: bool) -> Option<CompletionList> {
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
