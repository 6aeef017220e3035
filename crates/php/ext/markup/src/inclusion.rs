//! XInclude.

use crate::parser::Options;
use crate::xpath::{self, Item};
use crate::{Host, Kind, Namespace, Node, Problem, Resource, builder, encoding::Charset, uri};

const DEEPEST: usize = 40;
/// Limits the nodes that inclusions add, since each document may include the next many times.
const MOST_NODES: usize = 5_000_000;

fn is_named(node: &Node, name: &str) -> bool {
    node.is_element()
        && *node.name == *name
        && ["2001", "2003"].iter().any(|year| node.is_in(&format!("http://www.w3.org/{year}/XInclude")))
}

struct Includer<'a> {
    host: &'a mut dyn Host,
    options: Options,
    /// The documents and parts that are being included.
    open: Vec<(String, Option<String>)>,
    added: usize,
    has_failed: bool,
}

impl Includer<'_> {
    fn fail(&mut self, at: &Node, code: u32, message: String) {
        self.has_failed = true;
        self.host.report(Problem::at(at, code, message));
    }

    /// What an XPointer chooses: an ID, or the schemes `xmlns`, `xpointer` and `element`.
    fn pointed(&mut self, document: &Node, pointer: &str) -> Option<Vec<Node>> {
        let (mut rest, mut namespaces) = (pointer.trim(), Vec::new());
        while let Some((binding, after)) = rest.strip_prefix("xmlns(").and_then(|it| it.split_once(')')) {
            namespaces.extend(binding.split_once('=').map(|(prefix, uri)| Namespace::new(prefix.trim(), uri.trim())));
            rest = after.trim_start();
        }
        match rest.strip_suffix(')').and_then(|it| it.split_once('(')) {
            Some(("element", steps)) => {
                let mut steps = steps.split('/');
                let start = steps
                    .next()
                    .filter(|id| !id.is_empty())
                    .map_or(Some(document.clone()), |id| document.element_with_id(id.as_bytes()))?;
                Some(vec![steps.try_fold(start, |node, number| {
                    node.elements().nth(number.parse::<usize>().ok()?.checked_sub(1)?)
                })?])
            }
            Some((_, expression)) => {
                match xpath::evaluate(&mut xpath::Plain(self.host, namespaces), expression, document)? {
                    Item::Nodes(nodes) if !nodes.is_empty() => Some(nodes),
                    _ => None,
                }
            }
            None => Some(vec![document.element_with_id(rest.as_bytes())?]),
        }
    }

    /// Copies of the nodes that an element stands for.
    fn fetch(&mut self, element: &Node, url: &str, href: &str) -> Option<Vec<Node>> {
        let mut load = || self.host.load(Resource { public: None, url, doctype: None });
        if element.value_of("parse").is_some_and(|it| it == "text") {
            let (charset, mut text) =
                (element.value_of("encoding").map_or(Some(Charset::Utf8), |it| Charset::named(&it))?, Vec::new());
            charset.decoder().decode(&load()?, &mut text);
            self.added += text.len() / 100;
            return Some(vec![Node::unnamed(Kind::Text, text)]);
        }
        let source = match href {
            "" => element.document()?,
            _ => load().and_then(|bytes| builder::parse(self.host, &bytes, Some(url.into()), self.options))?,
        };
        (!href.is_empty()).then(|| self.process(&source));
        let chosen =
            element.value_of("xpointer").map_or(Some(vec![source.clone()]), |it| self.pointed(&source, &it))?;
        let nodes = chosen
            .into_iter()
            .flat_map(|it| if it.kind == Kind::Document { it.children().collect() } else { vec![it] });
        let nodes = nodes.filter(|it| !matches!(it.kind, Kind::Doctype | Kind::Attribute | Kind::Namespace));
        let copies: Vec<_> = nodes.map(|it| it.copy(true, None)).collect();
        for copy in copies.iter().filter(|it| it.is_element() && href.contains('/')) {
            let folder =
                element.base_uri().and_then(|base| Some(base[..=base.rfind('/')?].to_owned())).unwrap_or_default();
            let base = url.strip_prefix(&folder).unwrap_or(url);
            base.contains('/').then(|| copy.set_attribute(Some(Namespace::xml()), "base", base.as_bytes()));
        }
        Some(copies)
    }

    fn include(&mut self, element: &Node) -> usize {
        let href = element.value_of("href").unwrap_or_default();
        let key = (uri::resolve(element.base_uri().as_deref(), &href), element.value_of("xpointer"));
        if self.open.contains(&key)
            || self.open.len() >= DEEPEST
            || self.added > MOST_NODES
            || !self.host.may_continue()
        {
            self.fail(element, 1600, format!("inclusion loop detected for {}", key.0));
            return 0;
        }
        self.open.push(key.clone());
        let mut count = 1;
        let nodes = self.fetch(element, &key.0, &href).or_else(|| {
            let fallback = element.children().find(|it| is_named(it, "fallback"))?;
            count += self.process(&fallback);
            Some(fallback.children().map(|it| it.copy(true, None)).collect())
        });
        self.open.pop();
        let Some((nodes, parent)) = nodes.zip(element.parent()) else {
            self.fail(element, 1604, format!("could not load {}, and no fallback was found", key.0));
            return 0;
        };
        self.added += nodes.iter().flat_map(Node::subtree).count() + 1;
        nodes.iter().for_each(|node| parent.insert(node, Some(element)));
        element.detach();
        count
    }

    fn process(&mut self, root: &Node) -> usize {
        let next =
            |node: &Node| if is_named(node, "include") { node.following_subtree(root) } else { node.following(root) };
        let found: Vec<_> =
            std::iter::successors(Some(root.clone()), next).filter(|it| is_named(it, "include")).collect();
        found.iter().map(|element| self.include(element)).sum()
    }
}

/// Gives the number of inclusions, or `None` if one failed.
pub fn process(host: &mut dyn Host, document: &Node, options: Options) -> Option<usize> {
    let open = document.document_url().map(|url| (url, None)).into_iter().collect();
    let mut includer = Includer { host, options, open, added: 0, has_failed: false };
    Some(includer.process(document)).filter(|_| !includer.has_failed)
}
