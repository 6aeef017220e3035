//! `DOMElement`, apart from its attributes.

use crate::children::{place, require_fitting};
use crate::creation::{element_in, require_name};
use crate::errors::{Checked, Refusal, node_outcome};
use crate::wrapper::{Element, Owner, This, Wrapper, bind};
use creole_heap::{Native, Str, Value};
use creole_php_libxml::{Text, getters, setters, terminated};
use creole_php_markup::{Kind, Node, names};
use creole_vm::{Builtin, Cx, Result, builtins};

pub const GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    tagName => node.qualified_name(),
    className => node.value_of("class").unwrap_or_default(),
    id => node.value_of("id").unwrap_or_default(),
    schemaTypeInfo => Value::NULL,
});

pub const SETTERS: &[Builtin] = setters!(|cx, node: Owner| {
    className(value: Str) => node.set_attribute(None, "class", terminated(&value)),
    id(value: Str) => node.set_attribute(None, "id", terminated(&value)).mark_id(true),
});

/// Gives the node, unless there is no such place.
fn insert_adjacent(this: &Node, position: &str, node: Node) -> Checked<Option<Node>> {
    let (parent, before) = match &*position.to_ascii_lowercase() {
        "beforebegin" => (this.parent(), Some(this.clone())),
        "afterbegin" => (Some(this.clone()), this.first()),
        "beforeend" => (Some(this.clone()), None),
        "afterend" => (this.parent(), this.next()),
        _ => return Err(Refusal::Syntax),
    };
    let Some(parent) = parent else { return Ok(None) };
    require_fitting(&parent, &node).map(|()| place(&parent, &node, before.as_ref()))
}

#[builtins]
impl Methods {
    fn __construct(
        cx: &mut Cx,
        this: Native<Wrapper>,
        qualifiedName: Text,
        value: Option<Str>,
        #[default(Text::default())] namespace: Text,
    ) -> Result<()> {
        let made = require_name(&qualifiedName).and_then(|()| match &*namespace {
            "" => Refusal::Namespace
                .unless(names::split(&qualifiedName).0.is_empty())
                .map(|()| Node::element(&*qualifiedName)),
            uri => element_in(Some(uri), &qualifiedName),
        });
        let element = made.map_err(|refusal| refusal.throw(cx))?;
        crate::node::set_value(&element, &value.unwrap_or_default());
        bind(&this, &element);
        Ok(())
    }

    fn insertAdjacentElement(cx: &mut Cx, this: This, where_: Text, element: Element) -> Result<Value> {
        node_outcome(cx, &this, insert_adjacent(&this, &where_, element.0))
    }

    fn insertAdjacentText(cx: &mut Cx, this: This, where_: Text, data: Str) -> Result<()> {
        let inserted = insert_adjacent(&this, &where_, Node::unnamed(Kind::Text, terminated(&data)));
        crate::errors::outcome(cx, &this, inserted.map(drop)).map(drop)
    }
}
