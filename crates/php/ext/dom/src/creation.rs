//! Making nodes, and bringing them from other documents.

use crate::errors::{Checked, Refusal, node_outcome};
use crate::node::set_value;
use crate::wrapper::{AnyNode, This, Wrapper, bind};
use creole_heap::{Native, Str, Value};
use creole_php_libxml::{Text, Wording, terminated, with_host};
use creole_php_markup::{Kind, Namespace, Node, XML_URI, XMLNS_URI, builder, names};
use creole_php_support::fail;
use creole_vm::{Cx, Result, builtins};

pub fn require_name(name: &str) -> Checked {
    Refusal::InvalidCharacter.unless(names::is_name(name))
}

/// The prefix and the local name of a name that is to be in a namespace.
pub fn split_checked<'a>(uri: &str, name: &'a str) -> Checked<(&'a str, &'a str)> {
    let (prefix, local) = names::split(name);
    let is_fine = if uri.is_empty() { prefix.is_empty() && !name.is_empty() } else { names::is_qualified_name(name) };
    Refusal::Namespace.unless(is_fine).map(|()| (prefix, local))
}

fn require_unreserved(prefix: &str, uri: &str) -> Checked {
    Refusal::Namespace
        .unless(prefix.is_empty() || ((prefix != "xml" || uri == XML_URI) && (prefix == "xmlns") == (uri == XMLNS_URI)))
}

pub fn element_in(uri: Option<&str>, name: &str) -> Checked<Node> {
    let (prefix, local) = split_checked(uri.unwrap_or_default(), name)?;
    let element = require_name(local).map(|()| Node::element(local))?;
    if let Some(uri) = uri {
        require_unreserved(prefix, uri)?;
        element.namespace.set(if uri == XML_URI { Some(Namespace::xml()) } else { element.declare(prefix, uri) });
    }
    Ok(element)
}

/// A namespace for an attribute that has no element yet, which the root element declares.
fn namespace_at_root(root: &Node, prefix: &str, uri: &str) -> Option<Namespace> {
    let declare = || {
        root.declare(if prefix.is_empty() { "default" } else { prefix }, uri).or_else(|| root.declare_afresh("", uri))
    };
    root.namespace_of_uri(uri).filter(|it| !it.prefix.is_empty()).or_else(declare)
}

fn attribute_in(root: &Node, uri: &str, name: &str) -> Checked<Node> {
    Refusal::InvalidCharacter.unless(name.is_empty() || names::is_qualified_name(name))?;
    let (prefix, local) = split_checked(uri, name)?;
    require_unreserved(prefix, uri)?;
    Refusal::Namespace.unless(!prefix.is_empty() || (name == "xmlns") == (uri == XMLNS_URI))?;
    let attribute = Node::new(Kind::Attribute, local, []);
    attribute.namespace.set(match uri {
        "" => None,
        _ if name == "xmlns" => Some(Namespace::new("", uri)),
        _ => namespace_at_root(root, prefix, uri),
    });
    Ok(attribute)
}

fn named(kind: Kind, name: &str, data: &[u8]) -> Checked<Node> {
    require_name(name).map(|()| Node::new(kind, name, terminated(data)))
}

fn created(cx: &mut Cx, document: &Node, node: Checked<Node>) -> Result<Value> {
    node_outcome(cx, document, node.inspect(|node| node.move_to(Some(document))))
}

#[builtins]
impl Methods {
    fn createElement(cx: &mut Cx, this: This, localName: Text, #[default(Str::empty())] value: Str) -> Result<Value> {
        created(cx, &this, named(Kind::Element, &localName, b"").inspect(|it| set_value(it, &value)))
    }

    fn createElementNS(
        cx: &mut Cx,
        this: This,
        namespace: Option<Text>,
        qualifiedName: Text,
        #[default(Str::empty())] value: Str,
    ) -> Result<Value> {
        created(cx, &this, element_in(namespace.as_deref(), &qualifiedName).inspect(|it| set_value(it, &value)))
    }

    fn createAttribute(cx: &mut Cx, this: This, localName: Text) -> Result<Value> {
        created(cx, &this, named(Kind::Attribute, &localName, b""))
    }

    fn createAttributeNS(cx: &mut Cx, this: This, namespace: Option<Text>, qualifiedName: Text) -> Result<Value> {
        let Some(root) = this.root_element() else { return fail(cx, "Document Missing Root Element") };
        created(cx, &this, attribute_in(&root, &namespace.unwrap_or_default(), &qualifiedName))
    }

    fn createTextNode(cx: &mut Cx, this: This, data: Str) -> Result<Value> {
        created(cx, &this, Ok(Node::unnamed(Kind::Text, terminated(&data))))
    }

    fn createCDATASection(cx: &mut Cx, this: This, data: Str) -> Result<Value> {
        created(cx, &this, Ok(Node::unnamed(Kind::CData, terminated(&data))))
    }

    fn createComment(cx: &mut Cx, this: This, data: Str) -> Result<Value> {
        created(cx, &this, Ok(Node::unnamed(Kind::Comment, terminated(&data))))
    }

    fn createDocumentFragment(cx: &mut Cx, this: This) -> Result<Value> {
        created(cx, &this, Ok(Node::unnamed(Kind::Fragment, [])))
    }

    fn createEntityReference(cx: &mut Cx, this: This, name: Text) -> Result<Value> {
        created(cx, &this, named(Kind::Reference, &name, b""))
    }

    fn createProcessingInstruction(
        cx: &mut Cx,
        this: This,
        target: Text,
        #[default(Str::empty())] data: Str,
    ) -> Result<Value> {
        created(cx, &this, named(Kind::Instruction, &target, &data))
    }

    fn importNode(cx: &mut Cx, this: This, node: AnyNode, #[default(false)] deep: bool) -> Result<Value> {
        if node.kind == Kind::Document || node.declaration().is_some() {
            return fail(cx, "Cannot import: Node Type Not Supported");
        } else if node.document().as_ref() == Some(&this) {
            return created(cx, &this, Ok(node.0));
        }
        let copy = node.copy(deep, Some(&this));
        if let Some((root, own)) =
            this.root_element().zip(copy.namespace.get()).filter(|_| copy.kind == Kind::Attribute)
        {
            copy.namespace.set(namespace_at_root(&root, &own.prefix, &own.uri));
        }
        created(cx, &this, Ok(copy))
    }

    fn adoptNode(cx: &mut Cx, this: This, node: AnyNode) -> Result<Value> {
        let checked = Refusal::NotSupported.unless(node.kind != Kind::Document && node.declaration().is_none());
        checked.is_ok().then(|| node.detach());
        (node.is_element() && node.document().as_ref() != Some(&this)).then(|| node.declare_used_namespaces());
        created(cx, &this, checked.map(|()| node.0))
    }
}

#[builtins]
impl Fragment {
    fn __construct(this: Native<Wrapper>) {
        bind(&this, &Node::unnamed(Kind::Fragment, []));
    }

    fn appendXML(cx: &mut Cx, this: This, data: Str) -> Result<bool> {
        let document = this.document().ok_or_else(|| Refusal::ReadOnly.throw(cx))?;
        let parsed = with_host(cx, Wording::Quoted, Default::default(), |host| {
            builder::parse_fragment(host, terminated(&data), &document)
        })?;
        Ok(parsed.map(|it| it.children().collect::<Vec<_>>().iter().for_each(|child| this.append(child))).is_some())
    }
}

#[builtins]
impl Comment {
    fn __construct(this: Native<Wrapper>, #[default(Str::empty())] data: Str) {
        bind(&this, &Node::unnamed(Kind::Comment, terminated(&data)));
    }
}

#[builtins]
impl Section {
    fn __construct(this: Native<Wrapper>, data: Str) {
        bind(&this, &Node::unnamed(Kind::CData, terminated(&data)));
    }
}

#[builtins]
impl EntityReference {
    fn __construct(cx: &mut Cx, this: Native<Wrapper>, name: Text) -> Result<()> {
        named(Kind::Reference, &name, b"").map(|node| bind(&this, &node)).map_err(|refusal| refusal.throw(cx))
    }
}

#[builtins]
impl Instruction {
    fn __construct(cx: &mut Cx, this: Native<Wrapper>, name: Text, #[default(Str::empty())] value: Str) -> Result<()> {
        named(Kind::Instruction, &name, &value).map(|node| bind(&this, &node)).map_err(|refusal| refusal.throw(cx))
    }
}
