//! Tags, their attributes and their namespaces.

use super::{Attribute, Event, Open, Options, Parser, Tag};
use crate::names::{collapse, split};
use crate::{Host, Level, Namespace, XML_URI, XMLNS_URI, lossy, uri};
use creole_heap::HashSet;
use std::hash::Hash;
use std::rc::Rc;

/// The positions of the items whose keys an earlier item has.
fn repeats<T, Key: Eq + Hash>(items: &[T], key: impl Fn(&T) -> Key) -> Vec<usize> {
    if items.len() <= 8 {
        return (1..items.len()).filter(|&at| items[..at].iter().any(|it| key(it) == key(&items[at]))).collect();
    }
    let mut seen = HashSet::default();
    (0..items.len()).filter(|&at| !seen.insert(key(&items[at]))).collect()
}

impl Parser {
    fn attribute(&mut self, host: &mut dyn Host) -> Option<Attribute> {
        let Some(name) = self.name(host) else {
            self.fail(host, 68, "error parsing attribute name");
            return None;
        };
        self.input.spaces();
        if !self.input.eat("=") {
            self.fail(host, 41, format!("Specification mandates value for attribute {name}"));
            return None;
        }
        self.input.spaces();
        let (value, marked_up) = self.attribute_value(host)?;
        Some(Attribute { is_id: &*name == "xml:id", name, namespace: None, value, marked_up, is_default: false })
    }

    fn is_declaration(&self, attribute: &Attribute) -> bool {
        self.knows_namespaces && (&*attribute.name == "xmlns" || attribute.name.starts_with("xmlns:"))
    }

    fn add_attribute(&mut self, host: &mut dyn Host, tag: &mut Tag, attribute: Attribute) {
        if !self.is_declaration(&attribute) {
            return tag.attributes.push(attribute);
        }
        let (name, uri) = (&attribute.name, lossy(&attribute.value));
        let prefix = name.get(6..).unwrap_or_default();
        let refusal = match (prefix, &*uri) {
            ("xml", XML_URI) => return,
            ("xml", _) => "xml namespace prefix mapped to wrong URI".into(),
            ("", XML_URI) => "xml namespace URI cannot be the default namespace".into(),
            (_, XML_URI) => "xml namespace URI mapped to wrong prefix".into(),
            ("xmlns", _) => "redefinition of the xmlns prefix is forbidden".into(),
            (_, XMLNS_URI) => "reuse of the xmlns namespace name is forbidden".into(),
            (_, "") if !prefix.is_empty() => format!("{name}: Empty XML namespace is not allowed"),
            _ => String::new(),
        };
        if !refusal.is_empty() {
            return self.report(host, Level::Error, 200, refusal);
        } else if !uri::is_valid(&uri) {
            self.report(host, Level::Error, 99, format!("{name}: '{uri}' is not a valid URI"));
        } else if prefix.is_empty() && !uri.is_empty() && !uri::has_scheme(&uri) {
            self.report(host, Level::Warning, 100, format!("xmlns: URI {uri} is not absolute"));
        }
        if !(self.options.has(Options::CLEAN_NAMESPACES) && self.bound(prefix).is_some_and(|it| it.uri == uri)) {
            tag.declared.push(Namespace::new(prefix, &uri));
        }
    }

    fn bound(&self, prefix: &str) -> Option<Namespace> {
        if prefix == "xml" { Some(Namespace::xml()) } else { self.scope.get(prefix)?.last().cloned() }
    }

    /// Normalises the values that the doctype has typed, and adds its defaults.
    fn apply_rules(&mut self, host: &mut dyn Host, tag: &mut Tag) {
        for declaration in self.document.attribute_rules(&tag.name) {
            let (Some(rule), name) = (declaration.rule(), declaration.name.clone()) else { continue };
            match (tag.attributes.iter_mut().find(|it| it.name == name), &rule.default) {
                (Some(given), _) if rule.kind != "CDATA" => {
                    given.value = collapse(&lossy(&given.value)).into();
                    given.is_id |= rule.kind == "ID";
                }
                (None, Some(value)) if !tag.declared.iter().any(|it| it.attribute_name() == *name) => {
                    let (value, is_id) = (value.clone(), false);
                    if self.charge(host, value.len()) {
                        self.add_attribute(
                            host,
                            tag,
                            Attribute { name, namespace: None, value, marked_up: None, is_id, is_default: true },
                        );
                    }
                }
                _ => {}
            }
        }
    }

    /// A name without its prefix, and its namespace. With an unknown prefix, it stays whole.
    fn resolve(&mut self, host: &mut dyn Host, name: &Rc<str>, element: Option<&str>) -> (Rc<str>, Option<Namespace>) {
        let (prefix, local) = split(name);
        if local.contains(':') {
            self.report(host, Level::Error, 202, format!("Failed to parse QName '{name}'"));
        } else if prefix.is_empty() {
            return (name.clone(), self.bound("").filter(|it| element.is_none() && !it.uri.is_empty()));
        } else if let Some(namespace) = self.bound(prefix) {
            return (self.intern(local), Some(namespace));
        } else {
            let subject =
                element.map_or(format!("on {local}"), |element| format!("for {local} on {}", split(element).1));
            self.report(host, Level::Error, 201, format!("Namespace prefix {prefix} {subject} is not defined"));
        }
        (name.clone(), None)
    }

    fn resolve_names(&mut self, host: &mut dyn Host, tag: &mut Tag) {
        for namespace in &tag.declared {
            self.scope.entry(namespace.prefix.clone()).or_default().push(namespace.clone());
        }
        for attribute in tag.attributes.iter_mut().filter(|it| it.name.contains(':')) {
            (attribute.name, attribute.namespace) = self.resolve(host, &attribute.name, Some(&tag.name));
        }
        let qualified: Vec<_> =
            tag.attributes.iter().filter_map(|it| Some((&it.name, &it.namespace.as_ref()?.uri))).collect();
        for (name, uri) in repeats(&qualified, |it| *it).into_iter().map(|at| qualified[at]) {
            self.report(host, Level::Error, 203, format!("Namespaced Attribute {name} in '{uri}' redefined"));
        }
        (tag.name, tag.namespace) = self.resolve(host, &tag.name, None);
    }

    fn drop_repeats<T, Key: Eq + Hash + std::fmt::Display>(
        &mut self,
        host: &mut dyn Host,
        items: &mut Vec<T>,
        name: impl Fn(&T) -> Key,
    ) {
        let (repeated, mut positions) = (repeats(items, &name), 0..);
        repeated.iter().for_each(|&at| self.fail(host, 42, format!("Attribute {} redefined", name(&items[at]))));
        items.retain(|_| positions.next().is_some_and(|at| repeated.binary_search(&at).is_err()));
    }

    pub(super) fn start_tag(&mut self, host: &mut dyn Host) {
        if self.limits_depth && self.open.len() >= self.options.deepest() {
            let message = format!("Excessive depth in document: {}, use XML_PARSE_HUGE option", self.open.len());
            return self.halt(host, 114, message);
        }
        let line = self.input.position().0;
        self.input.skip(1);
        let Some(name) = self.name(host) else { return self.fail(host, 68, "StartTag: invalid element name") };
        let mut tag =
            Tag { name: name.clone(), namespace: None, declared: Vec::new(), attributes: Vec::new(), is_empty: false };
        let is_over =
            |parser: &Self| parser.is_done() || matches!(parser.input.rest(), [] | [b'>', ..] | [b'/', b'>', ..]);
        self.input.spaces();
        while !is_over(self) {
            let attribute = self.attribute(host);
            let is_broken = attribute.map(|attribute| self.add_attribute(host, &mut tag, attribute)).is_none();
            if !matches!(self.input.rest(), [b'>', ..] | [b'/', b'>', ..]) && (is_broken || !self.input.spaces()) {
                self.fail(host, 65, "attributes construct error");
                break;
            }
        }
        self.drop_repeats(host, &mut tag.attributes, |it| it.name.clone());
        self.drop_repeats(host, &mut tag.declared, Namespace::attribute_name);
        self.has_attribute_rules.then(|| self.apply_rules(host, &mut tag));
        self.knows_namespaces.then(|| self.resolve_names(host, &mut tag));
        tag.is_empty = self.input.eat("/>");
        if !tag.is_empty && !self.input.eat(">") {
            self.fail(host, 73, format!("Couldn't find end of Start Tag {} line {line}", tag.name));
            tag.is_empty = true;
        }
        self.open.push(Open { name, line, prefixes: tag.declared.iter().map(|it| it.prefix.clone()).collect() });
        let is_empty = tag.is_empty;
        self.queue.push_back(Event::Start(tag));
        is_empty.then(|| self.close_element());
    }

    pub(super) fn close_element(&mut self) {
        for prefix in self.open.pop().into_iter().flat_map(|open| open.prefixes) {
            self.scope.get_mut(&prefix).map(Vec::pop);
        }
        self.queue.push_back(Event::End);
    }

    pub(super) fn end_tag(&mut self, host: &mut dyn Host) {
        let Some((expected, line)) =
            self.open.get(self.input.began.0..).and_then(<[_]>::last).map(|it| (it.name.clone(), it.line))
        else {
            return self.halt(host, 85, "chunk is not well balanced");
        };
        self.input.skip(2);
        let name = self.name(host);
        self.input.spaces();
        if !self.input.eat(">") {
            self.fail(host, 73, "expected '>'");
        }
        if name.as_ref() != Some(&expected) {
            let name = name.as_deref().unwrap_or("unparsable");
            self.fail(
                host,
                76,
                format!("Opening and ending tag mismatch: {} line {line} and {name}", split(&expected).1),
            );
        }
        self.close_element();
    }
}
