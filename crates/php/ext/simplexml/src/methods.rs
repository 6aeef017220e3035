//! The methods that programs call.

use crate::access::add_child;
use crate::casts::name_of;
use crate::view::{Element, Filter, Selection, This, View};
use creole_heap::{Array, Native, Str, Value};
use creole_php_libxml::{Text, Wording, files, require_filled, string, terminated, with_host};

use creole_php_markup::xpath::{self, Item};
use creole_php_markup::{Kind, Namespace, Node, names, writer};
use creole_php_runtime::throw;
use creole_php_support::{FALSE, Path, fail, warning};
use creole_vm::{Cx, Result, builtins};

/// The first URI of each prefix.
fn by_prefix(namespaces: impl Iterator<Item = Namespace>) -> Array {
    let mut all = Array::new();
    for namespace in namespaces {
        let prefix = Str::from(&namespace.prefix);
        all.get(&prefix).is_none().then(|| all.insert(&prefix, &*namespace.uri));
    }
    all
}

fn scope(node: &Node, is_recursive: bool) -> impl Iterator<Item = Node> + use<> {
    node.subtree().take(if is_recursive { usize::MAX } else { 1 })
}

fn found(cx: &mut Cx, this: &This, node: Node) -> Result<Value> {
    cx.poll()?;
    match node.kind {
        Kind::Text | Kind::CData => this.derive(cx, node.parent(), Selection::Own, Filter::default()),
        Kind::Attribute => this.derive(
            cx,
            node.parent(),
            Selection::Attributes(Some(node.name.clone())),
            Filter::new(Some(Text(node.uri())), false),
        ),
        _ => this.derive(cx, Some(node), Selection::Own, Filter::default()),
    }
}

fn written(node: &Node) -> Vec<u8> {
    let document = node.parent().filter(|it| it.kind == Kind::Document && node.is_element());
    writer::write(document.as_ref().unwrap_or(node), Default::default())
}

#[builtins]
impl Methods {
    fn xpath(cx: &mut Cx, this: This, expression: Text) -> Result<Value> {
        let Some(node) = this.first().filter(|_| !this.is_attributes()) else { return Ok(Value::NULL) };
        let mut namespaces = node.namespaces_in_scope();
        namespaces.extend(this.object.namespaces.borrow().iter().rev().cloned());
        let kind = match with_host(cx, Wording::Plain, Default::default(), |host| {
            xpath::evaluate(&mut xpath::Plain(host, namespaces), &expression, &node)
        })? {
            None => return Ok(FALSE),
            Some(Item::Nodes(nodes)) => {
                let nodes = nodes.into_iter().filter(|it| it.kind != Kind::Namespace);
                return nodes.map(|it| found(cx, &this, it)).collect::<Result<Array>>().map(Value::from);
            }
            Some(Item::Truth(_)) => "bool",
            Some(Item::Number(_)) => "number",
            Some(Item::Text(_)) => "string",
        };
        fail(cx, format!("XPath expression must return a node set, {kind} returned"))
    }

    fn registerXPathNamespace(this: This, prefix: Text, namespace: Text) -> bool {
        let mut namespaces = this.object.namespaces.borrow_mut();
        namespaces.retain(|it| it.prefix != *prefix);
        namespaces.push(Namespace::new(&prefix, &namespace));
        !prefix.is_empty()
    }

    #[name("asXML")]
    #[name("saveXML")]
    fn as_xml(cx: &mut Cx, this: This, filename: Option<Path>) -> Result<Value> {
        match (this.first().map(|node| written(&node)), filename) {
            (Some(text), Some(path)) => Ok(files::save(cx, &path.lossy(), &text)?.as_int().is_some().into()),
            (Some(text), None) => string(cx, text).map(Value::from),
            (None, _) => Ok(FALSE),
        }
    }

    fn getNamespaces(this: This, #[default(false)] recursive: bool) -> Array {
        let named = this
            .first()
            .into_iter()
            .flat_map(|it| scope(&it, recursive))
            .flat_map(|it| std::iter::once(it.clone()).chain(it.attributes()));
        by_prefix(named.filter_map(|it| it.namespace.get()))
    }

    fn getDocNamespaces(this: This, #[default(false)] recursive: bool, #[default(true)] fromRoot: bool) -> Value {
        let start = if fromRoot { this.node.root_element() } else { Some(this.node.node()) };
        start.map_or(FALSE, |it| by_prefix(scope(&it, recursive).flat_map(|it| it.declared.borrow().clone())).into())
    }

    fn children(
        cx: &mut Cx,
        this: This,
        namespaceOrPrefix: Option<Text>,
        #[default(false)] isPrefix: bool,
    ) -> Result<Value> {
        this.derive(
            cx,
            this.first().filter(|_| !this.is_attributes()),
            Selection::Children,
            Filter::new(namespaceOrPrefix, isPrefix),
        )
    }

    fn attributes(
        cx: &mut Cx,
        this: This,
        namespaceOrPrefix: Option<Text>,
        #[default(false)] isPrefix: bool,
    ) -> Result<Value> {
        this.derive(
            cx,
            this.first().filter(|_| !this.is_attributes()),
            Selection::Attributes(None),
            Filter::new(namespaceOrPrefix, isPrefix),
        )
    }

    fn addChild(
        cx: &mut Cx,
        this: This,
        qualifiedName: Text,
        value: Option<Str>,
        namespace: Option<Text>,
    ) -> Result<Value> {
        require_filled(cx, 1, &*qualifiedName)?;
        let parent = match this.first().filter(Node::is_element) {
            _ if this.is_attributes() => return warning(cx, "Cannot add element to attributes").map(|()| Value::NULL),
            None => {
                return warning(cx, "Cannot add child. Parent is not a permanent member of the XML tree")
                    .map(|()| Value::NULL);
            }
            Some(parent) => parent,
        };
        let (prefix, local) = names::split(&qualifiedName);
        let child = add_child(&parent, local);
        child.set_marked_up_text(terminated(&value.unwrap_or_default()));
        if let Some(uri) = namespace {
            let known = parent.namespace_of_uri(&uri).filter(|_| !uri.is_empty());
            child.namespace.set(known.or_else(|| child.declare(prefix, &uri)).filter(|_| !uri.is_empty()));
        }
        this.derive(cx, Some(child), Selection::Own, Filter::new(Some(Text(prefix.into())), true))
    }

    fn addAttribute(cx: &mut Cx, this: This, qualifiedName: Text, value: Str, namespace: Option<Text>) -> Result<()> {
        require_filled(cx, 1, &*qualifiedName)?;
        let ((prefix, local), uri) = (names::split(&qualifiedName), namespace.unwrap_or_default());
        let complaint = match this.first().and_then(|it| it.lineage().find(Node::is_element)) {
            None => "Unable to locate parent Element",
            Some(_) if prefix.is_empty() && !uri.is_empty() => "Attribute requires prefix for namespace",
            Some(element) if element.attribute(&uri, local).is_some() => "Attribute already exists",
            Some(element) => {
                let namespace =
                    (!uri.is_empty()).then(|| element.namespace_of_uri(&uri).or_else(|| element.declare(prefix, &uri)));
                element.set_attribute(namespace.flatten(), local, terminated(&value));
                return Ok(());
            }
        };
        warning(cx, complaint)
    }

    fn getName(this: This) -> Str {
        this.first().map(|node| name_of(&node).into()).unwrap_or_default()
    }

    fn count(this: This) -> usize {
        this.members().count()
    }
}

fn go_to(cx: &mut Cx, this: &This, member: Option<Node>) -> Result<()> {
    this.object.current.set(cx, Value::NULL);
    this.wrap(cx, member).map(|current| this.object.current.set(cx, current))
}

fn current(cx: &mut Cx, this: &Element) -> Result<View> {
    let Some(view) = View::of(this.current.get(cx)) else {
        throw!(cx, "Error", "Iterator not initialized or already consumed")
    };
    Ok(view)
}

#[builtins]
impl Iteration {
    fn rewind(cx: &mut Cx, this: This) -> Result<()> {
        go_to(cx, &this, this.members().next())
    }

    fn valid(cx: &mut Cx, this: Native<Element>) -> bool {
        this.current.get(cx).as_object().is_some()
    }

    fn current(cx: &mut Cx, this: Native<Element>) -> Result<Value> {
        current(cx, &this).map(|_| this.current.cloned(cx))
    }

    fn key(cx: &mut Cx, this: Native<Element>) -> Result<Str> {
        current(cx, &this).map(|view| (*view.node.name).into())
    }

    fn next(cx: &mut Cx, this: This) -> Result<()> {
        let next = View::of(this.object.current.get(cx)).and_then(|current| current.node.next());
        go_to(cx, &this, this.members_from(next).next())
    }

    fn hasChildren(cx: &mut Cx, this: Native<Element>) -> bool {
        View::of(this.current.get(cx)).is_some_and(|view| view.node.elements().next().is_some())
    }

    fn getChildren(cx: &mut Cx, this: This) -> Option<Value> {
        Some(this.object.current.cloned(cx)).filter(|it| it.as_object().is_some() && !this.is_attributes())
    }
}
