//! Where a node is in its tree.

use crate::wrapper::{AnyNode, This, Wrapper, fetch, wrap};
use creole_heap::{Array, Value};
use creole_php_markup::{Kind, Node};
use creole_php_support::type_error;
use creole_vm::{Cx, Result, builtins};
use std::iter::successors;

const DISCONNECTED: i64 = 1;
const PRECEDING: i64 = 2;
const FOLLOWING: i64 = 4;
const CONTAINS: i64 = 8;
const CONTAINED_BY: i64 = 16;
const IMPLEMENTATION_SPECIFIC: i64 = 32;

/// The step of an XPath that leads to a node from its parent.
fn step_to(node: &Node) -> Option<String> {
    let is_unnameable = node.namespace.get().is_some_and(|it| it.prefix.is_empty());
    let test = match node.kind {
        Kind::Document => return Some(String::new()),
        Kind::Attribute => return Some(format!("/@{}", node.qualified_name())),
        Kind::Element if is_unnameable => "*".into(),
        Kind::Element => node.qualified_name(),
        Kind::Text | Kind::CData => "text()".into(),
        Kind::Comment => "comment()".into(),
        Kind::Instruction => format!("processing-instruction('{}')", node.name),
        _ => return None,
    };
    let is_named_alike =
        |it: &Node| is_unnameable || (it.name == node.name && it.namespace.get() == node.namespace.get());
    let is_alike = |it: &Node| if node.is_text() { it.is_text() } else { it.kind == node.kind && is_named_alike(it) };
    let earlier = successors(node.previous(), Node::previous).filter(is_alike).count();
    let is_alone = earlier == 0 && !successors(node.next(), Node::next).any(|it| is_alike(&it));
    Some(if is_alone { format!("/{test}") } else { format!("/{test}[{}]", earlier + 1) })
}

#[builtins]
impl Methods {
    fn getNodePath(this: This) -> Option<String> {
        let steps = this.lineage().map(|node| step_to(&node)).collect::<Option<Vec<_>>>()?;
        Some(if this.kind == Kind::Document { "/".into() } else { steps.into_iter().rev().collect() })
    }

    fn contains(cx: &mut Cx, this: This, other: &Value) -> Result<bool> {
        match other.payload::<Wrapper>() {
            Some(_) => Ok(this.contains(&fetch(cx, other)?)),
            None if other.is_null() => Ok(false),
            None => Err(type_error(cx, 1, "DOMNode|DOMNameSpaceNode|null", other)),
        }
    }

    fn getRootNode(cx: &mut Cx, this: This, _options: Option<Array>) -> Result<Value> {
        wrap(cx, this.root())
    }

    fn compareDocumentPosition(this: This, other: AnyNode) -> i64 {
        let (mut own, mut others): (Vec<_>, Vec<_>) = (this.lineage().collect(), other.lineage().collect());
        let direction = |is_later| if is_later { FOLLOWING } else { PRECEDING };
        if own.last() != others.last() {
            return DISCONNECTED | IMPLEMENTATION_SPECIFIC | direction(other.root().address() > this.root().address());
        }
        while own.pop_if(|node| others.last() == Some(node)).is_some() {
            others.pop();
        }
        let is_attribute = |node: &Node| node.kind == Kind::Attribute;
        match (own.last(), others.last()) {
            (None, None) => 0,
            (None, _) => CONTAINED_BY | FOLLOWING,
            (_, None) => CONTAINS | PRECEDING,
            (Some(own), Some(other)) if is_attribute(own) != is_attribute(other) => direction(is_attribute(own)),
            (Some(own), Some(other)) => {
                direction(successors(own.next(), Node::next).any(|it| it == *other))
                    | if is_attribute(own) { IMPLEMENTATION_SPECIFIC } else { 0 }
            }
        }
    }
}
