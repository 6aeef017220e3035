//! PHP's `xmlreader` extension.

mod cursor;
mod opening;

use creole_heap::{Native, PayloadKind, Str, Trace, Untraced, Value};
use creole_php_dom::wrapper::{NullableNode, wrap};
use creole_php_libxml::properties::DebugInfo;
use creole_php_libxml::{Reporter, Text, Wording, getters, joined, require_filled, string, with_host};
use creole_php_markup::content::is_blank;
use creole_php_markup::{Kind, Node, XML_URI, writer};
use creole_php_runtime::{Library, NativeClass, throw};
use creole_php_support::fail;
use creole_vm::{Builtin, Cx, Result, builtins};
use cursor::{Cursor, Place};
use std::cell::RefCell;

pub static LIBRARY: Library = Library {
    name: "xmlreader",
    classes: &[include_str!("classes.php")],
    native_classes: &[NativeClass {
        name: "XMLReader",
        payload: PayloadKind::defaulted::<State>(),
        methods: joined![GETTERS, Methods::BUILTINS, opening::Methods::BUILTINS, DebugInfo::BUILTINS],
        static_methods: opening::Statics::BUILTINS,
    }],
    ..Library::EMPTY
};

const SIGNIFICANT_WHITESPACE: i64 = 14;
const END_ELEMENT: i64 = 15;

#[derive(Default, Trace)]
struct State {
    /// `None` until it has input, and while it is parsing.
    cursor: Untraced<RefCell<Option<Cursor>>>,
    place: Untraced<RefCell<Place>>,
}

impl State {
    fn place(&self) -> Place {
        self.place.borrow().clone()
    }

    fn current(&self) -> Option<Node> {
        self.place.borrow().current()
    }

    fn parse<T>(
        &self,
        cx: &mut Cx,
        work: impl FnOnce(&mut Cursor, &mut Reporter<'_>) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(mut cursor) = self.cursor.take() else { return Ok(None) };
        let outcome = with_host(cx, Wording::Quoted, cursor.builder.parser.options, |host| work(&mut cursor, host));
        self.cursor.borrow_mut().get_or_insert(cursor);
        outcome
    }

    fn advance(&self, cx: &mut Cx, descends: bool) -> Result<bool> {
        if self.cursor.borrow().is_none() {
            throw!(cx, "Error", "Data must be loaded before reading");
        }
        let next = self.parse(cx, |cursor, host| cursor.advance(host, &self.place(), descends))?;
        let has_node = next.as_ref().is_some_and(|it| it.node.is_some());
        next.map(|next| self.place.replace(next));
        Ok(has_node)
    }

    /// The node with all that it holds.
    fn whole(&self, cx: &mut Cx) -> Result<Option<Node>> {
        let Place { node: Some(node), is_end, .. } = self.place() else { return Ok(None) };
        self.parse(cx, |cursor, host| {
            cursor.complete(host, &node).map(|()| node.copy(!is_end, node.document().as_ref()))
        })
    }

    fn find(&self, is_wanted: impl Fn(&Node) -> bool) -> Option<usize> {
        self.place().attributes().iter().position(is_wanted)
    }

    /// A reader that is at an attribute has none.
    fn value_at(&self, cx: &mut Cx, index: Option<usize>) -> Result<Option<Str>> {
        let place = self.place();
        let found =
            index.filter(|_| place.attribute.is_none()).and_then(|index| place.attributes().into_iter().nth(index));
        found.map(|it| string(cx, it.text())).transpose()
    }

    fn choose(&self, index: Option<usize>) -> bool {
        let index = index.filter(|&index| index < self.place().attributes().len());
        index.inspect(|&index| self.place.borrow_mut().attribute = Some(index)).is_some()
    }
}

fn has_value(node: &Node) -> bool {
    node.is_text() || matches!(node.kind, Kind::Attribute | Kind::Comment | Kind::Instruction)
}

fn name(node: Option<Node>, spell: fn(&Node) -> String) -> String {
    node.map_or_else(String::new, |node| match node.kind {
        Kind::Text => "#text".into(),
        Kind::CData => "#cdata-section".into(),
        Kind::Comment => "#comment".into(),
        _ => spell(&node),
    })
}

fn node_type(place: &Place) -> i64 {
    place.current().map_or(0, |node| match node.kind {
        Kind::Element if place.is_end => END_ELEMENT,
        Kind::Text if is_blank(&node.data()) => SIGNIFICANT_WHITESPACE,
        kind => kind as i64,
    })
}

fn language(node: &Node) -> Option<String> {
    node.lineage().find_map(|it| it.attribute(XML_URI, "lang")).map(|it| it.string())
}

fn attribute_count(place: &Place) -> usize {
    if place.attribute.is_some() { 0 } else { place.attributes().len() }
}

const GETTERS: &[Builtin] = getters!(|cx, this: Native<State>| {
    attributeCount => if this.place().is_end { 0 } else { attribute_count(&this.place()) },
    baseURI => this.place().node.and_then(|it| it.base_uri()).unwrap_or_default(),
    depth => this.place().depth + usize::from(this.place().attribute.is_some()),
    hasAttributes => attribute_count(&this.place()) > 0,
    hasValue => this.current().is_some_and(|it| has_value(&it)),
    isDefault => false,
    isEmptyElement => this.current().is_some_and(|it| it.is_element() && it.is_bare.get()),
    localName => name(this.current(), |it| it.name.to_string()),
    name => name(this.current(), Node::qualified_name),
    namespaceURI => this.current().map(|it| it.uri()).unwrap_or_default(),
    nodeType => node_type(&this.place()),
    prefix => this.current().and_then(|it| it.namespace.get()).map(|it| it.prefix.clone()).unwrap_or_default(),
    value => string(cx, this.current().filter(has_value).map(|it| it.text()).unwrap_or_default())?,
    xmlLang => this.place().node.and_then(|it| language(&it)).unwrap_or_default(),
});

fn find_named(cx: &mut Cx, state: &State, name: &str, uri: Option<&str>) -> Result<Option<usize>> {
    require_filled(cx, 1, name)?;
    uri.iter().try_for_each(|uri| require_filled(cx, 2, uri))?;
    Ok(state.find(|it| uri.map_or_else(|| it.qualified_name() == name, |uri| *it.name == *name && it.is_in(uri))))
}

fn written(node: &Node) -> Vec<u8> {
    writer::write(node, Default::default())
}

#[builtins]
impl Methods {
    fn read(cx: &mut Cx, this: Native<State>) -> Result<bool> {
        this.advance(cx, true)
    }

    fn next(cx: &mut Cx, this: Native<State>, name: Option<Text>) -> Result<bool> {
        while this.advance(cx, false)? {
            if name.as_ref().is_none_or(|name| this.current().is_some_and(|it| *it.name == **name)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn getAttribute(cx: &mut Cx, this: Native<State>, name: Text) -> Result<Option<Str>> {
        find_named(cx, &this, &name, None).and_then(|index| this.value_at(cx, index))
    }

    fn getAttributeNo(cx: &mut Cx, this: Native<State>, index: i64) -> Result<Option<Str>> {
        this.value_at(cx, index.try_into().ok())
    }

    fn getAttributeNs(cx: &mut Cx, this: Native<State>, name: Text, namespace: Text) -> Result<Option<Str>> {
        find_named(cx, &this, &name, Some(&namespace)).and_then(|index| this.value_at(cx, index))
    }

    fn moveToAttribute(cx: &mut Cx, this: Native<State>, name: Text) -> Result<bool> {
        find_named(cx, &this, &name, None).map(|index| this.choose(index))
    }

    fn moveToAttributeNo(this: Native<State>, index: i64) -> bool {
        this.place.borrow_mut().attribute = None;
        this.choose(index.try_into().ok())
    }

    fn moveToAttributeNs(cx: &mut Cx, this: Native<State>, name: Text, namespace: Text) -> Result<bool> {
        find_named(cx, &this, &name, Some(&namespace)).map(|index| this.choose(index))
    }

    fn moveToFirstAttribute(this: Native<State>) -> bool {
        this.choose(Some(0))
    }

    fn moveToNextAttribute(this: Native<State>) -> bool {
        this.choose(Some(this.place().attribute.map_or(0, |index| index + 1)))
    }

    fn moveToElement(this: Native<State>) -> bool {
        this.place.borrow_mut().attribute.take().is_some()
    }

    fn lookupNamespace(cx: &mut Cx, this: Native<State>, prefix: Text) -> Result<Option<Str>> {
        this.place().node.and_then(|it| it.namespace_of_prefix(&prefix)).map(|it| string(cx, &it.uri)).transpose()
    }

    fn readString(cx: &mut Cx, this: Native<State>) -> Result<Str> {
        let node = this.whole(cx)?.filter(|it| it.is_element() || it.is_text());
        string(cx, node.map(|it| it.text()).unwrap_or_default())
    }

    fn readOuterXml(cx: &mut Cx, this: Native<State>) -> Result<Str> {
        let node = this.whole(cx)?;
        string(cx, node.as_ref().map(written).unwrap_or_default())
    }

    fn readInnerXml(cx: &mut Cx, this: Native<State>) -> Result<Str> {
        let node = this.whole(cx)?.filter(Node::is_element);
        string(
            cx,
            node.iter().flat_map(Node::children).flat_map(|child| written(&child.copy(true, None))).collect::<Vec<_>>(),
        )
    }

    fn expand(cx: &mut Cx, this: Native<State>, baseNode: Option<NullableNode>) -> Result<Value> {
        if this.cursor.borrow().is_none() {
            throw!(cx, "Error", "Data must be loaded before expanding");
        }
        let Some(copy) = this.whole(cx)? else { return fail(cx, "An Error Occurred while expanding") };
        copy.move_to(baseNode.and_then(|it| it.document()).as_ref());
        wrap(cx, copy)
    }
}
