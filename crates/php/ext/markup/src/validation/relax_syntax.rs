//! Reading a RELAX NG grammar in its XML syntax.

use super::relax::{EMPTY, Grammar, Id, NOT_ALLOWED, Pattern};
use crate::parser::Options;
use crate::{Host, Node, Problem, Resource, builder, names, uri};
use creole_heap::HashMap;

const RELAX_URI: &str = "http://relaxng.org/ns/structure/1.0";
const DEEPEST: usize = 200;

fn parts(node: &Node) -> impl Iterator<Item = Node> + use<> {
    node.elements().filter(|it| it.is_in(RELAX_URI))
}

/// Whether a name class, or the `name` of an element or attribute pattern, takes a node.
pub fn takes_name(class: &Node, node: &Node) -> bool {
    let inherited = || class.lineage().find_map(|it| it.value_of("ns")).unwrap_or_default();
    let is_named = |name: &str, default: String| {
        let (prefix, local) = names::split(name.trim());
        let uri = class.namespace_of_prefix(prefix).filter(|_| !prefix.is_empty()).map_or(default, |it| it.uri.clone());
        *node.name == *local && node.is_in(&uri)
    };
    let is_excepted = || parts(class).any(|it| takes_name(&it, node));
    match (&*class.name, class.value_of("name")) {
        ("attribute", Some(name)) => is_named(&name, class.value_of("ns").unwrap_or_default()),
        (_, Some(name)) => is_named(&name, inherited()),
        ("element" | "attribute", None) => parts(class).next().is_some_and(|it| takes_name(&it, node)),
        ("name", _) => is_named(&class.string(), inherited()),
        ("anyName", _) => !is_excepted(),
        ("nsName", _) => node.is_in(&inherited()) && !is_excepted(),
        _ => is_excepted(),
    }
}

struct Reader<'a> {
    host: &'a mut dyn Host,
    grammar: Grammar,
    /// The patterns of definitions by their grammar and name; `None` while one is being read.
    defined: HashMap<(usize, String), Option<Id>>,
    /// The elements whose content is still to be read.
    waiting: Vec<Node>,
    depth: usize,
}

impl Reader<'_> {
    fn fail<T>(&mut self, at: &Node, message: impl Into<String>) -> Option<T> {
        self.host.report(Problem::at(at, 1000, message));
        None
    }

    /// Puts what `include` and `externalRef` name in their places.
    fn expand(&mut self, root: &Node, depth: usize) -> Option<()> {
        let is_link = |it: &Node| it.is_in(RELAX_URI) && matches!(&*it.name, "include" | "externalRef");
        for link in root.subtree().filter(is_link).collect::<Vec<_>>() {
            let url = uri::resolve(link.base_uri().as_deref(), &link.value_of("href")?);
            let bytes = (depth < 20 && self.host.may_continue())
                .then(|| self.host.load(Resource { public: None, url: &url, doctype: None }));
            let Some(loaded) =
                bytes.flatten().and_then(|it| builder::parse(self.host, &it, Some(url.clone()), Options::default()))
            else {
                return self.fail(&link, format!("xmlRelaxNG: could not load {url}"));
            };
            self.expand(&loaded, depth + 1)?;
            let (included, own) = (loaded.root_element()?, Self::definitions(&link));
            if &*link.name == "include" {
                let is_overridden = |it: &Node| own.iter().any(|own| own.value_of("name") == it.value_of("name"));
                Self::definitions(&included).into_iter().filter(is_overridden).for_each(|it| it.detach());
            }
            link.append(&included);
        }
        Some(())
    }

    /// The `start` and `define` elements of a grammar.
    fn definitions(grammar: &Node) -> Vec<Node> {
        let is_definition = |it: &Node| matches!(&*it.name, "start" | "define");
        let next = |it: &Node| if is_definition(it) { it.following_subtree(grammar) } else { it.following(grammar) };
        std::iter::successors(Some(grammar.clone()), next)
            .filter(|it| it.is_in(RELAX_URI) && is_definition(it))
            .collect()
    }

    /// An empty name means the start.
    fn definition(&mut self, grammar: &Node, name: &str) -> Option<Id> {
        let key = (grammar.address(), name.to_owned());
        match self.defined.get(&key) {
            Some(&Some(known)) => return Some(known),
            Some(None) => return self.fail(grammar, format!("Detected a cycle in {name} references")),
            None => self.defined.insert(key.clone(), None),
        };
        let mut bodies = Self::definitions(grammar);
        bodies.retain(|it| it.value_of("name").unwrap_or_default().trim() == name);
        if bodies.is_empty() {
            return self.fail(
                grammar,
                if name.is_empty() {
                    "grammar has no <start>".into()
                } else {
                    format!("Reference {name} has no matching definition")
                },
            );
        }
        let interleaves = bodies.iter().any(|it| it.value_of("combine").is_some_and(|it| it == "interleave"));
        let patterns = bodies.iter().map(|it| self.joined(parts(it), Pattern::Group)).collect::<Option<Vec<_>>>()?;
        let pattern = self.grammar.join(&patterns, if interleaves { Pattern::Interleave } else { Pattern::Choice });
        self.defined.insert(key, Some(pattern));
        Some(pattern)
    }

    fn joined(&mut self, nodes: impl Iterator<Item = Node>, join: fn(Id, Id) -> Pattern) -> Option<Id> {
        let patterns = nodes.map(|it| self.pattern(&it)).collect::<Option<Vec<_>>>()?;
        Some(self.grammar.join(&patterns, join))
    }

    fn content(node: &Node) -> impl Iterator<Item = Node> + use<> {
        parts(node).skip(node.value_of("name").is_none().into())
    }

    fn pattern(&mut self, node: &Node) -> Option<Id> {
        if self.depth > DEEPEST || !self.host.may_continue() {
            return self.fail(node, "The grammar is nested too deeply");
        }
        self.depth += 1;
        let pattern = self.read(node)?;
        self.depth -= 1;
        Some(pattern)
    }

    fn read(&mut self, node: &Node) -> Option<Id> {
        let pattern = match &*node.name {
            "empty" => return Some(EMPTY),
            "notAllowed" => return Some(NOT_ALLOWED),
            "group" | "externalRef" => return self.joined(parts(node), Pattern::Group),
            "choice" | "except" => return self.joined(parts(node), Pattern::Choice),
            "interleave" => return self.joined(parts(node), Pattern::Interleave),
            "grammar" => return self.definition(node, ""),
            "ref" | "parentRef" => {
                let is_scope =
                    |it: &Node| &*it.name == "grammar" && it.parent().is_none_or(|it| &*it.name != "include");
                let grammar = node.lineage().filter(is_scope).nth((&*node.name == "parentRef").into())?;
                return self.definition(&grammar, node.value_of("name")?.trim());
            }
            "text" => Pattern::Text,
            "element" => {
                self.waiting.push(node.clone());
                Pattern::Element(self.grammar.keep(node))
            }
            "attribute" => {
                let text = self.grammar.add(Pattern::Text);
                let value = Self::content(node).next().map_or(Some(text), |it| self.pattern(&it))?;
                Pattern::Attribute(self.grammar.keep(node), value)
            }
            "value" => Pattern::Value(self.grammar.keep(node)),
            "data" => {
                let excepted =
                    parts(node).find(|it| &*it.name == "except").map_or(Some(NOT_ALLOWED), |it| self.pattern(&it))?;
                Pattern::Data(self.grammar.keep(node), excepted)
            }
            name @ ("optional" | "zeroOrMore" | "oneOrMore" | "list" | "mixed") => {
                let inner = self.joined(parts(node), Pattern::Group)?;
                match name {
                    "optional" => Pattern::Choice(inner, EMPTY),
                    "zeroOrMore" => Pattern::Choice(self.grammar.add(Pattern::Repeat(inner)), EMPTY),
                    "oneOrMore" => Pattern::Repeat(inner),
                    "list" => Pattern::List(inner),
                    _ => Pattern::Interleave(inner, self.grammar.add(Pattern::Text)),
                }
            }
            other => return self.fail(node, format!("Unexpected node {other} is not a pattern")),
        };
        Some(self.grammar.add(pattern))
    }
}

impl Grammar {
    /// Reports why it cannot.
    pub fn load(host: &mut dyn Host, document: Node) -> Option<Self> {
        let mut reader =
            Reader { host, grammar: Self::new(&document), defined: HashMap::default(), waiting: Vec::new(), depth: 0 };
        let Some(root) = document.root_element().filter(|it| it.is_in(RELAX_URI)) else {
            return reader.fail(&document, "xmlRelaxNGParse: schemas is empty");
        };
        reader.expand(&root, 0)?;
        reader.grammar.start = reader.pattern(&root)?;
        while let Some(element) = reader.waiting.pop() {
            if Reader::content(&element).next().is_none() {
                return reader.fail(&element, "xmlRelaxNGParseElement: element has no content");
            }
            let content = reader.joined(Reader::content(&element), Pattern::Group)?;
            reader.grammar.contents.insert(element.address(), content);
        }
        Some(reader.grammar)
    }
}
