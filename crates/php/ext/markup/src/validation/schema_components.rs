//! The components of an XML Schema, which stay the elements that define them.

use super::particles::{Particle, Term};
use crate::parser::Options;
use crate::{Host, Level, Node, Problem, Resource, builder, names, uri};
use creole_heap::{HashMap, HashSet};

pub const XSD_URI: &str = "http://www.w3.org/2001/XMLSchema";
/// Limits chains of definitions, which may be circular.
pub const DEEPEST: usize = 64;
const MOST_PARTICLES: usize = 100_000;

#[derive(Clone)]
pub enum Type {
    Builtin(String),
    Defined(Node),
}

impl Type {
    pub fn any() -> Self {
        Self::Builtin("anyType".into())
    }
}

/// What a complex type allows.
#[derive(Default)]
pub struct Complex {
    /// The leaves are declarations of elements, and wildcards.
    pub particle: Option<Particle<Node>>,
    pub is_mixed: bool,
    pub is_simple: bool,
    /// Each use, with its declaration.
    pub attributes: Vec<(Node, Node)>,
    pub wildcards: Vec<Node>,
}

#[derive(Default)]
pub struct Schema {
    /// The documents, each with its target namespace.
    documents: Vec<(Node, String)>,
    /// By kind, namespace and name. Both kinds of type are `type`.
    globals: HashMap<(String, String, String), Node>,
}

pub fn parts(node: &Node) -> impl Iterator<Item = Node> + use<> {
    node.elements().filter(|it| it.is_in(XSD_URI) && &*it.name != "annotation")
}

pub fn part(node: &Node, names: &[&str]) -> Option<Node> {
    parts(node).find(|it| names.contains(&&*it.name))
}

pub fn is_true(node: &Node, attribute: &str) -> bool {
    matches!(node.value_of(attribute).as_deref(), Some("true" | "1"))
}

/// A name as messages show it.
pub fn expanded((uri, name): &(String, String)) -> String {
    if uri.is_empty() { name.clone() } else { format!("{{{uri}}}{name}") }
}

pub fn resolve(at: &Node, name: &str) -> (String, String) {
    let (prefix, local) = names::split(name.trim());
    (at.namespace_of_prefix(prefix).map(|it| it.uri.clone()).unwrap_or_default(), local.into())
}

impl Schema {
    /// Reads a schema and those that it brings in. Reports why it cannot.
    pub fn load(host: &mut dyn Host, document: Node) -> Option<Self> {
        let (mut schema, mut seen) = (Self::default(), document.document_url().into_iter().collect::<HashSet<_>>());
        let mut waiting = vec![(document, String::new())];
        while let Some((document, inherited)) = waiting.pop() {
            let Some(root) = document.root_element().filter(|it| &*it.name == "schema" && it.is_in(XSD_URI)) else {
                let url = document.document_url().unwrap_or("in_memory_buffer".into());
                host.report(Problem::new(
                    Level::Error,
                    1772,
                    format!("The XML document '{url}' is not a schema document."),
                ));
                return None;
            };
            let target = root.value_of("targetNamespace").unwrap_or(inherited);
            for child in parts(&root) {
                if let Some(location) = child.value_of("schemaLocation") {
                    let (url, is_import) =
                        (uri::resolve(child.base_uri().as_deref(), &location), &*child.name == "import");
                    if seen.insert(url.clone()) {
                        let bytes = host.load(Resource { public: None, url: &url, doctype: None });
                        match bytes.and_then(|bytes| {
                            builder::parse(host, &bytes, Some(url.clone()), Options(Options::SUBSTITUTE))
                        }) {
                            Some(loaded) => {
                                waiting.push((loaded, if is_import { String::new() } else { target.clone() }))
                            }
                            None if is_import => {}
                            None => {
                                let complaint = format!("Failed to load the document '{url}' for inclusion.");
                                host.report(Problem::at(
                                    &child,
                                    3050,
                                    format!("Element '{{{XSD_URI}}}include': {complaint}"),
                                ));
                                return None;
                            }
                        }
                    }
                } else if let Some(name) = child.value_of("name") {
                    let kind = if child.name.ends_with("Type") { "type" } else { &child.name };
                    schema.globals.entry((kind.into(), target.clone(), name)).or_insert(child);
                }
            }
            schema.documents.push((document, target));
        }
        schema.check_references(host).then_some(schema)
    }

    fn check_references(&self, host: &mut dyn Host) -> bool {
        let mut is_sound = true;
        for node in self.documents.iter().flat_map(|it| it.0.subtree()).filter(|it| it.is_in(XSD_URI)) {
            for (attribute, kind) in [("type", "type"), ("base", "type"), ("itemType", "type"), ("ref", &*node.name)] {
                let Some(name) = node.value_of(attribute) else { continue };
                let full = resolve(&node, &name);
                let is_builtin = full.0 == crate::XML_URI
                    || (full.0 == XSD_URI && super::datatypes::accepts(host, &full.1, "").is_some());
                if !is_builtin && self.named(kind, &node, &name).is_none() {
                    let subject = format!("Element '{{{XSD_URI}}}{}', attribute '{attribute}'", node.name);
                    let what = if kind == "type" { "type definition".into() } else { format!("{kind} declaration") };
                    host.report(Problem::at(
                        &node,
                        3004,
                        format!("{subject}: The QName value '{}' does not resolve to a(n) {what}.", expanded(&full)),
                    ));
                    is_sound = false;
                }
            }
        }
        is_sound
    }

    pub fn target(&self, node: &Node) -> String {
        let document = node.document();
        self.documents.iter().find(|it| Some(&it.0) == document.as_ref()).map(|it| it.1.clone()).unwrap_or_default()
    }

    pub fn global(&self, kind: &str, (uri, name): (String, String)) -> Option<Node> {
        self.globals.get(&(kind.into(), uri, name)).cloned()
    }

    /// The component that a qualified name means at a node.
    pub fn named(&self, kind: &str, at: &Node, name: &str) -> Option<Node> {
        let (uri, local) = resolve(at, name);
        let adopted = || self.global(kind, (self.target(at), local.clone())).filter(|_| uri.is_empty());
        self.global(kind, (uri.clone(), local.clone())).or_else(adopted)
    }

    pub fn named_type(&self, at: &Node, name: &str) -> Option<Type> {
        let (uri, local) = resolve(at, name);
        self.named("type", at, name).map(Type::Defined).or((uri == XSD_URI).then_some(Type::Builtin(local)))
    }

    /// The type that a node names in an attribute, or defines in place.
    pub fn type_in(&self, node: &Node, attribute: &str) -> Option<Type> {
        let named = node.value_of(attribute).and_then(|name| self.named_type(node, &name));
        named.or_else(|| part(node, &["simpleType", "complexType"]).map(Type::Defined))
    }

    /// A declaration, and then the heads of the substitution groups that it is in.
    pub fn heads(&self, declaration: &Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(declaration.clone()), |it| {
            self.named("element", it, &it.value_of("substitutionGroup")?)
        })
        .take(DEEPEST)
    }

    /// What a node refers to, or else the node.
    fn referent(&self, node: &Node) -> Node {
        node.value_of("ref").and_then(|name| self.named(&node.name, node, &name)).unwrap_or_else(|| node.clone())
    }

    /// The namespace and the name that a declaration gives an element or an attribute.
    pub fn declared_name(&self, declaration: &Node) -> (String, String) {
        if let Some(name) = declaration.value_of("ref") {
            return resolve(declaration, &name);
        }
        let root = declaration.root_element();
        let form = declaration
            .value_of("form")
            .or_else(|| root.as_ref()?.value_of(&format!("{}FormDefault", declaration.name)));
        let is_qualified = declaration.parent() == root || form.is_some_and(|it| it == "qualified");
        (
            if is_qualified { self.target(declaration) } else { String::new() },
            declaration.value_of("name").unwrap_or_default(),
        )
    }

    pub fn wildcard_allows(&self, wildcard: &Node, uri: &str) -> bool {
        let target = self.target(wildcard);
        wildcard.value_of("namespace").unwrap_or("##any".into()).split_ascii_whitespace().any(|allowed| match allowed {
            "##any" => true,
            "##other" => !uri.is_empty() && uri != target,
            "##local" => uri.is_empty(),
            "##targetNamespace" => uri == target,
            _ => uri == allowed,
        })
    }

    fn particle(&self, node: &Node, depth: usize, budget: &mut usize) -> Option<Particle<Node>> {
        *budget = budget.checked_sub(1).filter(|_| depth < DEEPEST)?;
        let mut inner = |parent: &Node| parts(parent).filter_map(|it| self.particle(&it, depth + 1, budget)).collect();
        let term = match &*node.name {
            "element" | "any" => Term::Leaf(self.referent(node)),
            "sequence" | "group" => Term::Sequence(inner(&self.referent(node))),
            "choice" => Term::Choice(inner(node)),
            "all" => Term::All(inner(node)),
            _ => return None,
        };
        let count = |name| node.value_of(name).map_or(1, |it| it.trim().parse().unwrap_or(usize::MAX));
        Some(Particle { term, least: count("minOccurs"), most: count("maxOccurs") })
    }

    fn add_attributes(&self, complex: &mut Complex, holder: &Node) {
        let (mut waiting, mut seen) = (parts(holder).collect::<std::collections::VecDeque<_>>(), HashSet::default());
        while let Some(node) = waiting.pop_front() {
            let referent = self.referent(&node);
            match &*node.name {
                "attribute" => {
                    complex.attributes.retain(|it| self.declared_name(&it.1) != self.declared_name(&referent));
                    complex
                        .attributes
                        .extend(node.value_of("use").is_none_or(|it| it != "prohibited").then_some((node, referent)));
                }
                "attributeGroup" if seen.insert(referent.address()) => waiting.extend(parts(&referent)),
                "anyAttribute" => complex.wildcards.push(node),
                _ => {}
            }
        }
    }

    /// The `extension` or `restriction` of a type, if it has one.
    pub fn derivation(definition: &Node) -> Option<Node> {
        let content = part(definition, &["simpleContent", "complexContent"]);
        part(content.as_ref().unwrap_or(definition), &["extension", "restriction"])
    }

    /// A type, and then those that it derives from.
    pub fn lineage(&self, start: &Type) -> impl Iterator<Item = Type> {
        let base = |own: &Type| match own {
            Type::Defined(definition) => self.type_in(&Self::derivation(definition)?, "base"),
            Type::Builtin(_) => None,
        };
        std::iter::successors(Some(start.clone()), base).take(DEEPEST)
    }

    pub fn complex(&self, definition: &Node) -> Complex {
        let (mut complex, mut budget) = (Complex::default(), MOST_PARTICLES);
        for own in self.lineage(&Type::Defined(definition.clone())).collect::<Vec<_>>().into_iter().rev() {
            let Type::Defined(own) = own else { continue };
            let (content, holder) = (
                part(&own, &["simpleContent", "complexContent"]),
                Self::derivation(&own).unwrap_or_else(|| own.clone()),
            );
            let extends = &*holder.name == "extension";
            let added = parts(&holder).find_map(|it| self.particle(&it, 0, &mut budget));
            complex.particle = match (complex.particle.take().filter(|_| extends), added) {
                (Some(base), Some(added)) => {
                    Some(Particle { term: Term::Sequence(vec![base, added]), least: 1, most: 1 })
                }
                (base, added) => base.or(added),
            };
            complex.is_mixed = (complex.is_mixed && extends)
                || is_true(&own, "mixed")
                || content.as_ref().is_some_and(|it| is_true(it, "mixed"));
            complex.is_simple = content.is_some_and(|it| &*it.name == "simpleContent");
            complex.wildcards.retain(|_| extends);
            self.add_attributes(&mut complex, &holder);
        }
        complex
    }
}
