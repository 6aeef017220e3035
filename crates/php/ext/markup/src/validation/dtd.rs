//! Checking a document against its doctype.

use crate::content::{DEEPEST_ENTITY, is_blank};
use crate::declarations::{AttributeRule, Declaration, Model};
use crate::names::{continues_name, is_name};
use crate::{Kind, Node, Problem};
use creole_heap::HashSet;

#[derive(Default)]
struct Checker {
    problems: Vec<Problem>,
    ids: HashSet<String>,
    /// Each element with the name of an attribute, and the ID that this refers to.
    references: Vec<(Node, String, String)>,
}

/// The elements and the real text among some children, with entities in place of their references.
fn significant(parent: &Node, depth: usize, found: &mut Vec<Node>) {
    for child in parent.children() {
        match child.kind {
            Kind::Reference if depth < DEEPEST_ENTITY => {
                drop(child.entity().inspect(|it| significant(it, depth + 1, found)))
            }
            Kind::Element | Kind::CData => found.push(child),
            Kind::Text if !is_blank(&child.data()) => found.push(child),
            _ => {}
        }
    }
}

impl Checker {
    fn report(&mut self, node: &Node, code: u32, message: String) {
        self.problems.push(Problem::at(node, code, message));
    }

    fn content(&mut self, element: &Node) {
        let (name, mut children) = (element.qualified_name(), Vec::new());
        significant(element, 0, &mut children);
        match element.element_model() {
            None => self.report(element, 534, format!("No declaration for element {}", element.name)),
            Some(Model::Empty) if element.first().is_some() => {
                self.report(element, 528, format!("Element {name} was declared EMPTY this one has content"));
            }
            Some(Model::Mixed(names)) if names.is_empty() && children.iter().any(Node::is_element) => {
                self.report(element, 529, format!("Element {name} was declared #PCDATA but contains non text nodes"));
            }
            Some(Model::Mixed(names)) => {
                for child in children.iter().filter(|it| it.is_element() && !names.contains(&it.qualified_name())) {
                    self.report(
                        element,
                        515,
                        format!(
                            "Element {} is not declared in {name} list of possible children",
                            child.qualified_name()
                        ),
                    );
                }
            }
            Some(Model::Children(particle, spelling)) => {
                let names: Vec<_> =
                    children.iter().map(|it| if it.is_element() { it.qualified_name() } else { "#".into() }).collect();
                if !particle.run(names.len(), &|leaf, at| *leaf == names[at]).is_match {
                    let ends_blank = element.last().is_some_and(|it| !children.contains(&it));
                    let got = format!(
                        "({}{})",
                        names.join(" ").replace('#', "CDATA"),
                        if ends_blank && !names.is_empty() { " " } else { "" }
                    );
                    let got = if element.first().is_some() { &got } else { "" };
                    self.report(
                        element,
                        504,
                        format!("Element {name} content does not follow the DTD, expecting {spelling}, got {got}"),
                    );
                }
            }
            Some(Model::Any | Model::Empty) => {}
        }
    }

    fn value(&mut self, element: &Node, name: &str, value: String, rule: &AttributeRule) {
        let (owner, words) = (&element.name, || value.split(' '));
        let is_token = |word: &str| !word.is_empty() && word.chars().all(continues_name);
        let is_well_spelled = match rule.kind {
            "ID" | "IDREF" | "ENTITY" => is_name(&value),
            "IDREFS" | "ENTITIES" => words().all(is_name),
            "NMTOKEN" => is_token(&value),
            "NMTOKENS" => words().all(is_token),
            _ => true,
        };
        if !is_well_spelled {
            self.report(element, 502, format!("Syntax of value for attribute {name} of {owner} is not valid"));
        }
        if let Some(fixed) = rule.default.as_ref().filter(|it| rule.is_fixed && **it != value.as_bytes()) {
            self.report(
                element,
                500,
                format!("Value for attribute {name} of {owner} is different from default \"{}\"", crate::lossy(fixed)),
            );
        }
        if !rule.choices.is_empty() && !rule.choices.contains(&value) {
            self.report(
                element,
                502,
                format!("Value \"{value}\" for attribute {name} of {owner} is not among the enumerated set"),
            );
        }
        match rule.kind {
            "ID" if !self.ids.insert(value.clone()) => self.report(element, 513, format!("ID {value} already defined")),
            "IDREF" | "IDREFS" => self.references.extend(words().map(|id| (element.clone(), name.into(), id.into()))),
            _ => {}
        }
    }

    fn attributes(&mut self, element: &Node) {
        let mut given: Vec<_> = element.attributes().map(|it| (it.qualified_name(), it.string())).collect();
        given.extend(element.declared.borrow().iter().map(|it| (it.attribute_name(), it.uri.clone())));
        let rules = element.attribute_rules(&element.qualified_name());
        for rule in rules.iter().filter(|it| it.rule().is_some_and(|it| it.is_required)) {
            if !given.iter().any(|it| *it.0 == *rule.name) {
                self.report(element, 518, format!("Element {} does not carry attribute {}", element.name, rule.name));
            }
        }
        for (name, value) in given {
            match rules.iter().find(|it| *it.name == *name).and_then(Node::rule) {
                Some(rule) => self.value(element, &name, value, rule),
                None => self.report(
                    element,
                    533,
                    format!("No declaration for attribute {name} of element {}", element.name),
                ),
            }
        }
    }
}

/// Loads the external subset if the document has one and lacks it. Gives the problem if that fails.
pub fn complete(host: &mut dyn crate::Host, document: &Node) -> Option<Problem> {
    let doctype =
        document.doctype().filter(|_| document.with_document(|it| it.external_subset.is_none()) == Some(true))?;
    let system = doctype.declaration()?.system.clone()?;
    let url = Some(crate::uri::resolve(document.document_url().as_deref(), &system));
    let subset =
        Declaration { url, ..doctype.declaration()?.unindexed() }.into_node(Kind::Doctype, &doctype.name, Vec::new());
    let is_loaded = crate::parser::Parser::load_external_subset(host, document, subset);
    (!is_loaded).then(|| Problem::at(document, 517, format!("Could not load the external subset \"{system}\"")))
}

/// The external subset, if there is one, has been loaded.
pub fn check(document: &Node) -> Vec<Problem> {
    let mut checker = Checker::default();
    match (document.doctype(), document.root_element()) {
        (None, _) => return vec![Problem::at(document, 522, "no DTD found!")],
        (_, None) => return vec![Problem::at(document, 523, "no root element")],
        (Some(doctype), Some(root)) if *doctype.name != root.qualified_name() => {
            checker.report(
                &root,
                531,
                format!("root and DTD name do not match '{}' and '{}'", root.name, doctype.name),
            );
        }
        _ => {}
    }
    for element in document.subtree().filter(Node::is_element) {
        checker.content(&element);
        checker.attributes(&element);
    }
    for (element, name, id) in std::mem::take(&mut checker.references) {
        if !checker.ids.contains(&id) {
            checker.report(&element, 536, format!("IDREF attribute {name} references an unknown ID \"{id}\""));
        }
    }
    checker.problems
}
