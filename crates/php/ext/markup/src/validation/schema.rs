//! Checking a document against an XML Schema.

use super::datatypes;
use super::facets::Subject;
pub use super::schema_components::Schema;
use super::schema_components::{Complex, DEEPEST, Type, expanded, is_true, part, parts};
use crate::content::is_blank;
use crate::xpath::{self, Item};
use crate::{Host, Kind, Namespace, Node, Problem};
use creole_heap::{HashMap, HashSet};
use std::rc::Rc;

const INSTANCE_URI: &str = "http://www.w3.org/2001/XMLSchema-instance";

const ELEMENT_ONLY: &str =
    "Character content other than whitespace is not allowed because the content type is 'element-only'.";

type Complaint = (u32, String);

enum Task {
    /// An element, with its declaration or the wildcard that took it. Without either, it is checked if it can be.
    Check(Node, Option<Node>),
    /// The identity constraints of an element's declaration, once the defaults are in.
    Identities(Node, Node),
    Report(Node, Complaint),
}

struct Checker<'a> {
    schema: &'a Schema,
    host: &'a mut dyn Host,
    adds_defaults: bool,
    complexes: HashMap<usize, Rc<Complex>>,
    /// The values of each key, by its name.
    keys: HashMap<String, HashSet<Vec<String>>>,
    problems: Vec<Problem>,
}

fn full_name(node: &Node) -> (String, String) {
    (node.uri(), node.name.to_string())
}

fn is_wildcard(leaf: &Node) -> bool {
    &*leaf.name == "any"
}

impl Checker<'_> {
    fn report(&mut self, node: &Node, (code, complaint): Complaint) {
        let element = node.parent().filter(|_| node.kind == Kind::Attribute).unwrap_or_else(|| node.clone());
        let attribute =
            if element == *node { String::new() } else { format!(", attribute '{}'", expanded(&full_name(node))) };
        let message = format!("Element '{}'{attribute}: {complaint}", expanded(&full_name(&element)));
        self.problems.push(Problem::at(&element, code, message));
    }

    fn invalid(&self, kind: &Type, variety: &str, value: &str) -> Complaint {
        let name = match kind {
            Type::Builtin(name) => Some(format!("xs:{name}")),
            Type::Defined(it) => it.value_of("name").map(|name| expanded(&(self.schema.target(it), name))),
        };
        let described = name.map_or(format!("local {variety} type"), |name| format!("{variety} type '{name}'"));
        let code = 1824 + ["atomic", "list", "union"].iter().position(|it| *it == variety).unwrap_or(0) as u32;
        (code, format!("'{value}' is not a valid value of the {described}."))
    }

    fn facets(&mut self, restriction: &Node, subject: &Subject<'_>) -> Option<Complaint> {
        let facets: Vec<_> =
            parts(restriction).filter_map(|it| Some((it.name.clone(), it.value_of("value")?))).collect();
        let limits = |name: &'static str| facets.iter().filter(move |it| *it.0 == *name).map(|it| it.1.as_str());
        let is_listed = |it| it == subject.value || subject.compare(it).is_some_and(std::cmp::Ordering::is_eq);
        if limits("enumeration").next().is_some() && !limits("enumeration").any(is_listed) {
            let set = limits("enumeration").map(|it| format!("'{it}'")).collect::<Vec<_>>().join(", ");
            return Some((
                1840,
                format!("[facet 'enumeration'] The value '{}' is not an element of the set {{{set}}}.", subject.value),
            ));
        }
        let mismatches: Option<Vec<_>> = limits("pattern").map(|it| subject.breaks(self.host, "pattern", it)).collect();
        let mut others = facets.iter().filter(|it| &*it.0 != "pattern");
        others.find_map(|it| subject.breaks(self.host, &it.0, &it.1)).or_else(|| mismatches?.pop())
    }

    fn value(&mut self, kind: &Type, value: &str, depth: usize) -> Option<Complaint> {
        let schema = self.schema;
        let lineage: Vec<_> = schema.lineage(kind).collect();
        let restrictions: Vec<_> = lineage
            .iter()
            .filter_map(|it| if let Type::Defined(it) = it { Schema::derivation(it) } else { None })
            .collect();
        let collapses = restrictions
            .iter()
            .any(|it| part(it, &["whiteSpace"]).and_then(|it| it.value_of("value")).is_some_and(|it| it == "collapse"));
        let (builtin, variety) = match lineage.last().filter(|_| depth < DEEPEST && self.host.may_continue())? {
            Type::Builtin(name) => (name.as_str(), None),
            Type::Defined(root) => {
                (if part(root, &["list"]).is_some() { "" } else { "token" }, part(root, &["list", "union"]))
            }
        };
        let normal = datatypes::normalise(if collapses { "token" } else { builtin }, value);
        let (variety, is_valid) = match variety {
            Some(list) if &*list.name == "list" => {
                let item = schema.type_in(&list, "itemType")?;
                ("list", normal.split_ascii_whitespace().all(|word| self.value(&item, word, depth + 1).is_none()))
            }
            Some(union) => {
                let names = union.value_of("memberTypes").unwrap_or_default();
                let named = names.split_ascii_whitespace().filter_map(|name| schema.named_type(&union, name));
                (
                    "union",
                    named.chain(parts(&union).map(Type::Defined)).any(|it| self.value(&it, value, depth + 1).is_none()),
                )
            }
            None => ("atomic", datatypes::accepts(self.host, builtin, &normal) != Some(false)),
        };
        if !is_valid {
            return Some(self.invalid(kind, variety, &normal));
        }
        restrictions.iter().find_map(|it| self.facets(it, &Subject { value: &normal, builtin }))
    }

    fn attribute(&mut self, attribute: &Node, declaration: &Node, fixed: Option<String>) {
        let value = attribute.string();
        let complaint =
            self.schema.type_in(declaration, "type").and_then(|kind| self.value(&kind, &value, 0)).or_else(|| {
                let fixed = fixed.filter(|it| it.trim() != value.trim())?;
                Some((1874, format!("The value '{value}' does not match the fixed value constraint '{fixed}'.")))
            });
        complaint.into_iter().for_each(|it| self.report(attribute, it));
    }

    fn attributes(&mut self, element: &Node, complex: &Complex) {
        let schema = self.schema;
        let names: Vec<_> = complex.attributes.iter().map(|it| schema.declared_name(&it.1)).collect();
        let constraint = |at: usize, name| {
            complex.attributes[at].0.value_of(name).or_else(|| complex.attributes[at].1.value_of(name))
        };
        for attribute in element.attributes().filter(|it| !it.is_in(INSTANCE_URI)).collect::<Vec<_>>() {
            let name = full_name(&attribute);
            let wildcard = complex.wildcards.iter().find(|it| schema.wildcard_allows(it, &name.0));
            match (names.iter().position(|it| *it == name), wildcard.map(|it| it.value_of("processContents"))) {
                (Some(at), _) => self.attribute(&attribute, &complex.attributes[at].1, constraint(at, "fixed")),
                (None, None) => {
                    self.report(&attribute, (1866, format!("The attribute '{}' is not allowed.", expanded(&name))))
                }
                (None, Some(process)) => match (schema.global("attribute", name), process.as_deref()) {
                    (_, Some("skip")) | (None, Some("lax")) => {}
                    (Some(declaration), _) => self.attribute(&attribute, &declaration, declaration.value_of("fixed")),
                    (None, _) => self.report(
                        &attribute,
                        (
                            1878,
                            "No matching global attribute declaration available, but demanded by the strict wildcard."
                                .into(),
                        ),
                    ),
                },
            }
        }
        for (at, name) in names.iter().enumerate().filter(|(_, name)| element.attribute(&name.0, &name.1).is_none()) {
            if constraint(at, "use").is_some_and(|it| it == "required") {
                self.report(element, (1868, format!("The attribute '{}' is required but missing.", expanded(name))));
            } else if let Some(value) =
                constraint(at, "default").or_else(|| constraint(at, "fixed")).filter(|_| self.adds_defaults)
            {
                let declare =
                    || element.usable_namespace(&name.0, true).or_else(|| element.declare_afresh("p", &name.0));
                element.set_attribute((!name.0.is_empty()).then(declare).flatten(), &name.1, value.as_bytes());
            }
        }
    }

    fn expectation(&self, leaves: &[&Node]) -> String {
        const MOST_SHOWN: usize = 10;
        let spell = |leaf: &&Node| match leaf.value_of("namespace").as_deref() {
            _ if !is_wildcard(leaf) => expanded(&self.schema.declared_name(leaf)),
            Some("##other") => format!("##other{{{}}}*", self.schema.target(leaf)),
            _ => "{*}*".into(),
        };
        let mut seen = HashSet::default();
        match &leaves.iter().map(spell).filter(|it| seen.insert(it.clone())).take(MOST_SHOWN).collect::<Vec<_>>()[..] {
            [] => String::new(),
            [only] => format!(" Expected is ( {only} )."),
            names => format!(" Expected is one of ( {} ).", names.join(", ")),
        }
    }

    /// The global declaration by which an element stands in for another.
    fn substitute(&self, element: &Node, head: &Node) -> Option<Node> {
        head.parent().filter(|it| &*it.name == "schema")?;
        self.schema.global("element", full_name(element)).filter(|own| self.schema.heads(own).any(|it| it == *head))
    }

    fn children(&mut self, element: &Node, complex: &Complex) -> Vec<Task> {
        let children: Vec<_> = element.elements().collect();
        if !complex.is_mixed
            && element.children().any(|it| it.is_text() && (complex.particle.is_none() || !is_blank(&it.data())))
        {
            self.report(
                element,
                match complex.particle {
                    Some(_) => (1843, ELEMENT_ONLY.into()),
                    None => (1841, "Character content is not allowed, because the content type is empty.".into()),
                },
            );
        }
        let Some(particle) = &complex.particle else {
            let complaint = (1841, "Element content is not allowed, because the content type is empty.".into());
            return children.first().map(|_| Task::Report(element.clone(), complaint)).into_iter().collect();
        };
        let fits = |leaf: &Node, at: usize| match (&children[at], leaf.attribute("", "name")) {
            (child, None) => is_wildcard(leaf) && self.schema.wildcard_allows(leaf, &child.uri()),
            (child, Some(name))
                if *name.data() == child.name.as_bytes() && child.is_in(&self.schema.declared_name(leaf).0) =>
            {
                true
            }
            (child, _) => self.substitute(child, leaf).is_some(),
        };
        let outcome = particle.run(children.len(), &fits);
        let check = |(child, leaf): (&Node, &&Node)| {
            Task::Check(child.clone(), self.substitute(child, leaf).or(Some((*leaf).clone())))
        };
        let mut tasks: Vec<_> = children.iter().zip(&outcome.leaves).map(check).collect();
        if !outcome.is_match {
            let (node, words) = children
                .get(tasks.len())
                .map_or((element, "Missing child element(s)."), |it| (it, "This element is not expected."));
            tasks.push(Task::Report(node.clone(), (1871, format!("{words}{}", self.expectation(&outcome.expected)))));
        }
        tasks
    }

    fn simple_content(&mut self, element: &Node, declaration: &Node, kind: &Type, is_complex: bool) {
        let (given, fixed) = (element.string(), declaration.value_of("fixed"));
        let value = declaration.value_of("default").or(fixed.clone()).filter(|_| given.is_empty()).unwrap_or(given);
        let complaint = match element.elements().next() {
            Some(_) if is_complex => Some((
                1842,
                "Element content is not allowed, because the content type is a simple type definition.".into(),
            )),
            Some(_) => Some((1828, "Element content is not allowed, because the type definition is simple.".into())),
            None => self.value(kind, &value, 0).or_else(|| {
                let fixed = fixed.filter(|it| it.trim() != value.trim())?;
                Some((1858, format!("The actual value '{value}' does not match the fixed value constraint '{fixed}'.")))
            }),
        };
        complaint.into_iter().for_each(|it| self.report(element, it));
    }

    fn element(&mut self, element: &Node, declaration: &Node) -> Vec<Task> {
        let (schema, instance) = (self.schema, |name| element.attribute(INSTANCE_URI, name).map(|it| it.string()));
        if is_true(declaration, "abstract") {
            return vec![Task::Report(element.clone(), (1846, "The element declaration is abstract.".into()))];
        }
        let chosen = instance("type").and_then(|name| schema.named_type(element, &name));
        let kind = chosen
            .or_else(|| schema.heads(declaration).find_map(|it| schema.type_in(&it, "type")))
            .unwrap_or_else(Type::any);
        let complex = match &kind {
            Type::Builtin(name) if name == "anyType" => {
                return element.elements().map(|it| Task::Check(it, None)).collect();
            }
            Type::Defined(it) if is_true(it, "abstract") => {
                return vec![Task::Report(element.clone(), (1876, "The type definition is abstract.".into()))];
            }
            Type::Defined(it) if &*it.name == "complexType" => {
                Some(self.complexes.entry(it.address()).or_insert_with(|| Rc::new(schema.complex(it))).clone())
            }
            _ => None,
        };
        self.attributes(element, complex.as_deref().unwrap_or(&Complex::default()));
        match (complex, instance("nil").is_some_and(|it| it == "true" || it == "1")) {
            (_, true) if !is_true(declaration, "nillable") => {
                self.report(element, (1847, "The element is not 'nillable'.".into()))
            }
            (_, true) if element.first().is_some() => {
                self.report(
                    element,
                    (
                        1848,
                        "Neither character nor element content is allowed, because the element was 'nilled'.".into(),
                    ),
                );
            }
            (_, true) => {}
            (Some(complex), _) if !complex.is_simple => return self.children(element, &complex),
            (complex, _) => self.simple_content(element, declaration, &kind, complex.is_some()),
        }
        Vec::new()
    }

    fn select(&mut self, path: &Node, from: &Node) -> Vec<Node> {
        let namespaces: Vec<Namespace> = path.namespaces_in_scope();
        match xpath::evaluate(
            &mut xpath::Plain(self.host, namespaces),
            &path.value_of("xpath").unwrap_or_default(),
            from,
        ) {
            Some(Item::Nodes(nodes)) => nodes,
            _ => Vec::new(),
        }
    }

    fn identity(&mut self, element: &Node, constraint: &Node) -> Option<()> {
        let (name, mut values) = (constraint.value_of("name")?, HashSet::default());
        let shown = expanded(&(self.schema.target(constraint), name.clone()));
        for node in self.select(&part(constraint, &["selector"])?, element) {
            let fields = parts(constraint).filter(|it| &*it.name == "field");
            let value: Option<Vec<_>> =
                fields.map(|it| Some(self.select(&it, &node).first()?.string().trim().to_owned())).collect();
            let spelled = value.iter().flatten().map(|it| format!("'{it}'")).collect::<Vec<_>>().join(", ");
            let complaint = match (value, constraint.value_of("refer")) {
                (None, _) if &*constraint.name == "key" => {
                    format!("Not all fields of key identity-constraint '{shown}' evaluate to a node.")
                }
                (Some(value), Some(key))
                    if !self.keys.get(crate::names::split(&key).1).is_some_and(|it| it.contains(&value)) =>
                {
                    format!("No match found for key-sequence [{spelled}] of keyref '{shown}'.")
                }
                (Some(value), None) if !values.insert(value.clone()) => {
                    format!("Duplicate key-sequence [{spelled}] in {} identity-constraint '{shown}'.", constraint.name)
                }
                _ => continue,
            };
            self.report(&node, (1877, complaint));
        }
        self.keys.entry(name).or_default().extend(values);
        Some(())
    }

    fn perform(&mut self, task: Task) -> Vec<Task> {
        match task {
            Task::Report(node, complaint) => self.report(&node, complaint),
            Task::Identities(element, declaration) => {
                let constraints =
                    ["unique", "key", "keyref"].map(|kind| parts(&declaration).filter(move |it| *it.name == *kind));
                constraints.into_iter().flatten().for_each(|it| _ = self.identity(&element, &it));
            }
            Task::Check(element, Some(declaration)) if !is_wildcard(&declaration) => {
                let mut tasks = self.element(&element, &declaration);
                tasks.push(Task::Identities(element, declaration));
                return tasks;
            }
            Task::Check(element, wildcard) => {
                let process = wildcard.map_or(Some("lax".into()), |it| it.value_of("processContents"));
                match (self.schema.global("element", full_name(&element)), process.as_deref()) {
                    (_, Some("skip")) => {}
                    (Some(declaration), _) => return vec![Task::Check(element, Some(declaration))],
                    (None, Some("lax")) => return element.elements().map(|it| Task::Check(it, None)).collect(),
                    (None, _) => self.report(
                        &element,
                        (
                            1845,
                            "No matching global element declaration available, but demanded by the strict wildcard."
                                .into(),
                        ),
                    ),
                }
            }
        }
        Vec::new()
    }
}

pub fn check(host: &mut dyn Host, schema: &Schema, document: &Node, adds_defaults: bool) -> Vec<Problem> {
    let Some(root) = document.root_element() else {
        return vec![Problem::at(document, 1872, "The document has no document element.")];
    };
    let mut tasks = vec![match schema.global("element", full_name(&root)) {
        Some(declaration) => Task::Check(root, Some(declaration)),
        None => Task::Report(root, (1845, "No matching global declaration available for the validation root.".into())),
    }];
    let mut checker = Checker {
        schema,
        host,
        adds_defaults,
        complexes: HashMap::default(),
        keys: HashMap::default(),
        problems: Vec::new(),
    };
    while let Some(task) = tasks.pop().filter(|_| checker.host.may_continue()) {
        tasks.extend(checker.perform(task).into_iter().rev());
    }
    checker.problems
}
