//! Where `SimpleXMLElement`s come from: text, files, copies and the DOM.

use crate::view::{Element, Filter, View};
use creole_heap::{Native, Object, Str, Value};
use creole_php_dom::wrapper;
use creole_php_libxml::files::Source;
use creole_php_libxml::{Text, Wording, with_host};
use creole_php_markup::parser::Options;
use creole_php_markup::{Held, Kind, Node};
use creole_php_runtime::{class, errors, names, throw};
use creole_php_support::{FALSE, Path, value_error, warning};
use creole_vm::{Cx, Result, Type, builtins};

fn load(cx: &mut Cx, source: Source<'_>, options: i64, filter: Filter) -> Result<Option<View>> {
    if matches!(source, Source::Text([])) {
        return Ok(None);
    }
    let document = with_host(cx, Wording::Quoted, Options(options), |host| source.parse(host, Options(options)))?;
    Ok(document.as_ref().and_then(Node::root_element).map(|root| View::own(&root, filter)))
}

fn chosen_class(cx: &mut Cx, name: Option<Str>) -> Result<&'static Type> {
    let name = name.unwrap_or("SimpleXMLElement".into());
    let found = names::find_class(cx, &name)?.filter(|it| class::derives_from(it, "SimpleXMLElement"));
    found.ok_or_else(|| {
        errors::argument_error(
            cx,
            "TypeError",
            1,
            &format!("must be a class name derived from SimpleXMLElement or null, {name} given"),
        )
    })
}

fn load_as(cx: &mut Cx, source: Source<'_>, class: Option<Str>, options: i64, filter: Filter) -> Result<Value> {
    let class = chosen_class(cx, class)?;
    i32::try_from(options).map_err(|_| value_error(cx, 2, "is too large"))?;
    load(cx, source, options, filter)?.map_or(Ok(FALSE), |view| view.into_object(cx, class))
}

fn node_in(object: Object) -> Option<Node> {
    let value = object.into();
    wrapper::node_of(&value).or_else(|| View::of(&value)?.first())
}

#[builtins]
impl Functions {
    fn simplexml_load_string(
        cx: &mut Cx,
        data: Str,
        class_name: Option<Str>,
        #[default(0)] options: i64,
        namespace_or_prefix: Option<Text>,
        #[default(false)] is_prefix: bool,
    ) -> Result<Value> {
        load_as(cx, Source::Text(&data), class_name, options, Filter::new(namespace_or_prefix, is_prefix))
    }

    fn simplexml_load_file(
        cx: &mut Cx,
        filename: Path,
        class_name: Option<Str>,
        #[default(0)] options: i64,
        namespace_or_prefix: Option<Text>,
        #[default(false)] is_prefix: bool,
    ) -> Result<Value> {
        load_as(cx, Source::File(&filename.lossy()), class_name, options, Filter::new(namespace_or_prefix, is_prefix))
    }

    fn simplexml_import_dom(cx: &mut Cx, node: Object, class_name: Option<Str>) -> Result<Value> {
        let class = chosen_class(cx, class_name)?;
        let node =
            node_in(node).ok_or_else(|| errors::argument_error(cx, "TypeError", 0, "must be a valid XML node"))?;
        let complaint = match if node.kind == Kind::Document { node.root_element() } else { Some(node) } {
            Some(node) if node.document().is_none() => "Imported Node must have associated Document",
            Some(node) if node.is_element() => return View::own(&node, Filter::default()).into_object(cx, class),
            _ => "Invalid Nodetype to import",
        };
        warning(cx, complaint).map(|()| Value::NULL)
    }
}

#[builtins]
impl DomFunctions {
    fn dom_import_simplexml(cx: &mut Cx, node: Object) -> Result<Value> {
        let node = node_in(node).filter(|it| matches!(it.kind, Kind::Element | Kind::Attribute));
        node.ok_or_else(|| value_error(cx, 0, "is not a valid node type")).and_then(|node| wrapper::wrap(cx, node))
    }
}

#[builtins]
impl Methods {
    fn __construct(
        cx: &mut Cx,
        this: Native<Element>,
        data: Str,
        #[default(0)] options: i64,
        #[default(false)] dataIsURL: bool,
        namespaceOrPrefix: Option<Text>,
        #[default(false)] isPrefix: bool,
    ) -> Result<()> {
        i32::try_from(options).map_err(|_| errors::argument_error(cx, "Exception", 2, "is invalid"))?;
        let url = dataIsURL.then(|| data.lossy());
        let Some(view) = load(
            cx,
            url.as_deref().map_or(Source::Text(&data), Source::File),
            options,
            Filter::new(namespaceOrPrefix, isPrefix),
        )?
        else {
            throw!(cx, "Exception", "String could not be parsed as XML")
        };
        this.view.replace(Some(view));
        Ok(())
    }

    /// The root element is copied with its document.
    #[name(".copy")]
    fn copy(this: Native<Element>, original: &Value) {
        let Some(view) = View::of(original) else { return };
        let node = match view.node.parent().filter(|it| it.kind == Kind::Document).map(|it| it.copy(true, None)) {
            Some(document) => document.root_element().as_ref().map(Held::new),
            None => Some(Held::new(&view.node.copy(true, view.node.document().as_ref()))),
        };
        this.view.replace(node.map(|node| View { node, ..view }));
    }
}
