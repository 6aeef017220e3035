//! Writing a tree as HTML.

use super::elements::{is_block, is_flag, is_raw, is_void};
use crate::writer::{escape, identifiers};
use crate::{Kind, Node, Step};

/// The encoding that a document's `meta` element names.
pub fn declared_encoding(document: &Node) -> Option<String> {
    let named = |parent: &Node, name| parent.elements().find(|it| it.name.eq_ignore_ascii_case(name));
    let head = named(&named(document, "html")?, "head")?;
    let mut metas = head.elements().filter(|it| it.name.eq_ignore_ascii_case("meta"));
    metas.find_map(|meta| meta.value_of("charset").or_else(|| super::parser::charset_in(&meta.value_of("content")?)))
}

fn attribute(output: &mut Vec<u8>, attribute: &Node) {
    output.extend(format!(" {}", attribute.qualified_name()).bytes());
    if is_flag(&attribute.name) || (attribute.is_bare.get() && attribute.text().is_empty()) {
        return;
    }
    let is_anchor = || attribute.parent().is_some_and(|it| it.name.eq_ignore_ascii_case("a"));
    let mut value = attribute.text();
    if matches!(&*attribute.name, "href" | "src" | "action") || (&*attribute.name == "name" && is_anchor()) {
        let encode = |&byte: &u8| if byte.is_ascii_graphic() { vec![byte] } else { format!("%{byte:02X}").into() };
        let (blank, rest) = value.split_at(value.len() - value.trim_ascii_start().len());
        value = blank.iter().copied().chain(rest.iter().flat_map(encode)).collect();
    }
    output.extend(b"=\"");
    escape(output, &value, b"&\"<>", false);
    output.push(b'"');
}

fn is_inline_text(node: &Node) -> bool {
    matches!(node.kind, Kind::Text | Kind::Reference)
}

fn is_laid_out(element: &Node) -> bool {
    element.namespace.get().is_none() && is_block(&element.name)
}

/// Whether a line ends between an element's tag and the child beside it.
fn breaks_inside(element: &Node, child: Option<Node>) -> bool {
    is_laid_out(element)
        && !element.name.starts_with('p')
        && element.first() != element.last()
        && child.is_some_and(|it| !is_inline_text(&it))
}

fn enter(output: &mut Vec<u8>, node: &Node, formats: bool) {
    match node.kind {
        Kind::Element => {
            output.extend(format!("<{}", node.qualified_name()).bytes());
            for namespace in node.declared.borrow().iter() {
                attribute(output, &Node::new(Kind::Attribute, namespace.attribute_name(), namespace.uri.as_bytes()));
            }
            node.attributes().for_each(|it| attribute(output, &it));
            output.push(b'>');
            output.extend((formats && breaks_inside(node, node.first())).then_some(b'\n'));
        }
        Kind::Text if !node.parent().is_some_and(|it| is_raw(&it.name)) => escape(output, &node.data(), b"<>&", false),
        Kind::Text | Kind::CData => output.extend_from_slice(&node.data()),
        Kind::Instruction => {
            let data = node.data();
            output.extend(
                [&b"<?"[..], node.name.as_bytes(), if data.is_empty() { b"" } else { b" " }, &data, b">"].concat(),
            );
        }
        Kind::Comment | Kind::Reference => output.extend(crate::writer::write(node, Default::default())),
        Kind::Attribute => attribute(output, node),
        _ => {}
    }
}

fn leave(output: &mut Vec<u8>, element: &Node, formats: bool) {
    if !is_empty_by_rule(element) {
        output.extend((formats && breaks_inside(element, element.last())).then_some(b'\n'));
        output.extend(format!("</{}>", element.qualified_name()).bytes());
    }
    let is_followed = || element.next().is_some_and(|it| !is_inline_text(&it));
    let may_break = || element.parent().is_some_and(|it| !it.name.is_empty() && !it.name.starts_with('p'));
    output.extend((formats && is_laid_out(element) && is_followed() && may_break()).then_some(b'\n'));
}

fn is_empty_by_rule(node: &Node) -> bool {
    node.is_element() && node.namespace.get().is_none() && is_void(&node.name)
}

/// Gives UTF-8.
pub fn write(root: &Node, formats: bool) -> Vec<u8> {
    let (mut output, mut skipped) = (Vec::new(), None);
    if let Some(doctype) = root.doctype().filter(|_| root.kind == Kind::Document) {
        let identifiers = doctype.declaration().map(identifiers).unwrap_or_default();
        output.extend(format!("<!DOCTYPE {}{identifiers}>\n", doctype.name).bytes());
    }
    for step in root.walk() {
        match step {
            Step::Enter(node) if skipped.is_none() => {
                enter(&mut output, &node, formats);
                skipped =
                    Some(node).filter(|it| is_empty_by_rule(it) || matches!(it.kind, Kind::Doctype | Kind::Attribute));
            }
            Step::Leave(node) if skipped.as_ref().is_none_or(|it| *it == node) => {
                skipped = None;
                node.is_element().then(|| leave(&mut output, &node, formats));
            }
            _ => {}
        }
    }
    output.extend((root.kind == Kind::Document).then_some(b'\n'));
    output
}
