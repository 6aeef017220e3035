//! Gathers the names that might be written at the cursor.

use super::{Candidate, Completion, FILLER, Origin, SPACES};
use crate::outline::{Access, FILE_SCOPE, Kind, Language, Role, Space, Visibility, short_name};
use crate::resolve::{Value, fits};
use crate::workspace::{File, Symbol};
use std::path::Path;
use std::rc::Rc;

const PHP_KEYWORDS: &str = "abstract array break case catch class clone const continue declare default echo else \
    elseif empty enum extends false final finally fn for foreach function global if implements include include_once \
    instanceof interface isset match namespace new null parent print readonly require require_once return self static \
    switch throw trait true try unset use while yield";
const PYTHON_KEYWORDS: &str = "False None True and as assert async await break case class continue def del elif else \
    except finally for from global if import in is lambda match nonlocal not or pass raise return try while with \
    yield";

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

    pub fn gather(&mut self) {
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
}
