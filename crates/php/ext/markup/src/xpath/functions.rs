//! The core functions.

use super::evaluate::Focus;
use super::{Fault, Item, fault, number_in};
use crate::{Node, XML_URI, names};

/// The fewest and the most arguments of a function.
fn arity(name: &str) -> Option<(usize, usize)> {
    Some(match name {
        "last" | "position" | "true" | "false" => (0, 0),
        "local-name" | "namespace-uri" | "name" | "string" | "string-length" | "normalize-space" | "number" => (0, 1),
        "count" | "id" | "boolean" | "not" | "lang" | "sum" | "floor" | "ceiling" | "round" => (1, 1),
        "starts-with" | "contains" | "substring-before" | "substring-after" => (2, 2),
        "substring" => (2, 3),
        "translate" => (3, 3),
        "concat" => (2, usize::MAX),
        _ => return None,
    })
}

fn round(number: f64) -> f64 {
    (if number - number.floor() >= 0.5 { number.ceil() } else { number.floor() }).copysign(number)
}

fn by_ids(ids: Item, node: &Node) -> Vec<Node> {
    let text = match ids {
        Item::Nodes(nodes) => nodes.iter().map(|it| it.string() + " ").collect(),
        other => other.text(),
    };
    let mut found = text.split_ascii_whitespace().filter_map(|id| node.element_with_id(id.as_bytes())).collect();
    super::axes::sort(&mut found);
    found
}

fn is_in_language(node: &Node, wanted: &str) -> bool {
    let own = node.lineage().find_map(|it| it.attribute(XML_URI, "lang"));
    own.is_some_and(|own| (own.string() + "-").to_ascii_lowercase().starts_with(&(wanted.to_ascii_lowercase() + "-")))
}

fn translate(text: &str, from: &str, to: &str) -> String {
    text.chars()
        .filter_map(|own| from.chars().position(|it| it == own).map_or(Some(own), |at| to.chars().nth(at)))
        .collect()
}

fn apply(name: &str, first: Item, rest: &[Item], focus: Focus<'_>) -> Result<Item, Fault> {
    let of_node = |first: Item, read: fn(&Node) -> String| {
        Ok(Item::Text(first.into_nodes()?.first().map(read).unwrap_or_default()))
    };
    Ok(match name {
        "last" => Item::Number(focus.size as f64),
        "position" => Item::Number(focus.position as f64),
        "count" => Item::Number(first.into_nodes()?.len() as f64),
        "id" => Item::Nodes(by_ids(first, focus.node)),
        "local-name" => of_node(first, |it| it.name.to_string())?,
        "namespace-uri" => of_node(first, Node::uri)?,
        "name" => of_node(first, Node::qualified_name)?,
        "string" | "concat" => Item::Text(std::iter::once(&first).chain(rest).map(Item::text).collect()),
        "starts-with" => Item::Truth(first.text().starts_with(&rest[0].text())),
        "contains" => Item::Truth(first.text().contains(&rest[0].text())),
        "substring-before" => Item::Text(first.text().split_once(&rest[0].text()).unwrap_or_default().0.into()),
        "substring-after" => Item::Text(first.text().split_once(&rest[0].text()).unwrap_or_default().1.into()),
        "substring" => {
            let start = round(rest[0].number());
            let range = start..rest.get(1).map_or(f64::INFINITY, |length| start + round(length.number()));
            Item::Text(
                first.text().chars().zip(1u32..).filter(|it| range.contains(&it.1.into())).map(|it| it.0).collect(),
            )
        }
        "string-length" => Item::Number(first.text().chars().count() as f64),
        "normalize-space" => Item::Text(names::collapse(&first.text())),
        "translate" => Item::Text(translate(&first.text(), &rest[0].text(), &rest[1].text())),
        "boolean" | "not" => Item::Truth(first.truth() == (name == "boolean")),
        "true" | "false" => Item::Truth(name == "true"),
        "lang" => Item::Truth(is_in_language(focus.node, &first.text())),
        "sum" => Item::Number(first.into_nodes()?.iter().fold(0.0, |sum, it| sum + number_in(&it.string()))),
        "floor" => Item::Number(first.number().floor()),
        "ceiling" => Item::Number(first.number().ceil()),
        "round" => Item::Number(round(first.number())),
        _ => Item::Number(first.number()),
    })
}

/// Gives `None` if there is no such function.
pub fn call(name: &str, mut arguments: Vec<Item>, focus: Focus<'_>) -> Option<Result<Item, Fault>> {
    let (fewest, most) = arity(name)?;
    if !(fewest..=most).contains(&arguments.len()) {
        return Some(fault(1212, "Invalid number of arguments"));
    }
    let first = if arguments.is_empty() { Item::Nodes(vec![focus.node.clone()]) } else { arguments.remove(0) };
    Some(apply(name, first, &arguments, focus))
}
