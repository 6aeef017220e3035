//! Children as properties, attributes as string keys, and members as integer keys.

use crate::view::{Selection, This, View};
use creole_heap::{Str, Value};
use creole_php_libxml::terminated;
use creole_php_markup::{Kind, Node};
use creole_php_runtime::{Level, arrays, convert, throw, warn};
use creole_vm::{Cx, Result, builtins};
use std::rc::Rc;

enum Key {
    Child(Rc<str>),
    Attribute(Rc<str>),
    Index(i64),
    /// `[]`.
    End,
}

impl Key {
    fn property(view: &View, name: &Str) -> Self {
        if view.is_attributes() { Self::Attribute(name.lossy().into()) } else { Self::Child(name.lossy().into()) }
    }

    fn offset(cx: &mut Cx, offset: &Value) -> Result<Self> {
        Ok(match offset.as_int() {
            Some(index) => Self::Index(index),
            None if offset.is_null() => Self::End,
            None => Self::Attribute(convert::to_string(cx, offset)?.lossy().into()),
        })
    }

    fn of(cx: &mut Cx, view: &View, key: &Value, is_offset: bool) -> Result<Self> {
        if is_offset { Self::offset(cx, key) } else { Ok(Self::property(view, &convert::to_string(cx, key)?)) }
    }
}

/// Warns in the name of the program's function, since no builtin was called.
fn complain(cx: &mut Cx, message: String) -> Result<()> {
    let proto = cx.frames().nth(1).map(|frame| frame.code().proto).filter(|proto| !proto.flags.top_level);
    warn(cx, Level::Warning, format!("{}(): {message}", proto.map_or("main", |it| &it.qualified_name)))
}

fn children_named<'a>(view: &'a View, name: &'a str) -> impl Iterator<Item = Node> {
    view.holder().into_iter().flat_map(|it| it.elements()).filter(move |it| *it.name == *name && view.filter.takes(it))
}

fn find(view: &View, key: &Key) -> Option<Node> {
    match key {
        Key::Child(name) => children_named(view, name).next(),
        Key::Attribute(name) if view.is_attributes() => view.members().find(|it| it.name == *name),
        Key::Attribute(_) if view.selection == Selection::Children => None,
        Key::Attribute(name) => view.holder()?.attributes().find(|it| it.name == *name && view.filter.takes(it)),
        Key::Index(index) if view.selection == Selection::Own => view.first().filter(|_| *index == 0),
        Key::Index(index) => view.members().nth(usize::try_from(*index).ok()?),
        Key::End => view.first().filter(|_| view.selection == Selection::Own),
    }
}

pub fn add_child(parent: &Node, name: &str) -> Node {
    let child = Node::element(name);
    child.namespace.set(parent.namespace.get());
    parent.append(&child);
    child
}

fn complain_of_index(cx: &mut Cx, name: &str, index: i64, count: usize) -> Result<()> {
    complain(cx, format!("Cannot add element {name} number {index} when only {count} such elements exist"))
}

/// The holder, which is added if the object is an empty list of named elements.
fn made_holder(view: &View) -> Option<Node> {
    let make = || if let Selection::Named(name) = &view.selection { Some(add_child(&view.node, name)) } else { None };
    view.holder().or_else(make).filter(Node::is_element)
}

/// Adds what a key names and the tree lacks.
fn create(cx: &mut Cx, view: &View, key: &Key) -> Result<Option<Node>> {
    Ok(match key {
        Key::Child(name) => made_holder(view).map(|holder| {
            let child = add_child(&holder, name);
            let chosen = view.filter.name.as_ref().map(|it| {
                if view.filter.is_prefix { holder.namespace_of_prefix(it) } else { holder.namespace_of_uri(it) }
            });
            chosen.flatten().inspect(|namespace| child.namespace.set(Some(namespace.clone())));
            child
        }),
        Key::Attribute(_) if view.is_attributes() && view.first().is_none() => None,
        Key::Attribute(name) => made_holder(view).map(|holder| holder.set_attribute(None, name, b"")),
        Key::End if view.is_attributes() => throw!(cx, "Error", "Cannot append to an attribute list"),
        Key::Index(index) if view.is_attributes() => {
            let count = if *index < 0 { 0 } else { view.members().count() };
            complain(cx, format!("Cannot change attribute number {index} when only {count} attributes exist"))
                .map(|()| None)?
        }
        Key::Index(index) if view.selection == Selection::Own => {
            complain_of_index(cx, &view.node.name, *index, 0).map(|()| view.first().filter(|_| *index > 0))?
        }
        Key::Index(_) | Key::End => {
            let (Some(model), count) = (view.first(), view.members().count()) else { return Ok(made_holder(view)) };
            match *key {
                Key::Index(index @ ..0) => return complain_of_index(cx, &model.name, index, count).map(|()| None),
                Key::Index(index) if index as usize > count => complain_of_index(cx, &model.name, index, count)?,
                _ => {}
            }
            Some(add_child(&view.node, &model.name)).inspect(|child| child.namespace.set(model.namespace.get()))
        }
    })
}

fn read(cx: &mut Cx, this: &This, key: Key) -> Result<Value> {
    match key {
        Key::Child(name) => this.derive(cx, this.holder(), Selection::Named(name), this.filter.clone()),
        Key::Index(index @ 1..) if this.selection == Selection::Own => {
            complain_of_index(cx, &this.node.name, index, 0).and_then(|()| this.wrap(cx, this.first()))
        }
        Key::End => Ok(Value::NULL),
        _ => this.wrap(cx, find(this, &key)),
    }
}

fn write(cx: &mut Cx, view: &View, key: Key, value: &Value) -> Result<()> {
    let key = match key {
        Key::Child(name) => Key::Child(name.trim_ascii().into()),
        Key::Attribute(name) => Key::Attribute(name.trim_ascii().into()),
        other => other,
    };
    match &key {
        Key::Child(name) if name.is_empty() => throw!(cx, "ValueError", "Cannot create element with an empty name"),
        Key::Attribute(name) if name.is_empty() => {
            throw!(cx, "ValueError", "Cannot create attribute with an empty name")
        }
        Key::End if view.first().and_then(|it| it.parent()).is_some_and(|it| it.kind == Kind::Document) => {
            throw!(cx, "ValueError", "Cannot append to an attribute list")
        }
        _ => {}
    }
    let text = match View::of(value) {
        Some(other) => crate::casts::text(&other).into(),
        None if value.as_object().is_some() || arrays::is_array(value) => {
            let place =
                if matches!(key, Key::Attribute(_)) || view.is_attributes() { "attributes" } else { "properties" };
            throw!(
                cx,
                "TypeError",
                "It's not possible to assign a complex type to {place}, {} given",
                convert::type_name(value)
            )
        }
        None => convert::to_string(cx, value)?,
    };
    if matches!(&key, Key::Child(name) if children_named(view, name).nth(1).is_some()) {
        return complain(cx, "Cannot assign to an array of nodes (duplicate subnodes or attr detected)".into());
    }
    find(view, &key)
        .map_or_else(|| create(cx, view, &key), |found| Ok(Some(found)))?
        .inspect(|node| node.set_text(terminated(&text)));
    Ok(())
}

fn remove(view: &View, key: Key) {
    let doomed: Vec<_> = if let Key::Child(name) = &key {
        children_named(view, name).collect()
    } else {
        find(view, &key).into_iter().collect()
    };
    doomed.iter().for_each(Node::detach);
}

#[builtins]
impl Methods {
    fn __get(cx: &mut Cx, this: This, name: Str) -> Result<Value> {
        read(cx, &this, Key::property(&this, &name))
    }

    fn __set(cx: &mut Cx, this: This, name: Str, value: &Value) -> Result<()> {
        write(cx, &this, Key::property(&this, &name), value)
    }

    fn __isset(this: This, name: Str) -> bool {
        find(&this, &Key::property(&this, &name)).is_some()
    }

    fn __unset(this: This, name: Str) {
        remove(&this, Key::property(&this, &name));
    }

    fn offsetGet(cx: &mut Cx, this: This, offset: &Value) -> Result<Value> {
        Key::offset(cx, offset).and_then(|key| read(cx, &this, key))
    }

    fn offsetSet(cx: &mut Cx, this: This, offset: &Value, value: &Value) -> Result<()> {
        Key::offset(cx, offset).and_then(|key| write(cx, &this, key, value))
    }

    fn offsetExists(cx: &mut Cx, this: This, offset: &Value) -> Result<bool> {
        Ok(!offset.is_null() && find(&this, &Key::offset(cx, offset)?).is_some())
    }

    fn offsetUnset(cx: &mut Cx, this: This, offset: &Value) -> Result<()> {
        Key::offset(cx, offset).map(|key| remove(&this, key))
    }

    fn __holder(cx: &mut Cx, this: This, key: &Value, is_offset: bool) -> Result<Value> {
        let key = Key::of(cx, &this, key, is_offset)?;
        match (find(&this, &key), &key) {
            (Some(_), Key::Child(_)) | (_, Key::Attribute(_)) => read(cx, &this, key),
            (None, _) => create(cx, &this, &key).and_then(|made| this.wrap(cx, made)),
            (found, _) => this.wrap(cx, found),
        }
    }

    fn __isFilled(cx: &mut Cx, this: This, key: &Value, is_offset: bool) -> Result<bool> {
        let is_filled =
            |node: Node| node.children().any(|it| it.kind != Kind::Text) || !matches!(&node.text()[..], b"" | b"0");
        Ok(find(&this, &Key::of(cx, &this, key, is_offset)?).is_some_and(is_filled))
    }
}
