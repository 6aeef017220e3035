//! What every `DOMNode` has.

use crate::errors::{Checked, Refusal, outcome};
use crate::lists::{self, Query};
use crate::wrapper::{AnyNode, NullableNode, Owner, This, Wrapper, bind, node_of, wrap};
use creole_heap::{Native, Str, Value};
use creole_php_libxml::{Text, getters, setters, string, terminated};
use creole_php_markup::{Kind, Namespace, Node, XML_URI, XMLNS_URI};
use creole_php_runtime::{convert, throw};
use creole_vm::{Builtin, Cx, Result, builtins};

pub fn name(node: &Node) -> String {
    match node.kind {
        Kind::Text => "#text".into(),
        Kind::CData => "#cdata-section".into(),
        Kind::Comment => "#comment".into(),
        Kind::Document => "#document".into(),
        Kind::Fragment => "#document-fragment".into(),
        Kind::Namespace => Namespace::new(&node.name, "").attribute_name(),
        _ => node.qualified_name(),
    }
}

pub fn may_have_children(node: &Node) -> bool {
    !matches!(node.kind, Kind::Doctype | Kind::Instruction | Kind::Comment | Kind::Text | Kind::CData | Kind::Notation)
}

/// A reference shows its entity as its one child.
pub fn end_child(node: &Node, end: fn(&Node) -> Option<Node>) -> Option<Node> {
    if node.kind == Kind::Reference { node.entity() } else { end(node).filter(|_| may_have_children(node)) }
}

fn has_value(node: &Node) -> bool {
    node.is_text() || matches!(node.kind, Kind::Element | Kind::Attribute | Kind::Comment | Kind::Instruction)
}

pub fn text(cx: &mut Cx, node: &Node) -> Result<Str> {
    string(cx, node.text())
}

/// Sets a value in which `&` starts a reference, where the node can hold those.
pub fn set_value(node: &Node, value: &[u8]) {
    match node.kind {
        Kind::Element | Kind::Attribute => node.set_marked_up_text(terminated(value)),
        _ if has_value(node) => node.set_text(terminated(value)),
        _ => {}
    }
}

fn set_prefix(node: &Node, prefix: &str) -> Checked {
    let holder = if node.is_element() { Some(node.clone()) } else { node.parent().or_else(|| node.root_element()) };
    let Some((holder, old)) = holder.zip(node.namespace.get()).filter(|it| it.1.prefix != prefix) else {
        return Ok(());
    };
    let is_attribute = node.kind == Kind::Attribute;
    let is_reserved = (prefix == "xml" && old.uri != XML_URI)
        || (is_attribute && (&*node.name == "xmlns" || (prefix == "xmlns" && old.uri != XMLNS_URI)));
    Refusal::Namespace.unless(!is_reserved)?;
    let known = holder.own_declaration(prefix).filter(|it| it.uri == old.uri);
    node.namespace.set(Some(known.or_else(|| holder.declare(prefix, &old.uri)).ok_or(Refusal::Namespace)?));
    Ok(())
}

fn is_connected(node: &Node) -> bool {
    node.root().kind == Kind::Document
}

pub const GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    nodeName => name(&node),
    nodeValue => has_value(&node).then(|| text(cx, &node)).transpose()?,
    nodeType => if node.kind == Kind::Document && node.is_in_html() { 13 } else { node.kind as i64 },
    parentNode => wrap(cx, node.parent())?,
    parentElement => wrap(cx, node.parent().filter(Node::is_element))?,
    childNodes => lists::of_node(cx, &node, Query::Children)?,
    firstChild => wrap(cx, end_child(&node, Node::first))?,
    lastChild => wrap(cx, end_child(&node, Node::last))?,
    previousSibling => wrap(cx, node.previous())?,
    nextSibling => wrap(cx, node.next())?,
    attributes => node.is_element().then(|| lists::of_node(cx, &node, Query::Attributes)).transpose()?,
    isConnected => is_connected(&node),
    ownerDocument => wrap(cx, node.document().filter(|_| node.kind != Kind::Document))?,
    namespaceURI => node.namespace.get().map(|it| Str::from(&it.uri)),
    prefix => node.namespace.get().map(|it| Str::from(&it.prefix)).unwrap_or_default(),
    localName => matches!(node.kind, Kind::Element | Kind::Attribute).then_some(&*node.name),
    baseURI => node.base_uri(),
    textContent => text(cx, &node)?,
});

pub const SETTERS: &[Builtin] = setters!(|cx, node: Owner| {
    nodeValue(value: Option<Str>) => set_value(&node, &value.unwrap_or_default()),
    textContent(value: Str) => node.set_text(terminated(&value)),
    prefix(prefix: Text) => outcome(cx, &node, set_prefix(&node, &prefix))?,
});

pub const NAMESPACE_GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    nodeName => name(&node),
    nodeValue => node.string(),
    nodeType => node.kind as i64,
    prefix => &*node.name,
    localName => if node.name.is_empty() { "xmlns" } else { &node.name },
    namespaceURI => node.string(),
    isConnected => is_connected(&node),
    ownerDocument => wrap(cx, node.document())?,
    parentNode => wrap(cx, node.parent())?,
    parentElement => wrap(cx, node.parent())?,
});

/// The element whose namespaces a node sees.
fn scope(node: &Node) -> Option<Node> {
    if node.kind == Kind::Document { node.root_element() } else { node.lineage().find(Node::is_element) }
}

pub fn has_feature(feature: &str, version: &str) -> bool {
    (feature.eq_ignore_ascii_case("xml") && matches!(version, "" | "1.0" | "2.0"))
        || (feature.eq_ignore_ascii_case("core") && version == "1.0")
}

#[builtins]
impl Methods {
    fn cloneNode(cx: &mut Cx, this: This, #[default(false)] deep: bool) -> Result<Value> {
        wrap(cx, this.copy(deep, this.document().as_ref()))
    }

    fn getLineNo(this: This) -> u32 {
        this.parent().filter(|_| this.kind == Kind::Attribute).unwrap_or(this.0).line.get()
    }

    fn hasAttributes(this: This) -> bool {
        this.attributes().next().is_some()
    }

    fn hasChildNodes(this: This) -> bool {
        end_child(&this, Node::first).is_some()
    }

    fn isDefaultNamespace(this: This, namespace: Text) -> bool {
        scope(&this)
            .and_then(|it| it.namespace_of_prefix(""))
            .is_some_and(|it| !it.uri.is_empty() && it.uri == *namespace)
    }

    fn isSameNode(this: This, otherNode: AnyNode) -> bool {
        this.0 == otherNode.0
    }

    fn isEqualNode(this: This, otherNode: Option<NullableNode>) -> bool {
        otherNode.is_some_and(|other| this.is_equal(&other))
    }

    fn isSupported(_this: &Value, feature: Text, version: Text) -> bool {
        has_feature(&feature, &version)
    }

    fn lookupNamespaceURI(this: This, prefix: Option<Text>) -> Option<String> {
        Some(scope(&this)?.namespace_of_prefix(&prefix.unwrap_or_default())?.uri.clone())
    }

    fn lookupPrefix(this: This, namespace: Text) -> Option<String> {
        Some(scope(&this)?.namespace_of_uri(&namespace)?.prefix.clone()).filter(|prefix| !prefix.is_empty())
    }

    fn normalize(this: This) {
        this.normalise();
    }
}

#[builtins]
impl Common {
    #[name(".copy")]
    fn copy(cx: &mut Cx, this: Native<Wrapper>, original: &Value) -> Result<()> {
        match node_of(original) {
            Some(node) if node.kind == Kind::Namespace => {
                let namespace = Namespace::new(&node.name, &node.string());
                node.parent().inspect(|element| bind(&this, &element.namespace_node(&namespace)));
                wrap(cx, node.parent()).map(|element| this.element.set(cx, element))?;
            }
            Some(node) => bind(&this, &node.copy(true, node.document().as_ref())),
            None => {}
        }
        Ok(())
    }

    fn __sleep(cx: &mut Cx, this: &Value) -> Result<()> {
        let class = convert::type_name(this);
        throw!(
            cx,
            "Exception",
            "Serialization of '{class}' is not allowed, unless serialization methods are implemented in a subclass"
        )
    }

    fn __wakeup(cx: &mut Cx, this: &Value) -> Result<()> {
        let class = convert::type_name(this);
        throw!(
            cx,
            "Exception",
            "Unserialization of '{class}' is not allowed, unless unserialization methods are implemented in a subclass"
        )
    }
}
