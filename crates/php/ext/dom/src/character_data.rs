//! The nodes that hold only text. Offsets count characters.

use crate::errors::{Checked, Refusal, node_outcome, outcome};
use crate::node::text;
use crate::wrapper::{Owner, This, Wrapper, bind};
use creole_heap::{Native, Str, Value};
use creole_php_libxml::{getters, setters, string, terminated};
use creole_php_markup::content::is_blank;
use creole_php_markup::{Kind, Node};
use creole_php_support::{FALSE, size};
use creole_vm::{Builtin, Cx, Result, builtins};
use std::iter::successors;
use std::ops::Range;

fn starts(text: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len()).filter(|&at| text[at] & 0xC0 != 0x80)
}

/// The bytes of so many characters, or of as many as there are.
fn span(node: &Node, offset: i64, count: i64) -> Checked<Range<usize>> {
    let (data, limit) = (node.data(), 0..=i32::MAX.into());
    Refusal::IndexSize.unless(limit.contains(&offset) && limit.contains(&count))?;
    let mut from_offset = starts(&data).chain([data.len()]).skip(offset as usize).peekable();
    let start = *from_offset.peek().ok_or(Refusal::IndexSize)?;
    Ok(start..from_offset.nth(count as usize).unwrap_or(data.len()))
}

fn splice(cx: &mut Cx, node: &Node, offset: i64, count: i64, new: &[u8]) -> Result<Value> {
    let spliced = span(node, offset, count)
        .map(|span| [&node.data()[..span.start], terminated(new), &node.data()[span.end..]].concat());
    outcome(cx, node, spliced.map(|data| node.set_text(&data)).map(|()| true))
}

fn whole_text(node: &Node) -> Vec<u8> {
    let first = successors(Some(node.clone()), Node::previous).take_while(Node::is_text).last();
    successors(first, Node::next).take_while(Node::is_text).flat_map(|it| it.text()).collect()
}

pub const GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    data => text(cx, &node)?,
    length => starts(&node.data()).count(),
});

pub const SETTERS: &[Builtin] = setters!(|cx, node: Owner| {
    data(data: Str) => node.set_text(terminated(&data)),
});

pub const TEXT_GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    wholeText => string(cx, whole_text(&node))?,
});

pub const INSTRUCTION_GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    target => &*node.name,
    data => text(cx, &node)?,
});

#[builtins]
impl Methods {
    fn appendData(this: This, data: Str) -> bool {
        this.append_data(terminated(&data));
        true
    }

    fn substringData(cx: &mut Cx, this: This, offset: i64, count: i64) -> Result<Value> {
        let part = span(&this, offset, count).map(|span| Str::new(&this.data()[span]));
        outcome(cx, &this, part)
    }

    fn insertData(cx: &mut Cx, this: This, offset: i64, data: Str) -> Result<Value> {
        splice(cx, &this, offset, 0, &data)
    }

    fn deleteData(cx: &mut Cx, this: This, offset: i64, count: i64) -> Result<Value> {
        splice(cx, &this, offset, count, b"")
    }

    fn replaceData(cx: &mut Cx, this: This, offset: i64, count: i64, data: Str) -> Result<Value> {
        splice(cx, &this, offset, count, &data)
    }
}

#[builtins]
impl OfText {
    fn __construct(this: Native<Wrapper>, #[default(Str::empty())] data: Str) {
        bind(&this, &Node::unnamed(Kind::Text, terminated(&data)));
    }

    #[name("isWhitespaceInElementContent")]
    #[name("isElementContentWhitespace")]
    fn is_blank(this: This) -> bool {
        is_blank(&this.data())
    }

    fn splitText(cx: &mut Cx, this: This, offset: i64) -> Result<Value> {
        size(cx, 1, offset)?;
        let (Ok(span), data) = (span(&this, offset, 0), this.text()) else { return Ok(FALSE) };
        let rest = Node::unnamed(Kind::Text, &data[span.start..]);
        this.set_text(&data[..span.start]);
        rest.move_to(this.document().as_ref());
        this.parent().inspect(|parent| parent.insert(&rest, this.next().as_ref()));
        node_outcome(cx, &this, Ok(rest))
    }
}
