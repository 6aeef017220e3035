//! Document types and what they declare.

use crate::validation::particles::Particle;
use crate::{Detail, Kind, Node};
use creole_heap::HashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Clone)]
pub enum Model {
    Empty,
    Any,
    /// Text, and the elements of these names.
    Mixed(Vec<String>),
    /// With its spelling.
    Children(Rc<Particle<String>>, String),
}

#[derive(Clone)]
pub struct AttributeRule {
    pub element: String,
    /// Its keyword; empty for an enumeration.
    pub kind: &'static str,
    pub choices: Vec<String>,
    pub is_required: bool,
    pub is_fixed: bool,
    pub default: Option<Vec<u8>>,
}

/// A doctype's declarations by name. Those of attributes go by the name of their element.
#[derive(Clone, Default)]
pub struct Index {
    entities: HashMap<(bool, Rc<str>), Node>,
    elements: HashMap<Rc<str>, Node>,
    attributes: HashMap<String, Vec<Node>>,
}

/// What a doctype or one of its children says.
#[derive(Clone, Default)]
pub struct Declaration {
    pub public: Option<String>,
    pub system: Option<String>,
    /// The system identifier, resolved.
    pub url: Option<String>,
    pub notation: Option<String>,
    pub is_parameter: bool,
    pub model: Option<Model>,
    pub rule: Option<AttributeRule>,
    /// As it is saved.
    pub written: Vec<u8>,
    /// The bytes that an entity expands to, once that is known.
    pub size: Cell<Option<usize>>,
    pub index: RefCell<Index>,
}

impl Declaration {
    pub(crate) fn unindexed(&self) -> Self {
        Self { index: RefCell::default(), ..self.clone() }
    }

    pub fn into_node(self, kind: Kind, name: &str, content: Vec<u8>) -> Node {
        Node::detailed(kind, name.into(), content, Some(Detail::Declaration(self)))
    }
}

impl Node {
    pub fn new_doctype(name: &str, public: Option<String>, system: Option<String>) -> Self {
        Declaration { public, system, ..Declaration::default() }.into_node(Kind::Doctype, name, Vec::new())
    }

    pub fn declaration(&self) -> Option<&Declaration> {
        if let Detail::Declaration(declaration) = self.detail.as_deref()? { Some(declaration) } else { None }
    }

    pub fn rule(&self) -> Option<&AttributeRule> {
        self.declaration()?.rule.as_ref()
    }

    /// Adds a child to a doctype, unless an earlier one has declared the same thing.
    pub(crate) fn add_declaration(&self, node: &Self) {
        if let (Some(own), Some(new)) = (self.declaration(), node.declaration()) {
            let (mut index, name) = (own.index.borrow_mut(), node.name.clone());
            let first = match (node.kind, &new.rule) {
                (Kind::Entity, _) => index.entities.entry((new.is_parameter, name)).or_insert_with(|| node.clone()),
                (Kind::ElementRule, _) => index.elements.entry(name).or_insert_with(|| node.clone()),
                (_, Some(rule)) => {
                    let all = index.attributes.entry(rule.element.clone()).or_default();
                    if all.iter().any(|it| it.name == name) {
                        return;
                    }
                    all.push(node.clone());
                    node
                }
                _ => node,
            };
            if first != node {
                return;
            }
        }
        self.append(node);
    }

    pub fn doctype(&self) -> Option<Self> {
        self.document()?.children().find(|it| it.kind == Kind::Doctype)
    }

    pub fn root_element(&self) -> Option<Self> {
        self.document()?.elements().next()
    }

    /// Asks the internal subset and then the external one.
    fn look_up<T, Found: IntoIterator<Item = T>>(&self, find: impl Fn(&Index) -> Found) -> impl Iterator<Item = T> {
        let subsets = self.doctype().into_iter().chain(self.with_document(|it| it.external_subset.clone()).flatten());
        subsets.filter_map(move |subset| Some(find(&subset.declaration()?.index.borrow()))).flatten()
    }

    pub fn entity_named(&self, name: &Rc<str>, is_parameter: bool) -> Option<Self> {
        self.look_up(|index| index.entities.get(&(is_parameter, name.clone())).cloned()).next()
    }

    /// What a reference refers to.
    pub fn entity(&self) -> Option<Self> {
        self.entity_named(&self.name, false)
    }

    pub fn element_model(&self) -> Option<Model> {
        self.look_up(|index| index.elements.get(&*self.qualified_name())?.declaration()?.model.clone()).next()
    }

    pub fn attribute_rules(&self, element: &str) -> Vec<Self> {
        self.look_up(|index| index.attributes.get(element).cloned()).flatten().collect()
    }

    /// The declaration of one of this element's attributes.
    pub fn attribute_rule(&self, name: &str) -> Option<Self> {
        let find =
            |index: &Index| index.attributes.get(&self.qualified_name())?.iter().find(|it| *it.name == *name).cloned();
        self.look_up(find).next()
    }

    /// What the doctype gives an attribute that this element lacks.
    pub fn default_value(&self, name: &str) -> Option<Vec<u8>> {
        self.attribute_rule(name)?.rule()?.default.clone()
    }
}
