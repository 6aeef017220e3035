//! What a `SimpleXMLElement` stands for: one node, or some of a node's children or attributes.

use creole_heap::{Locked, Native, Trace, Untraced, Value};
use creole_php_libxml::Text;
use creole_php_markup::{Held, Kind, Namespace, Node};
use creole_php_runtime::{class, throw};
use creole_vm::{Cx, FromArg, Result, Type};
use std::cell::RefCell;
use std::iter::successors;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum Selection {
    /// The node itself. Its members are its child elements.
    Own,
    Children,
    Named(Rc<str>),
    /// All of them, or the one of a name.
    Attributes(Option<Rc<str>>),
}

/// The namespace whose nodes are seen. By default, those without a prefix are.
#[derive(Clone, Default)]
pub struct Filter {
    pub name: Option<Rc<str>>,
    pub is_prefix: bool,
}

impl Filter {
    pub fn new(name: Option<Text>, is_prefix: bool) -> Self {
        Self { name: name.filter(|it| !it.is_empty()).map(|it| it.0.into()), is_prefix }
    }

    pub fn takes(&self, node: &Node) -> bool {
        match (&self.name, node.namespace.get()) {
            (None, own) => own.is_none_or(|it| it.prefix.is_empty()),
            (Some(name), own) => own.is_some_and(|it| **name == **if self.is_prefix { &it.prefix } else { &it.uri }),
        }
    }
}

#[derive(Clone)]
pub struct View {
    pub node: Held,
    pub selection: Selection,
    pub filter: Filter,
}

#[derive(Default, Trace)]
pub struct Element {
    pub view: Untraced<RefCell<Option<View>>>,
    /// The member that a loop has reached.
    pub current: Locked<Value>,
    /// The namespaces that are registered for XPath.
    pub namespaces: Untraced<RefCell<Vec<Namespace>>>,
}

impl View {
    pub fn of(value: &Value) -> Option<Self> {
        value.payload::<Element>()?.view.borrow().clone()
    }

    pub fn own(node: &Node, filter: Filter) -> Self {
        Self { node: Held::new(node), selection: Selection::Own, filter }
    }

    pub fn into_object(self, cx: &mut Cx, class: &'static Type) -> Result<Value> {
        let object = class::blank_instance(cx, class)?;
        object.payload::<Element>().map(|element| element.view.replace(Some(self)));
        Ok(object.into())
    }

    pub fn is_attributes(&self) -> bool {
        matches!(self.selection, Selection::Attributes(_))
    }

    fn takes(&self, node: &Node) -> bool {
        let is_named = match &self.selection {
            Selection::Named(name) | Selection::Attributes(Some(name)) => node.name == *name,
            _ => true,
        };
        is_named && matches!(node.kind, Kind::Element | Kind::Attribute) && self.filter.takes(node)
    }

    /// The members among a node and its later siblings.
    pub fn members_from(&self, start: Option<Node>) -> impl Iterator<Item = Node> {
        successors(start, Node::next).filter(|node| self.takes(node))
    }

    pub fn members(&self) -> impl Iterator<Item = Node> {
        self.members_from(if self.is_attributes() { self.node.attributes().next() } else { self.node.first() })
    }

    /// The node that the object is, where it must be one.
    pub fn first(&self) -> Option<Node> {
        if self.selection == Selection::Own { Some(self.node.node()) } else { self.members().next() }
    }

    /// The node whose children and attributes the object's properties and keys name.
    pub fn holder(&self) -> Option<Node> {
        if matches!(self.selection, Selection::Named(_)) { self.first() } else { Some(self.node.node()) }
    }
}

/// The receiver of a method.
pub struct This {
    pub object: Native<Element>,
    view: View,
}

impl FromArg<'_> for This {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let Some(view) = View::of(value) else { throw!(cx, "Error", "SimpleXMLElement is not properly initialized") };
        Ok(Self { object: Native::from_arg(cx, value, index)?, view })
    }
}

impl std::ops::Deref for This {
    type Target = View;

    fn deref(&self) -> &View {
        &self.view
    }
}

impl This {
    /// Another object of the same class, or null if there is no node.
    pub fn derive(&self, cx: &mut Cx, node: Option<Node>, selection: Selection, filter: Filter) -> Result<Value> {
        node.map_or(Ok(Value::NULL), |node| {
            View { selection, ..View::own(&node, filter) }.into_object(cx, Type::of_object(self.object.object()))
        })
    }

    pub fn wrap(&self, cx: &mut Cx, node: Option<Node>) -> Result<Value> {
        self.derive(cx, node, Selection::Own, self.filter.clone())
    }
}
