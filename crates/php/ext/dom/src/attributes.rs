//! `DOMAttr`, and the attributes of a `DOMElement`, among which its namespace declarations sometimes count.

use crate::creation::{require_name, split_checked};
use crate::errors::{Checked, Refusal, node_outcome, outcome};
use crate::node::{set_value, text};
use crate::wrapper::{Attribute, Owner, This, Wrapper, bind, wrap};
use creole_heap::{Array, Native, Str, Value};
use creole_php_libxml::{Text, getters, require_filled, setters, terminated};
use creole_php_markup::{Kind, Namespace, Node, XMLNS_URI, lossy, names};
use creole_php_support::{FALSE, TRUE};
use creole_vm::{Builtin, Cx, Result, builtins};

pub const GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    name => &*node.name,
    specified => true,
    value => text(cx, &node)?,
    ownerElement => wrap(cx, node.parent())?,
    schemaTypeInfo => Value::NULL,
});

pub const SETTERS: &[Builtin] = setters!(|cx, node: Owner| {
    value(value: Str) => set_value(&node, &value),
});

#[builtins]
impl Methods {
    fn __construct(cx: &mut Cx, this: Native<Wrapper>, name: Text, #[default(Str::empty())] value: Str) -> Result<()> {
        require_name(&name).map_err(|refusal| refusal.throw(cx))?;
        bind(&this, &Node::new(Kind::Attribute, &*name, terminated(&value)));
        Ok(())
    }

    fn isId(this: This) -> bool {
        this.is_id.get()
    }
}

fn declaration(element: &Node, prefix: &str) -> Option<Node> {
    element.own_declaration(prefix).map(|namespace| element.namespace_node(&namespace))
}

/// The namespace and the local name that a qualified name means at an element.
fn resolve<'a>(element: &Node, name: &'a str) -> (Option<Namespace>, &'a str) {
    let (prefix, local) = names::split(name);
    let namespace = (!prefix.is_empty()).then(|| element.namespace_of_prefix(prefix)).flatten();
    if namespace.is_some() { (namespace, local) } else { (None, name) }
}

/// An attribute or a declaration.
fn named(element: &Node, name: &str) -> Option<Node> {
    match (names::split(name), resolve(element, name)) {
        (("", "xmlns"), _) => declaration(element, ""),
        (("xmlns", prefix), _) => declaration(element, prefix),
        (_, (namespace, local)) => element.attribute(namespace.as_ref().map_or("", |it| &it.uri), local),
    }
}

fn named_in(element: &Node, uri: Option<Text>, local: &str) -> Option<Node> {
    let uri = uri.unwrap_or_default();
    element.attribute(&uri, local).or_else(|| declaration(element, local).filter(|_| *uri == *XMLNS_URI))
}

fn set(element: &Node, name: &str, value: &[u8]) -> Node {
    let (namespace, local) = resolve(element, name);
    element.set_attribute(namespace, local, terminated(value))
}

/// Removes a declaration, and takes the names that used it out of its namespace.
fn withdraw(element: &Node, namespace: &Namespace) {
    element.declared.borrow_mut().retain(|it| it != namespace);
    let redeclares = |node: &Node| node.own_declaration(&namespace.prefix).is_some();
    let next = |node: &Node| if redeclares(node) { node.following_subtree(element) } else { node.following(element) };
    for user in std::iter::successors(Some(element.clone()), next).filter(|it| !redeclares(it)) {
        let named = user.attributes().chain([user.clone()]);
        named.filter(|it| it.namespace.get().as_ref() == Some(namespace)).for_each(|it| it.namespace.set(None));
    }
}

/// A declaration that is in use stays.
fn remove(element: &Node, found: &Node) {
    found.detach();
    element.own_declaration(&found.name).filter(|_| found.kind == Kind::Namespace).inspect(|it| element.push_down(it));
}

fn set_in(element: &Node, uri: &str, name: &str, value: &[u8]) -> Checked {
    let (prefix, local) = split_checked(uri, name)?;
    if uri.is_empty() {
        return require_name(local).map(|()| drop(set(element, local, value)));
    } else if uri == XMLNS_URI && (prefix == "xmlns" || name == "xmlns") {
        let new = Namespace::new(if prefix.is_empty() { "" } else { local }, &lossy(value));
        let Some(old) = element.own_declaration(&new.prefix) else {
            element.declare(&new.prefix, &new.uri);
            element.declare_used_namespaces();
            return Ok(());
        };
        element.declared.borrow_mut().iter_mut().filter(|it| **it == old).for_each(|it| *it = new.clone());
        let named = element.subtree().flat_map(|it| it.attributes().chain([it]));
        named.filter(|it| it.namespace.get().as_ref() == Some(&old)).for_each(|it| it.namespace.set(Some(new.clone())));
        return Ok(());
    }
    let namespace = element.usable_namespace(uri, true).or_else(|| {
        let declared = (!prefix.is_empty())
            .then(|| element.declare(prefix, uri))
            .flatten()
            .or_else(|| element.declare_afresh("", uri));
        element.declare_used_namespaces();
        declared
    });
    element.set_attribute(Some(namespace.ok_or(Refusal::Namespace)?), local, value);
    Ok(())
}

/// Gives the attribute that made way.
fn attach(element: &Node, attribute: &Node, old: Option<Node>) -> Checked<Option<Node>> {
    Refusal::WrongDocument.unless(attribute.document().is_none_or(|own| Some(own) == element.document()))?;
    if old.as_ref() == Some(attribute) {
        return Ok(None);
    }
    old.iter().for_each(Node::detach);
    crate::children::place(element, attribute, None);
    Ok(old)
}

fn mark_id(cx: &mut Cx, element: &Node, attribute: Option<Node>, is_id: bool) -> Result<()> {
    let own = attribute.filter(|it| it.parent().as_ref() == Some(element)).ok_or(Refusal::NotFound);
    outcome(cx, element, own.map(|it| it.mark_id(is_id))).map(drop)
}

fn value_of(cx: &mut Cx, found: Option<Node>, default: impl FnOnce() -> Option<Vec<u8>>) -> Result<Str> {
    found.map_or_else(|| Ok(default().unwrap_or_default().into()), |it| text(cx, &it))
}

#[builtins]
impl OfElement {
    fn getAttribute(cx: &mut Cx, this: This, qualifiedName: Text) -> Result<Str> {
        value_of(cx, named(&this, &qualifiedName), || this.default_value(&qualifiedName))
    }

    fn getAttributeNS(cx: &mut Cx, this: This, namespace: Option<Text>, localName: Text) -> Result<Str> {
        let default = this.default_value(&localName).filter(|_| namespace.is_none());
        value_of(cx, named_in(&this, namespace, &localName), || default)
    }

    fn getAttributeNames(this: This) -> Array {
        this.declared
            .borrow()
            .iter()
            .map(Namespace::attribute_name)
            .chain(this.attributes().map(|it| it.qualified_name()))
            .collect()
    }

    fn getAttributeNode(cx: &mut Cx, this: This, qualifiedName: Text) -> Result<Value> {
        named(&this, &qualifiedName).map_or(Ok(FALSE), |it| wrap(cx, it))
    }

    fn getAttributeNodeNS(cx: &mut Cx, this: This, namespace: Option<Text>, localName: Text) -> Result<Value> {
        wrap(cx, named_in(&this, namespace, &localName))
    }

    fn hasAttribute(this: This, qualifiedName: Text) -> bool {
        named(&this, &qualifiedName).is_some() || this.default_value(&qualifiedName).is_some()
    }

    fn hasAttributeNS(this: This, namespace: Option<Text>, localName: Text) -> bool {
        named_in(&this, namespace, &localName).is_some()
    }

    fn removeAttribute(this: This, qualifiedName: Text) -> bool {
        named(&this, &qualifiedName).inspect(|found| remove(&this, found)).is_some()
    }

    fn removeAttributeNS(this: This, namespace: Option<Text>, localName: Text) {
        let uri = namespace.unwrap_or_default();
        let attribute = this.attribute(&uri, &localName);
        match this.own_declaration(&localName) {
            Some(declared) if declared.uri != *uri => return,
            Some(declared) => withdraw(&this, &declared),
            None => {}
        }
        attribute.inspect(Node::detach);
    }

    fn removeAttributeNode(cx: &mut Cx, this: This, attr: Attribute) -> Result<Value> {
        let checked = Refusal::NotFound.unless(attr.parent().as_ref() == Some(&this));
        node_outcome(cx, &this, checked.map(|()| attr.detach()).map(|()| attr.0))
    }

    fn setAttribute(cx: &mut Cx, this: This, qualifiedName: Text, value: Str) -> Result<Value> {
        require_filled(cx, 1, &*qualifiedName)?;
        require_name(&qualifiedName).map_err(|refusal| refusal.throw(cx))?;
        match named(&this, &qualifiedName) {
            Some(found) if found.kind == Kind::Namespace => Ok(FALSE),
            None if &*qualifiedName == "xmlns" => Ok(this.declare("", &value.lossy()).map_or(FALSE, |_| TRUE)),
            _ => wrap(cx, set(&this, &qualifiedName, &value)),
        }
    }

    fn setAttributeNS(cx: &mut Cx, this: This, namespace: Option<Text>, qualifiedName: Text, value: Str) -> Result<()> {
        require_filled(cx, 2, &*qualifiedName)?;
        outcome(cx, &this, set_in(&this, &namespace.unwrap_or_default(), &qualifiedName, terminated(&value))).map(drop)
    }

    fn setAttributeNode(cx: &mut Cx, this: This, attr: Attribute) -> Result<Value> {
        node_outcome(cx, &this, attach(&this, &attr, this.attributes().find(|it| it.name == attr.name)))
    }

    fn setAttributeNodeNS(cx: &mut Cx, this: This, attr: Attribute) -> Result<Value> {
        node_outcome(cx, &this, attach(&this, &attr, this.attribute(&attr.uri(), &attr.name)))
    }

    fn setIdAttribute(cx: &mut Cx, this: This, qualifiedName: Text, isId: bool) -> Result<()> {
        mark_id(cx, &this, this.attribute("", &qualifiedName), isId)
    }

    fn setIdAttributeNS(cx: &mut Cx, this: This, namespace: Text, qualifiedName: Text, isId: bool) -> Result<()> {
        mark_id(cx, &this, this.attribute(&namespace, &qualifiedName), isId)
    }

    fn setIdAttributeNode(cx: &mut Cx, this: This, attr: Attribute, isId: bool) -> Result<()> {
        mark_id(cx, &this, Some(attr.0), isId)
    }

    fn toggleAttribute(cx: &mut Cx, this: This, qualifiedName: Text, force: Option<bool>) -> Result<bool> {
        require_name(&qualifiedName).map_err(|refusal| refusal.throw(cx))?;
        let name =
            if this.is_in_html() && this.is_in("") { qualifiedName.to_ascii_lowercase() } else { qualifiedName.0 };
        let found = named(&this, &name);
        let is_wanted = force.unwrap_or(found.is_none());
        match (found, names::split(&name)) {
            (Some(found), _) if !is_wanted => remove(&this, &found),
            (None, ("", "xmlns")) if is_wanted => drop(this.declare("", "")),
            (None, ("xmlns", prefix)) if is_wanted => drop(this.declare(prefix, "")),
            (None, _) if is_wanted => drop(set(&this, &name, b"")),
            _ => {}
        }
        Ok(is_wanted)
    }
}
