//! Checking a document against a RELAX NG grammar, by derivatives: each event turns a pattern into what may follow.
//!
//! Patterns are numbers in one table, so equal ones are shared and none is deep to drop.

use super::datatypes;
use super::facets::Subject;
use super::relax_syntax::takes_name;
use crate::content::is_blank;
use crate::{Held, Host, Node, Problem, Step};
use creole_heap::HashMap;

pub(super) type Id = usize;
pub(super) const EMPTY: Id = 0;
pub(super) const NOT_ALLOWED: Id = 1;

/// A `usize` is the position of the schema's own element among the grammar's nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pattern {
    Empty,
    NotAllowed,
    Text,
    Choice(Id, Id),
    Group(Id, Id),
    Interleave(Id, Id),
    /// The rest of an open element, and what follows its end.
    After(Id, Id),
    Repeat(Id),
    List(Id),
    Element(usize),
    Attribute(usize, Id),
    Value(usize),
    /// With the values that are excepted.
    Data(usize, Id),
}

pub struct Grammar {
    /// Each with whether it matches nothing at all.
    patterns: Vec<(Pattern, bool)>,
    ids: HashMap<Pattern, Id>,
    nodes: Vec<Node>,
    _document: Held,
    pub(super) contents: HashMap<usize, Id>,
    pub(super) start: Id,
}

#[derive(Clone, Copy)]
enum Event<'a> {
    Open(&'a Node),
    Attribute(&'a Node),
    /// The end of a start tag.
    Opened,
    Text(&'a str),
    Close,
}

impl Grammar {
    pub(super) fn new(document: &Node) -> Self {
        let patterns = vec![(Pattern::Empty, true), (Pattern::NotAllowed, false)];
        Self {
            patterns,
            ids: HashMap::default(),
            nodes: Vec::new(),
            _document: Held::new(document),
            contents: HashMap::default(),
            start: EMPTY,
        }
    }

    pub(super) fn keep(&mut self, node: &Node) -> usize {
        self.nodes.push(node.clone());
        self.nodes.len() - 1
    }

    fn is_optional(&self, id: Id) -> bool {
        self.patterns[id].1
    }

    fn offers(&self, choice: Id, option: Id) -> bool {
        choice == option
            || matches!(self.patterns[choice].0, Pattern::Choice(left, right) if left == option || right == option)
    }

    pub(super) fn add(&mut self, pattern: Pattern) -> Id {
        use Pattern::{After, Choice, Group, Interleave, Repeat};
        let is_optional = match pattern {
            Choice(NOT_ALLOWED, other) | Choice(other, NOT_ALLOWED) => return other,
            Choice(left, right) if self.offers(left, right) => return left,
            Choice(left, right) if self.offers(right, left) => return right,
            Group(left, right) | Interleave(left, right) | After(left, right)
                if left == NOT_ALLOWED || right == NOT_ALLOWED =>
            {
                return NOT_ALLOWED;
            }
            Group(EMPTY, other) | Group(other, EMPTY) | Interleave(EMPTY, other) | Interleave(other, EMPTY) => {
                return other;
            }
            Repeat(inner @ (EMPTY | NOT_ALLOWED)) => return inner,
            Choice(left, right) => self.is_optional(left) || self.is_optional(right),
            Group(left, right) | Interleave(left, right) => self.is_optional(left) && self.is_optional(right),
            Repeat(inner) => self.is_optional(inner),
            other => other == Pattern::Text,
        };
        *self.ids.entry(pattern).or_insert_with(|| {
            self.patterns.push((pattern, is_optional));
            self.patterns.len() - 1
        })
    }

    /// Joins patterns in a balanced tree, so that a long list is not deep.
    pub(super) fn join(&mut self, patterns: &[Id], join: fn(Id, Id) -> Pattern) -> Id {
        let [_, _, ..] = patterns else { return patterns.first().copied().unwrap_or(EMPTY) };
        let (left, right) = patterns.split_at(patterns.len() / 2);
        let pattern = join(self.join(left, join), self.join(right, join));
        self.add(pattern)
    }

    /// Puts a derivative back among its neighbours. After a start tag, these belong behind the element's end.
    fn rejoin(&mut self, derived: Id, event: Event<'_>, join: &dyn Fn(Id) -> Pattern) -> Id {
        let pattern = match (event, self.patterns[derived].0) {
            (Event::Open(_), Pattern::After(inside, rest)) => Pattern::After(inside, self.add(join(rest))),
            (Event::Open(_), Pattern::Choice(left, right)) => {
                Pattern::Choice(self.rejoin(left, event, join), self.rejoin(right, event, join))
            }
            _ => join(derived),
        };
        self.add(pattern)
    }

    fn takes_value(&mut self, host: &mut dyn Host, id: Id, text: &str) -> bool {
        let derived = self.derive(host, id, Event::Text(text));
        self.is_optional(derived) || (self.is_optional(id) && is_blank(text.as_bytes()))
    }

    fn takes_text(&mut self, host: &mut dyn Host, pattern: Pattern, text: &str) -> bool {
        let typed = |node: &Node| node.value_of("type").unwrap_or("token".into());
        match pattern {
            Pattern::List(items) => {
                let rest =
                    text.split_ascii_whitespace().fold(items, |rest, word| self.derive(host, rest, Event::Text(word)));
                self.is_optional(rest)
            }
            Pattern::Value(at) => {
                let (builtin, own) = (&typed(&self.nodes[at]), self.nodes[at].string());
                Subject { value: &datatypes::normalise(builtin, text), builtin }
                    .compare(&datatypes::normalise(builtin, &own))
                    .is_some_and(|it| it.is_eq())
            }
            Pattern::Data(at, excepted) => {
                let builtin = &typed(&self.nodes[at]);
                let subject = Subject { value: &datatypes::normalise(builtin, text), builtin };
                let mut facets = self.nodes[at].elements().filter_map(|it| Some((it.value_of("name")?, it.string())));
                datatypes::accepts(host, builtin, subject.value) == Some(true)
                    && facets.all(|(facet, limit)| subject.breaks(host, &facet, &limit).is_none())
                    && !self.takes_value(host, excepted, text)
            }
            _ => false,
        }
    }

    fn derive(&mut self, host: &mut dyn Host, id: Id, event: Event<'_>) -> Id {
        use Pattern::{After, Choice, Group, Interleave, Repeat};
        let verdict = |is_taken| if is_taken { EMPTY } else { NOT_ALLOWED };
        let pattern = match (self.patterns[id].0, event) {
            _ if !host.may_continue() => return NOT_ALLOWED,
            (Choice(left, right), _) => Choice(self.derive(host, left, event), self.derive(host, right, event)),
            (After(inside, rest), Event::Close) if self.is_optional(inside) => return rest,
            (_, Event::Close) | (Pattern::Attribute(..), Event::Opened) => return NOT_ALLOWED,
            (After(inside, rest), _) => {
                let derived = self.derive(host, inside, event);
                return self.rejoin(derived, event, &|it| After(it, rest));
            }
            (Group(left, right), Event::Opened) => {
                Group(self.derive(host, left, event), self.derive(host, right, event))
            }
            (Interleave(left, right), Event::Opened) => {
                Interleave(self.derive(host, left, event), self.derive(host, right, event))
            }
            (Repeat(inner), Event::Opened) => Repeat(self.derive(host, inner, event)),
            (_, Event::Opened) | (Pattern::Text, Event::Text(_)) => return id,
            (Group(left, right), Event::Open(_) | Event::Text(_)) => {
                let first = self.derive(host, left, event);
                let second = if self.is_optional(left) { self.derive(host, right, event) } else { NOT_ALLOWED };
                Choice(self.rejoin(first, event, &|it| Group(it, right)), second)
            }
            (both @ (Group(left, right) | Interleave(left, right)), _) => {
                let join = if matches!(both, Group(..)) { Group } else { Interleave };
                let (first, second) = (self.derive(host, left, event), self.derive(host, right, event));
                Choice(
                    self.rejoin(first, event, &|it| join(it, right)),
                    self.rejoin(second, event, &|it| join(left, it)),
                )
            }
            (Repeat(inner), _) => {
                let (derived, again) = (self.derive(host, inner, event), self.add(Choice(id, EMPTY)));
                return self.rejoin(derived, event, &|it| Group(it, again));
            }
            (Pattern::Element(at), Event::Open(node)) if takes_name(&self.nodes[at], node) => {
                After(self.contents.get(&self.nodes[at].address()).copied().unwrap_or(NOT_ALLOWED), EMPTY)
            }
            (Pattern::Attribute(at, value), Event::Attribute(node)) => {
                return verdict(takes_name(&self.nodes[at], node) && self.takes_value(host, value, &node.string()));
            }
            (leaf, Event::Text(text)) => return verdict(self.takes_text(host, leaf, text)),
            _ => return NOT_ALLOWED,
        };
        self.add(pattern)
    }

    fn advance(&mut self, host: &mut dyn Host, state: &mut Id, event: Event<'_>) -> bool {
        *state = self.derive(host, *state, event);
        *state != NOT_ALLOWED
    }

    /// Gives the first problem.
    pub fn check(&mut self, host: &mut dyn Host, document: &Node) -> Option<Problem> {
        let Some(root) = document.root_element() else {
            return Some(Problem::at(document, 22, "Expecting an element, got nothing"));
        };
        let (mut state, mut text) = (self.start, String::new());
        for step in root.walk() {
            let (Step::Enter(node) | Step::Leave(node)) = &step;
            let (is_start, name) = (matches!(step, Step::Enter(_)), &node.name);
            if !node.is_element() {
                (is_start && (node.is_text() || node.kind == crate::Kind::Reference)).then(|| text += &node.string());
                continue;
            }
            let passed = std::mem::take(&mut text);
            if !is_blank(passed.as_bytes()) && !self.advance(host, &mut state, Event::Text(&passed)) {
                let holder = node.parent().filter(|_| is_start).unwrap_or_else(|| node.clone());
                return Some(Problem::at(&holder, 25, format!("Element {} failed to validate content", holder.name)));
            } else if is_blank(passed.as_bytes()) && !is_start && node.elements().next().is_none() {
                let derived = self.derive(host, state, Event::Text(&passed));
                state = self.add(Pattern::Choice(state, derived));
            }
            let (code, message) = if !is_start {
                if self.advance(host, &mut state, Event::Close) {
                    continue;
                }
                (22, "Expecting an element , got nothing".into())
            } else if !self.advance(host, &mut state, Event::Open(node)) {
                (38, format!("Did not expect element {name} there"))
            } else if let Some(refused) =
                node.attributes().find(|it| !self.advance(host, &mut state, Event::Attribute(it)))
            {
                (27, format!("Invalid attribute {} for element {name}", refused.name))
            } else if !self.advance(host, &mut state, Event::Opened) {
                (24, format!("Element {name} failed to validate attributes"))
            } else {
                continue;
            };
            return Some(Problem::at(node, code, message));
        }
        None
    }
}
