//! `DOMNodeList` and `DOMNamedNodeMap`, which follow the changes to their trees.

use crate::node::end_child;
use crate::wrapper::{This, instance, node_of, wrap};
use creole_heap::{Array, Locked, Native, Object, Trace, Untraced, Value};
use creole_php_libxml::{Text, getters};
use creole_php_markup::{Kind, Node, version};
use creole_php_runtime::{convert, names, throw};
use creole_php_support::Path;
use creole_vm::{Builtin, Cx, Result, builtins};
use std::cell::{Cell, OnceCell};
use std::iter::successors;

pub enum Query {
    Children,
    Attributes,
    /// A doctype's entities or notations.
    Declared(Kind),
    /// The descendants in a namespace and with a local name. `*` matches any.
    Elements(String, String),
}

impl Query {
    fn takes(&self, node: &Node) -> bool {
        match self {
            Self::Children | Self::Attributes => true,
            Self::Declared(kind) => node.kind == *kind && node.declaration().is_some_and(|it| !it.is_parameter),
            Self::Elements(uri, name) => {
                node.is_element() && (name == "*" || **name == *node.name) && (uri == "*" || node.is_in(uri))
            }
        }
    }

    /// The first member, or the one after another.
    fn next(&self, base: &Node, last: Option<&Node>) -> Option<Node> {
        let step = |node: &Node| match self {
            Self::Elements(..) => node.following(base),
            _ => node.next().filter(|_| base.kind != Kind::Reference),
        };
        let start = match (last, self) {
            (Some(last), _) => step(last),
            (None, Self::Attributes) => base.attributes().next(),
            (None, Self::Children) => end_child(base, Node::first),
            (None, _) => base.first(),
        };
        successors(start, step).find(|node| self.takes(node))
    }
}

#[derive(Default, Trace)]
pub struct List {
    /// The object of the node that the query starts from. Without a query, an array of the members.
    base: Locked<Value>,
    query: Untraced<OnceCell<Query>>,
    /// The state of the trees and the base for which the last member and the length are known.
    known_at: Cell<(u64, usize)>,
    last: Untraced<Cell<Option<(usize, Node)>>>,
    length: Cell<Option<usize>>,
}

fn new(cx: &mut Cx, class: &str, base: Value) -> Result<Native<List>> {
    let list = instance(cx, class)?.native::<List>().expect("both classes have this payload");
    list.base.set(cx, base);
    Ok(list)
}

pub fn of_node(cx: &mut Cx, node: &Node, query: Query) -> Result<Native<List>> {
    let class = if matches!(query, Query::Children | Query::Elements(..)) { "DOMNodeList" } else { "DOMNamedNodeMap" };
    wrap(cx, node.clone()).and_then(|base| new(cx, class, base)).inspect(|list| _ = list.query.set(query))
}

pub fn of_nodes(cx: &mut Cx, nodes: Vec<Node>) -> Result<Native<List>> {
    wrap_all(cx, nodes).and_then(|members| new(cx, "DOMNodeList", members.into()))
}

pub fn wrap_all(cx: &mut Cx, nodes: Vec<Node>) -> Result<Array> {
    nodes.into_iter().map(|node| cx.poll().and_then(|()| wrap(cx, node))).collect()
}

impl List {
    fn source(&self, cx: &Cx) -> Option<(&Query, Node)> {
        let (query, base) = (self.query.get()?, node_of(self.base.get(cx))?);
        if self.known_at.replace((version(), base.address())) != self.known_at.get() {
            self.last.set(None);
            self.length.set(None);
        }
        Some((query, base))
    }

    fn members(&self, cx: &Cx) -> impl Iterator<Item = Node> {
        self.source(cx)
            .into_iter()
            .flat_map(|(query, base)| successors(query.next(&base, None), move |last| query.next(&base, Some(last))))
    }

    fn len(&self, cx: &Cx) -> usize {
        self.base.get(cx).as_array().map(Array::len).unwrap_or_else(|| {
            let members = self.members(cx);
            let length = self.length.get().unwrap_or_else(|| members.count());
            self.length.set(Some(length));
            length
        })
    }

    fn node_at(&self, cx: &Cx, index: usize) -> Option<Node> {
        if let Some(members) = self.base.get(cx).as_array() {
            return node_of(members.packed()?.get(index)?);
        }
        let (query, base) = self.source(cx)?;
        let found = match self.last.take() {
            Some((at, last)) if at <= index => successors(Some(last), |it| query.next(&base, Some(it))).nth(index - at),
            Some((at, last)) if matches!(query, Query::Children) && at - index < index => {
                successors(Some(last), Node::previous).nth(at - index)
            }
            _ => self.members(cx).nth(index),
        };
        self.last.set(found.clone().map(|node| (index, node)));
        found
    }

    fn is_map(&self) -> bool {
        matches!(self.query.get(), Some(Query::Attributes | Query::Declared(_)))
    }

    fn named(&self, cx: &Cx, name: &str) -> Option<Node> {
        self.members(cx).find(|it| *it.name == *name)
    }

    fn by_offset(&self, cx: &mut Cx, offset: &Value) -> Result<Option<Node>> {
        if let Some(name) = convert::string_of(offset).filter(|it| convert::leading_number(it).is_none()) {
            return Ok(self.named(cx, &name.lossy()).filter(|_| self.is_map()));
        }
        Ok(usize::try_from(convert::to_int(cx, offset)?).ok().and_then(|index| self.node_at(cx, index)))
    }
}

const INDEXES: &str = "must be between 0 and 2147483647";

pub const GETTERS: &[Builtin] = getters!(|cx, list: Native<List>| {
    length => list.len(cx),
});

#[builtins]
impl Methods {
    fn count(cx: &mut Cx, this: Native<List>) -> usize {
        this.len(cx)
    }

    fn item(cx: &mut Cx, this: Native<List>, index: i64) -> Result<Value> {
        if this.is_map() && !(0..=i32::MAX.into()).contains(&index) {
            return Err(creole_php_support::value_error(cx, 1, INDEXES));
        }
        let found = usize::try_from(index).ok().and_then(|index| this.node_at(cx, index));
        wrap(cx, found)
    }

    fn offsetExists(cx: &mut Cx, this: Native<List>, offset: &Value) -> Result<bool> {
        Ok(this.by_offset(cx, offset)?.is_some())
    }

    fn offsetGet(cx: &mut Cx, this: Native<List>, offset: &Value) -> Result<Value> {
        if offset.is_null() {
            throw!(cx, "Error", "Cannot access {} without offset", convert::type_name(&this.into()));
        } else if this.is_map() && offset.as_int().is_some_and(|it| !(0..=i32::MAX.into()).contains(&it)) {
            throw!(cx, "ValueError", "{INDEXES}");
        }
        this.by_offset(cx, offset).and_then(|found| wrap(cx, found))
    }

    fn getIterator(cx: &mut Cx, this: Native<List>) -> Result<Native<Cursor>> {
        let (shape, first) = (names::builtin_class(cx, "__DOMIterator").shape, this.node_at(cx, 0));
        let cursor = Object::with(shape, Cursor { list: this, index: Cell::new(0), current: Locked::default() });
        wrap(cx, first).map(|first| cursor.current.set(cx, first)).map(|()| cursor)
    }
}

#[builtins]
impl OfMap {
    fn getNamedItem(cx: &mut Cx, this: Native<List>, qualifiedName: Text) -> Result<Value> {
        let found = this.named(cx, &qualifiedName);
        wrap(cx, found)
    }

    fn getNamedItemNS(cx: &mut Cx, this: Native<List>, namespace: Option<Text>, localName: Text) -> Result<Value> {
        let uri = namespace.unwrap_or_default();
        let found =
            this.members(cx).find(|it| *it.name == *localName && (it.kind != Kind::Attribute || it.is_in(&uri)));
        wrap(cx, found)
    }
}

#[builtins]
impl Searches {
    fn getElementsByTagName(cx: &mut Cx, this: This, qualifiedName: Path) -> Result<Native<List>> {
        of_node(cx, &this, Query::Elements("*".into(), qualifiedName.lossy().into()))
    }

    fn getElementsByTagNameNS(
        cx: &mut Cx,
        this: This,
        namespace: Option<Path>,
        localName: Path,
    ) -> Result<Native<List>> {
        of_node(cx, &this, Query::Elements(namespace.unwrap_or_default().lossy().into(), localName.lossy().into()))
    }
}

#[derive(Trace)]
pub struct Cursor {
    list: Native<List>,
    index: Cell<usize>,
    current: Locked<Value>,
}

#[builtins]
impl OfCursor {
    fn current(cx: &mut Cx, this: Native<Cursor>) -> Value {
        this.current.cloned(cx)
    }

    fn key(cx: &mut Cx, this: Native<Cursor>) -> Value {
        if this.list.is_map() {
            node_of(this.current.get(cx)).map(|it| it.name.to_string()).into()
        } else {
            this.index.get().into()
        }
    }

    /// Children and attributes go on from the current node, wherever that now is.
    fn next(cx: &mut Cx, this: Native<Cursor>) -> Result<()> {
        let Some(current) = node_of(this.current.get(cx)) else { return Ok(()) };
        this.index.update(|index| index + 1);
        let next = match this.list.source(cx) {
            Some((query @ (Query::Children | Query::Attributes), base)) => query.next(&base, Some(&current)),
            _ => this.list.node_at(cx, this.index.get()),
        };
        this.current.set(cx, Value::NULL);
        wrap(cx, next).map(|next| this.current.set(cx, next))
    }

    fn rewind(cx: &mut Cx, this: Native<Cursor>) -> Result<()> {
        if this.index.get() > 0 { throw!(cx, "Error", "Iterator does not support rewinding") } else { Ok(()) }
    }

    fn valid(cx: &mut Cx, this: Native<Cursor>) -> bool {
        !this.current.get(cx).is_null()
    }
}
