//! Inserting, replacing and removing one child.

use crate::errors::{Checked, Refusal, node_outcome};
use crate::node::may_have_children;
use crate::wrapper::{AnyNode, NullableNode, This};
use creole_heap::Value;
use creole_php_markup::{Kind, Node};
use creole_php_support::{FALSE, fail};
use creole_vm::{Cx, Result, builtins};

fn is_declaration(node: &Node) -> bool {
    matches!(node.kind, Kind::Entity | Kind::Notation | Kind::ElementRule | Kind::AttributeRule | Kind::Namespace)
}

fn is_read_only(node: &Node) -> bool {
    is_declaration(node) || matches!(node.kind, Kind::Reference | Kind::Doctype) || node.document().is_none()
}

/// Checks that a node may be given other children, and that a child may leave its parent.
pub fn require_movable(parent: &Node, child: &Node) -> Checked {
    Refusal::ReadOnly.unless(!is_read_only(parent) && !child.parent().is_some_and(|it| is_read_only(&it)))
}

pub fn require_fitting(parent: &Node, child: &Node) -> Checked {
    let fits = match (parent.kind, child.kind) {
        (Kind::Attribute, kind) => matches!(kind, Kind::Text | Kind::Reference),
        (kind, Kind::Attribute) => kind == Kind::Element,
        (kind, Kind::Doctype) => kind == Kind::Document,
        (_, kind) => kind != Kind::Document && !is_declaration(child),
    };
    Refusal::Hierarchy.unless(fits && !child.contains(parent))
}

fn require_insertable(parent: &Node, child: &Node) -> Checked {
    require_movable(parent, child)?;
    Refusal::WrongDocument.unless(child.document().is_none_or(|own| Some(own) == parent.document()))?;
    require_fitting(parent, child)
}

/// Moves a node or a fragment's children. Gives the first node that was moved.
pub fn place(parent: &Node, node: &Node, before: Option<&Node>) -> Option<Node> {
    let is_fragment = node.kind == Kind::Fragment;
    let moved = if is_fragment { node.children().collect() } else { vec![node.clone()] };
    for node in &moved {
        let namesake = (node.kind == Kind::Attribute).then(|| parent.attribute(&node.uri(), &node.name)).flatten();
        parent.insert(node, before);
        namesake.filter(|it| it != node).inspect(Node::detach);
        if node.kind == Kind::Attribute {
            node.recognise_id();
            node.settle_attribute();
        } else if is_fragment {
            node.subtree().skip(1).for_each(|it| it.drop_declarations_known_at(Some(parent)));
        }
        node.settle_namespaces();
    }
    moved.into_iter().next()
}

fn require_child(parent: &Node, node: &Node, child: &Node) -> Checked {
    Refusal::NotFound.unless(child.parent().as_ref() == Some(parent))?;
    Refusal::Hierarchy.unless((node.kind == Kind::Attribute) == (child.kind == Kind::Attribute))
}

fn insert(cx: &mut Cx, parent: &Node, node: &Node, before: Option<&Node>) -> Result<Value> {
    let checked = require_insertable(parent, node);
    if !may_have_children(parent) {
        return Ok(FALSE);
    } else if checked.is_ok() && node.kind == Kind::Fragment && node.first().is_none() {
        return fail(cx, "Document Fragment is empty");
    }
    let checked = checked.and_then(|()| before.map_or(Ok(()), |child| require_child(parent, node, child)));
    node_outcome(cx, parent, checked.map(|()| place(parent, node, before)))
}

#[builtins]
impl Methods {
    fn appendChild(cx: &mut Cx, this: This, node: AnyNode) -> Result<Value> {
        insert(cx, &this, &node, None)
    }

    fn insertBefore(cx: &mut Cx, this: This, node: AnyNode, child: Option<NullableNode>) -> Result<Value> {
        insert(cx, &this, &node, child.as_deref())
    }

    fn replaceChild(cx: &mut Cx, this: This, node: AnyNode, child: AnyNode) -> Result<Value> {
        if !may_have_children(&this) || this.first().is_none() {
            return Ok(FALSE);
        }
        let checked = require_insertable(&this, &node).and_then(|()| require_child(&this, &node, &child));
        if checked.is_ok() && node.0 != child.0 {
            place(&this, &node, Some(&child));
            child.detach();
        }
        node_outcome(cx, &this, checked.map(|()| child.0))
    }

    fn removeChild(cx: &mut Cx, this: This, child: AnyNode) -> Result<Value> {
        let is_child = this.first().is_some() && child.parent().as_ref() == Some(&this);
        let checked = Refusal::NotFound.unless(is_child).and_then(|()| require_movable(&this, &child));
        node_outcome(cx, &this, checked.map(|()| child.detach()).map(|()| child.0))
    }
}
