//! The objects for nodes. A node has at most one at a time.

use crate::errors::Refusal;
use creole_heap::{Locked, Native, Object, Trace, Untraced, Value, Weak};
use creole_php_markup::{Held, Kind, Node};
use creole_php_runtime::{class, convert, names, throw};
use creole_php_support::type_error;
use creole_vm::{Cx, FromArg, Result, Type};
use std::cell::RefCell;

#[derive(Default, Trace)]
pub struct Wrapper {
    node: Untraced<RefCell<Option<Held>>>,
    /// For a namespace, the object of its element.
    pub(crate) element: Locked<Value>,
}

pub fn node_of(value: &Value) -> Option<Node> {
    value.payload::<Wrapper>()?.node.borrow().as_ref().map(Held::node)
}

/// Makes an object stand for a node, in place of the one it stood for.
pub(crate) fn bind(object: &Native<Wrapper>, node: &Node) {
    object.node.replace(Some(Held::new(node))).inspect(|old| old.wrapper.set(None));
    node.wrapper.set(Some(Weak::new(object.object())));
}

fn class_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Element => "DOMElement",
        Kind::Attribute => "DOMAttr",
        Kind::Text => "DOMText",
        Kind::CData => "DOMCdataSection",
        Kind::Reference => "DOMEntityReference",
        Kind::Instruction => "DOMProcessingInstruction",
        Kind::Comment => "DOMComment",
        Kind::Document => "DOMDocument",
        Kind::Doctype => "DOMDocumentType",
        Kind::Fragment => "DOMDocumentFragment",
        Kind::Notation => "DOMNotation",
        Kind::Entity | Kind::ElementRule => "DOMEntity",
        Kind::AttributeRule => "DOMNode",
        Kind::Namespace => "DOMNameSpaceNode",
    }
}

/// The object for a node, or null for none.
pub fn wrap(cx: &mut Cx, node: impl Into<Option<Node>>) -> Result<Value> {
    let Some(node) = node.into() else { return Ok(Value::NULL) };
    if let Some(known) = node.wrapper.get().and_then(|weak| weak.upgrade()) {
        return Ok(known.into());
    }
    let (name, element) = (class_name(node.kind), wrap(cx, node.parent().filter(|_| node.kind == Kind::Namespace))?);
    let chosen = node.with_document(|it| Type::from_value(&it.settings.classes.iter().find(|it| it.0 == name)?.1));
    let class = chosen.flatten().unwrap_or_else(|| names::builtin_class(cx, name));
    let object = class::blank_instance(cx, class)?.native::<Wrapper>().expect("the classes of nodes have this payload");
    object.element.set(cx, element);
    bind(&object, &node);
    Ok(object.into())
}

pub(crate) fn instance(cx: &mut Cx, class: &str) -> Result<Object> {
    let class = names::builtin_class(cx, class);
    class::blank_instance(cx, class)
}

pub(crate) fn fetch(cx: &mut Cx, value: &Value) -> Result<Node> {
    let Some(node) = node_of(value) else { throw!(cx, "Error", "Couldn't fetch {}", convert::type_name(value)) };
    Ok(node)
}

macro_rules! parameters {
    ($($(#[$note:meta])* $name:ident = |$cx:ident, $value:ident, $index:pat_param| $read:expr;)*) => {$(
        $(#[$note])*
        pub struct $name(pub Node);

        impl FromArg<'_> for $name {
            fn from_arg($cx: &mut Cx, $value: &Value, $index: usize) -> Result<Self> {
                $read.map(Self)
            }
        }

        impl std::ops::Deref for $name {
            type Target = Node;

            fn deref(&self) -> &Node {
                &self.0
            }
        }
    )*};
}

fn typed(cx: &mut Cx, value: &Value, index: usize, class: &str) -> Result<Node> {
    if names::is_instance(value, class.trim_start_matches('?')) {
        fetch(cx, value)
    } else {
        Err(type_error(cx, index, class, value))
    }
}

parameters! {
    /// The receiver of a method.
    This = |cx, value, _| fetch(cx, value);
    /// The owner of a property.
    Owner = |cx, value, _| node_of(value).ok_or_else(|| Refusal::InvalidState.throw(cx));
    AnyNode = |cx, value, index| typed(cx, value, index, "DOMNode");
    /// For `Option`.
    NullableNode = |cx, value, index| typed(cx, value, index, "?DOMNode");
    Attribute = |cx, value, index| typed(cx, value, index, "DOMAttr");
    Element = |cx, value, index| typed(cx, value, index, "DOMElement");
    Doctype = |cx, value, index| typed(cx, value, index, "?DOMDocumentType");
    Document = |cx, value, index| typed(cx, value, index, "DOMDocument");
}
