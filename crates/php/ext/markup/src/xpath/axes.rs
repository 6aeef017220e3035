//! The axes, and document order.

use crate::{Kind, Namespace, Node, version};
use std::cell::Cell;
use std::iter::{once, successors};

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Own,
    Child,
    Attribute,
    Namespace,
    Descendant,
    DescendantOrOwn,
    FollowingSibling,
    Following,
    Parent,
    Ancestor,
    AncestorOrOwn,
    PrecedingSibling,
    Preceding,
}

pub const AXES: [(&str, Axis); 13] = [
    ("self", Axis::Own),
    ("child", Axis::Child),
    ("attribute", Axis::Attribute),
    ("namespace", Axis::Namespace),
    ("descendant", Axis::Descendant),
    ("descendant-or-self", Axis::DescendantOrOwn),
    ("following-sibling", Axis::FollowingSibling),
    ("following", Axis::Following),
    ("parent", Axis::Parent),
    ("ancestor", Axis::Ancestor),
    ("ancestor-or-self", Axis::AncestorOrOwn),
    ("preceding-sibling", Axis::PrecedingSibling),
    ("preceding", Axis::Preceding),
];

impl Axis {
    pub fn is_reverse(self) -> bool {
        matches!(self, Self::Ancestor | Self::AncestorOrOwn | Self::PrecedingSibling | Self::Preceding)
    }

    /// The kind of node that a name means on this axis.
    pub fn principal_kind(self) -> Kind {
        match self {
            Self::Attribute => Kind::Attribute,
            Self::Namespace => Kind::Namespace,
            _ => Kind::Element,
        }
    }

    /// The nodes on the axis, nearest first.
    pub fn from(self, node: &Node) -> Box<dyn Iterator<Item = Node>> {
        let is_attached = matches!(node.kind, Kind::Attribute | Kind::Namespace);
        let anchor = node.parent().filter(|_| is_attached).unwrap_or_else(|| node.clone());
        match self {
            Self::Own => Box::new(once(node.clone())),
            Self::DescendantOrOwn if is_attached => Box::new(once(node.clone())),
            Self::Child | Self::Descendant | Self::FollowingSibling | Self::PrecedingSibling if is_attached => {
                Box::new(std::iter::empty())
            }
            Self::Child => Box::new(node.children()),
            Self::Attribute => Box::new(node.attributes()),
            Self::Namespace => {
                let declared = node.namespaces_in_scope().into_iter().rev().filter(|it| it.prefix != "xml");
                let all = once(Namespace::xml()).chain(declared).filter(|_| node.is_element());
                let nodes: Vec<_> = all.map(|namespace| node.namespace_node(&namespace)).collect();
                Box::new(nodes.into_iter().zip(1..).map(|(node, number)| (node.order.set(number), node).1))
            }
            Self::Descendant => Box::new(node.subtree().skip(1)),
            Self::DescendantOrOwn => Box::new(node.subtree()),
            Self::FollowingSibling => Box::new(successors(node.next(), Node::next)),
            Self::PrecedingSibling => Box::new(successors(node.previous(), Node::previous)),
            Self::Parent => Box::new(node.parent().into_iter()),
            Self::Ancestor => Box::new(node.lineage().skip(1)),
            Self::AncestorOrOwn => Box::new(node.lineage()),
            Self::Following => {
                let root = node.root();
                let first = if is_attached { anchor.following(&root) } else { node.following_subtree(&root) };
                Box::new(successors(first, move |it| it.following(&root)))
            }
            Self::Preceding => {
                let earlier = anchor.lineage().flat_map(|it| successors(it.previous(), Node::previous));
                Box::new(earlier.flat_map(|it| it.subtree().collect::<Vec<_>>().into_iter().rev()))
            }
        }
    }
}

/// Sorts nodes of one tree into document order, and drops the repeats.
pub fn sort(nodes: &mut Vec<Node>) {
    thread_local!(static NUMBERED: Cell<(u64, usize)> = const { Cell::new((0, 0)) });
    let [first, _, ..] = &nodes[..] else { return };
    let root = first.root();
    if NUMBERED.replace((version(), root.address())) != (version(), root.address()) {
        let all = root.subtree().flat_map(|node| once(node.clone()).chain(node.attributes()));
        all.zip(0..).for_each(|(node, number)| node.order.set(number));
    }
    let key = |node: &Node| match (node.kind == Kind::Namespace).then(|| node.parent()).flatten() {
        Some(element) => (element.order.get(), node.order.get(), element.address()),
        None => (node.order.get(), 0, node.address()),
    };
    nodes.sort_by_key(key);
    nodes.dedup_by_key(|node| key(node));
}
