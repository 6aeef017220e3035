//! `DOMParentNode` and `DOMChildNode`.

use crate::children::{place, require_fitting, require_movable};
use crate::errors::{Checked, Refusal, outcome};
use crate::wrapper::{Owner, This, node_of, wrap};
use creole_heap::Value;
use creole_php_libxml::{getters, terminated};
use creole_php_markup::{Kind, Node};
use creole_php_runtime::{convert, errors, names, throw};
use creole_vm::{Builtin, Cx, Result, builtins};
use std::iter::successors;

fn nearest_element(start: Option<Node>, step: fn(&Node) -> Option<Node>) -> Option<Node> {
    successors(start, step).find(Node::is_element)
}

pub const PARENT_GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    firstElementChild => wrap(cx, node.elements().next())?,
    lastElementChild => wrap(cx, nearest_element(node.last(), Node::previous))?,
    childElementCount => node.elements().count(),
});

pub const CHILD_GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    previousElementSibling => wrap(cx, nearest_element(node.previous(), Node::previous))?,
    nextElementSibling => wrap(cx, nearest_element(node.next(), Node::next))?,
});

/// The nodes for some arguments, of which the strings become texts.
fn given(cx: &mut Cx, this: &Node, arguments: &[Value]) -> Result<Vec<Node>> {
    let read = |(argument, number): (&Value, usize)| match convert::string_of(argument) {
        Some(text) => {
            let node = Node::unnamed(Kind::Text, terminated(text));
            node.move_to(this.document().as_ref());
            Ok(node)
        }
        None if names::is_instance(argument, "DOMNode") => {
            node_of(argument).ok_or_else(|| Refusal::InvalidState.throw(cx))
        }
        None => {
            let (method, kind) = (errors::current_function(cx), convert::type_name(argument));
            throw!(cx, "TypeError", "{method}(): Argument #{number} must be of type DOMNode|string, {kind} given")
        }
    };
    arguments.iter().zip(1..).map(read).collect()
}

fn require_all(parent: &Node, nodes: &[Node]) -> Checked {
    nodes.iter().try_for_each(|node| {
        Refusal::WrongDocument.unless(node.document() == parent.document())?;
        Refusal::Hierarchy.unless(node.kind != Kind::Attribute).and_then(|()| require_fitting(parent, node))
    })
}

/// Puts nodes before the first sibling, from `start` on, that is not among them.
fn place_all(parent: &Node, nodes: &[Node], start: Option<Node>) -> Checked {
    require_all(parent, nodes)?;
    let moving: creole_heap::HashSet<_> = nodes.iter().map(Node::address).collect();
    let before = successors(start, Node::next).find(|it| !moving.contains(&it.address()));
    nodes.iter().for_each(|node| drop(place(parent, node, before.as_ref())));
    Ok(())
}

fn change(cx: &mut Cx, this: &Node, arguments: &[Value], work: impl FnOnce(&[Node]) -> Checked) -> Result<()> {
    let checked = work(&given(cx, this, arguments)?);
    outcome(cx, this, checked).map(drop)
}

fn require_removable(node: &Node) -> Checked<Node> {
    require_movable(node, node).and_then(|()| node.parent().ok_or(Refusal::NotFound))
}

#[builtins]
impl Parent {
    fn append(cx: &mut Cx, this: This, nodes: &[Value]) -> Result<()> {
        change(cx, &this, nodes, |nodes| place_all(&this, nodes, None))
    }

    fn prepend(cx: &mut Cx, this: This, nodes: &[Value]) -> Result<()> {
        change(cx, &this, nodes, |nodes| place_all(&this, nodes, this.first()))
    }

    fn replaceChildren(cx: &mut Cx, this: This, nodes: &[Value]) -> Result<()> {
        change(cx, &this, nodes, |nodes| {
            require_all(&this, nodes).map(|()| this.clear()).and_then(|()| place_all(&this, nodes, None))
        })
    }
}

#[builtins]
impl Child {
    fn before(cx: &mut Cx, this: This, nodes: &[Value]) -> Result<()> {
        change(cx, &this, nodes, |nodes| {
            this.parent().map_or(Ok(()), |parent| place_all(&parent, nodes, Some(this.0.clone())))
        })
    }

    fn after(cx: &mut Cx, this: This, nodes: &[Value]) -> Result<()> {
        change(cx, &this, nodes, |nodes| this.parent().map_or(Ok(()), |parent| place_all(&parent, nodes, this.next())))
    }

    fn replaceWith(cx: &mut Cx, this: This, nodes: &[Value]) -> Result<()> {
        change(cx, &this, nodes, |nodes| {
            if this.parent().is_none() {
                return Ok(());
            }
            place_all(&require_removable(&this)?, nodes, this.next())?;
            (!nodes.contains(&this)).then(|| this.detach());
            Ok(())
        })
    }

    fn remove(cx: &mut Cx, this: This) -> Result<()> {
        change(cx, &this, &[], |_| require_removable(&this).map(|_| this.detach()))
    }
}
