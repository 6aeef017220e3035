//! Document types, their entities and notations, and `DOMImplementation`.

use crate::creation::element_in;
use crate::document::deprecated;
use crate::errors::Refusal;
use crate::lists::{self, Query};
use crate::wrapper::{Doctype, Owner, wrap};
use creole_heap::{Str, Value};
use creole_php_libxml::{Text, getters, require_filled};
use creole_php_markup::declarations::Declaration;
use creole_php_markup::{Kind, Node, writer};
use creole_php_support::fail;
use creole_vm::{Builtin, Cx, Result, builtins};

fn internal_subset(doctype: &Node) -> Option<Str> {
    let written =
        doctype.children().filter(|it| it.kind != Kind::Notation).flat_map(|it| writer::write(&it, Default::default()));
    Some(Str::from(written.collect::<Vec<_>>())).filter(|it| !it.is_empty())
}

pub const GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    name => &*node.name,
    entities => lists::of_node(cx, &node, Query::Declared(Kind::Entity))?,
    notations => lists::of_node(cx, &node, Query::Declared(Kind::Notation))?,
    internalSubset => internal_subset(&node),
});

pub const IDENTIFIERS: &[Builtin] = getters!(|cx, node: Owner| {
    publicId => node.declaration().and_then(|it| it.public.as_deref()).unwrap_or_default(),
    systemId => node.declaration().and_then(|it| it.system.as_deref()).unwrap_or_default(),
});

fn unparsed(entity: &Node) -> Option<&Declaration> {
    entity.declaration().filter(|it| it.notation.is_some())
}

pub const ENTITY_GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    publicId => unparsed(&node).and_then(|it| it.public.as_deref()),
    systemId => unparsed(&node).and_then(|it| it.system.as_deref()),
    notationName => unparsed(&node).and_then(|it| it.notation.as_deref()),
    actualEncoding => deprecated(cx, "DOMEntity::$actualEncoding")?,
    encoding => deprecated(cx, "DOMEntity::$encoding")?,
    version => deprecated(cx, "DOMEntity::$version")?,
});

#[builtins]
impl Implementation {
    fn hasFeature(_this: &Value, feature: Text, version: Text) -> bool {
        crate::node::has_feature(&feature, &version)
    }

    fn createDocumentType(
        cx: &mut Cx,
        _this: &Value,
        qualifiedName: Text,
        #[default(Text::default())] publicId: Text,
        #[default(Text::default())] systemId: Text,
    ) -> Result<Value> {
        require_filled(cx, 1, &*qualifiedName)?;
        if qualifiedName.contains("%00") {
            return fail(cx, "URI must not contain percent-encoded NUL bytes");
        }
        let [public, system] = [publicId.0, systemId.0].map(|it| Some(it).filter(|it| !it.is_empty()));
        wrap(cx, Node::new_doctype(&qualifiedName, public, system))
    }

    fn createDocument(
        cx: &mut Cx,
        _this: &Value,
        namespace: Option<Text>,
        #[default(Text::default())] qualifiedName: Text,
        doctype: Option<Doctype>,
    ) -> Result<Value> {
        let root =
            Refusal::WrongDocument.unless(doctype.as_ref().is_none_or(|it| it.document().is_none())).and_then(|()| {
                (!qualifiedName.is_empty())
                    .then(|| element_in(namespace.as_deref().filter(|it| !it.is_empty()), &qualifiedName))
                    .transpose()
            });
        let (root, document) = (root.map_err(|refusal| refusal.throw(cx))?, crate::document::empty("1.0"));
        doctype.map(|it| it.0).iter().chain(&root).for_each(|child| document.append(child));
        wrap(cx, document)
    }
}
