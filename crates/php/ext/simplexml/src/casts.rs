//! A `SimpleXMLElement` as a string, a number, a truth and an array.

use crate::view::{Selection, This, View};
use creole_heap::{Array, Str, Value};
use creole_php_libxml::string;
use creole_php_markup::content::is_blank;
use creole_php_markup::{Kind, Node};
use creole_php_runtime::convert;
use creole_vm::{Cx, Result, builtins};
use std::iter::successors;

pub fn text(view: &View) -> Vec<u8> {
    view.first().map(|node| node.own_text()).unwrap_or_default()
}

pub fn name_of(node: &Node) -> &str {
    if node.kind == Kind::Comment { "comment" } else { &node.name }
}

fn attributes(view: &View, is_dumped: bool) -> Vec<Node> {
    match view.selection {
        Selection::Attributes(_) => view.members().collect(),
        Selection::Children if !is_dumped => Vec::new(),
        _ => view.holder().iter().flat_map(Node::attributes).filter(|it| view.filter.takes(it)).collect(),
    }
}

fn is_real_text(node: &Node) -> bool {
    node.kind == Kind::Text && !is_blank(&node.data())
}

/// The nodes that the array shows, and whether they are a list rather than named.
fn shown(view: &View) -> (Box<dyn Iterator<Item = Node> + '_>, bool) {
    let Some(first) = view.first().filter(|_| !view.is_attributes()) else {
        return (Box::new(std::iter::empty()), false);
    };
    let is_lone = |node: &Node| node.previous().is_none() && node.next().is_none();
    let start = match view.selection {
        _ if first.kind == Kind::Attribute => return (Box::new(std::iter::once(first)), true),
        _ if first.kind == Kind::Reference => return (Box::new(first.entity().into_iter()), false),
        Selection::Named(_)
            if first.next().is_some() && first.first().is_some_and(|it| is_lone(&it) && it.first().is_none()) =>
        {
            return (Box::new(view.members()), true);
        }
        Selection::Children => Some(first),
        _ => first.first(),
    };
    let is_shown = move |node: &Node| match node.kind {
        Kind::Element => view.filter.takes(node),
        Kind::Text => is_lone(node) && is_real_text(node),
        kind => kind != Kind::CData,
    };
    (Box::new(successors(start, Node::next).filter(is_shown)), false)
}

fn to_array(cx: &mut Cx, this: &This, is_dumped: bool) -> Result<Array> {
    let (mut all, mut values, (nodes, is_list)) = (Array::new(), Array::new(), shown(this));
    for attribute in attributes(this, is_dumped) {
        values.put(&attribute.name, string(cx, attribute.text())?);
    }
    (!values.is_empty()).then(|| all.put("@attributes", values));
    for node in nodes {
        let is_text =
            matches!(node.kind, Kind::Text | Kind::Attribute) || node.first().is_some_and(|it| is_real_text(&it));
        let value = if is_text { string(cx, node.own_text())?.into() } else { this.wrap(cx, Some(node.clone()))? };
        cx.reserve(1, size_of::<Value>())?;
        if is_list || node.kind == Kind::Text {
            all.push(value);
            continue;
        }
        let name = Str::from(name_of(&node));
        match all.get_mut(&name) {
            Some(known) => match known.as_array_mut() {
                Some(list) => _ = list.push(value),
                None => *known = Array::from_iter([known.clone(), value]).into(),
            },
            None => all.insert(&name, value),
        }
    }
    Ok(all)
}

#[builtins]
impl Methods {
    fn __toString(cx: &mut Cx, this: &Value) -> Result<Str> {
        string(cx, View::of(this).map(|view| text(&view)).unwrap_or_default())
    }

    fn __toNumber(this: This) -> Value {
        convert::leading_number(&text(&this)).map_or(0.into(), |it| it.0)
    }

    fn __toBool(this: This) -> bool {
        (this.selection != Selection::Own && this.first().is_some())
            || !attributes(&this, true).is_empty()
            || shown(&this).0.next().is_some()
    }

    #[name("__toArray")]
    #[name("__variables")]
    fn variables(cx: &mut Cx, this: This) -> Result<Array> {
        to_array(cx, &this, false)
    }

    fn __debugInfo(cx: &mut Cx, this: This) -> Result<Array> {
        to_array(cx, &this, true)
    }

    fn __compare(this: &Value, other: &Value) -> Option<i64> {
        (View::of(this)?.node.node() == View::of(other)?.node.node()).then_some(0)
    }
}
