//! `DOMXPath`, and the PHP functions that its expressions may call.

use crate::errors::Refusal;
use crate::lists;
use crate::wrapper::{Document, NullableNode, node_of, wrap};
use creole_heap::{Array, KeyRef, Locked, Native, Str, Trace, Untraced, Value};
use creole_php_libxml::{Reporter, Text, Wording, getters, setters, string, with_host};
use creole_php_markup::xpath::{self, Context, Fault, Item};
use creole_php_markup::{Held, Host, Namespace, names};
use creole_php_runtime::{Callable, callable, convert, errors, throw};
use creole_php_support::{FALSE, Path, Texts, resolved, value_error};
use creole_vm::{Builtin, Cx, Result, builtins};
use std::cell::{Cell, RefCell};

const PHP_URI: &str = "http://php.net/xpath";

#[derive(Default, Trace)]
pub struct XPath {
    document: Untraced<RefCell<Option<Held>>>,
    /// The document's object, whose class and properties must outlive the program's own reference.
    owner: Locked<Value>,
    namespaces: Untraced<RefCell<Vec<Namespace>>>,
    ignores_node_namespaces: Cell<bool>,
    allows_any_function: Cell<bool>,
    /// By `{uri}name`.
    functions: Locked<Array>,
}

struct Evaluation<'a, 'b> {
    host: &'a mut Reporter<'b>,
    xpath: &'a XPath,
    namespaces: Vec<Namespace>,
    /// What functions have returned, so that its nodes stay in their trees.
    results: Vec<Value>,
}

fn key(uri: &str, name: &str) -> Str {
    format!("{{{uri}}}{name}").into()
}

fn value_of(cx: &mut Cx, item: Item) -> Result<Value> {
    Ok(match item {
        Item::Nodes(nodes) => lists::wrap_all(cx, nodes)?.into(),
        Item::Truth(truth) => truth.into(),
        Item::Number(number) => number.into(),
        Item::Text(text) => string(cx, text)?.into(),
    })
}

fn item_of(cx: &mut Cx, value: &Value) -> Result<Item> {
    Ok(match (node_of(value), value.as_bool()) {
        (Some(node), _) => Item::Nodes(vec![node]),
        (_, Some(truth)) => Item::Truth(truth),
        _ if convert::is_object(value) => throw!(
            cx,
            "TypeError",
            "Only objects that are instances of DOM nodes can be converted to an XPath expression"
        ),
        _ => Item::Text(convert::to_string(cx, value)?.lossy().into()),
    })
}

impl XPath {
    /// The function that `php:function` names in its first argument.
    fn handler(&self, cx: &mut Cx, name: Option<&Item>) -> Result<Value> {
        let name = match name {
            _ if !self.allows_any_function.get() && self.functions.get(cx).is_empty() => {
                throw!(cx, "Error", "No callbacks were registered")
            }
            None => throw!(cx, "Error", "Function name must be passed as the first argument"),
            Some(Item::Text(name)) => name.as_str(),
            Some(_) => throw!(cx, "TypeError", "Handler name must be a string"),
        };
        match self.functions.get(cx).get(&key(PHP_URI, name)).cloned() {
            Some(known) => Ok(known),
            None if self.allows_any_function.get() => callable::resolve(cx, &name.into())?
                .or_else(|why| throw!(cx, "Error", "Invalid callback {name}, {why}")),
            None => throw!(cx, "Error", "No callback handler \"{name}\" registered"),
        }
    }

    fn run(
        &self,
        cx: &mut Cx,
        expression: &str,
        node: Option<NullableNode>,
        uses_node_namespaces: Option<bool>,
    ) -> Result<Option<Item>> {
        let Some(document) = self.document.borrow().clone() else { throw!(cx, "Error", "Invalid XPath Context") };
        let node = node.map(|it| it.0).or_else(|| document.root_element()).unwrap_or_else(|| document.node());
        if node.document() != Some(document.node()) {
            throw!(cx, "Error", "Node from wrong document");
        }
        let mut namespaces = if uses_node_namespaces.unwrap_or(!self.ignores_node_namespaces.get()) {
            node.namespaces_in_scope()
        } else {
            Vec::new()
        };
        namespaces.extend(self.namespaces.borrow().iter().rev().cloned());
        with_host(cx, Wording::Plain, Default::default(), |host| {
            xpath::evaluate(&mut Evaluation { host, xpath: self, namespaces, results: Vec::new() }, expression, &node)
        })
    }
}

impl Context for Evaluation<'_, '_> {
    fn host(&mut self) -> &mut dyn Host {
        self.host
    }

    fn namespace(&self, prefix: &str) -> Option<String> {
        self.namespaces.iter().find(|it| it.prefix == prefix).map(|it| it.uri.clone())
    }

    fn call(&mut self, uri: &str, name: &str, arguments: Vec<Item>) -> Option<std::result::Result<Item, Fault>> {
        let is_indirect = uri == PHP_URI && matches!(name, "function" | "functionString");
        let direct = if is_indirect {
            None
        } else {
            Some(self.xpath.functions.get(self.host.cx).get(&key(uri, name)).filter(|_| uri != PHP_URI)?.clone())
        };
        let flattens = is_indirect && name == "functionString";
        let outcome = self.host.attempt(|cx| {
            let function = direct.map_or_else(|| self.xpath.handler(cx, arguments.first()), Ok)?;
            let flattened =
                |item: Item| if flattens && matches!(item, Item::Nodes(_)) { Item::Text(item.text()) } else { item };
            let arguments = arguments
                .into_iter()
                .skip(is_indirect.into())
                .map(|it| value_of(cx, flattened(it)))
                .collect::<Result<Vec<_>>>()?;
            let result = callable::call(cx, &function, &arguments)?;
            item_of(cx, &result).inspect(|_| self.results.push(result))
        });
        Some(outcome.ok_or(Fault::Stopped))
    }
}

pub const GETTERS: &[Builtin] = getters!(|cx, this: Native<XPath>| {
    document => {
        let document = this.document.borrow().as_ref().map(Held::node);
        document.ok_or_else(|| Refusal::InvalidState.throw(cx)).and_then(|document| wrap(cx, document))?
    },
    registerNodeNamespaces => !this.ignores_node_namespaces.get(),
});

pub const SETTERS: &[Builtin] = setters!(|cx, this: Native<XPath>| {
    registerNodeNamespaces(is_on: bool) => this.ignores_node_namespaces.set(!is_on),
});

#[builtins]
impl Methods {
    fn __construct(
        cx: &mut Cx,
        this: Native<XPath>,
        document: Document,
        #[default(true)] registerNodeNS: bool,
    ) -> Result<()> {
        this.document.replace(Some(Held::new(&document)));
        this.namespaces.take();
        this.functions.set(cx, Array::new());
        this.allows_any_function.set(false);
        this.ignores_node_namespaces.set(!registerNodeNS);
        wrap(cx, document.0).map(|owner| this.owner.set(cx, owner))
    }

    fn query(
        cx: &mut Cx,
        this: Native<XPath>,
        expression: Text,
        contextNode: Option<NullableNode>,
        registerNodeNS: Option<bool>,
    ) -> Result<Value> {
        let Some(item) = this.run(cx, &expression, contextNode, registerNodeNS)? else { return Ok(FALSE) };
        lists::of_nodes(cx, item.into_nodes().unwrap_or_default()).map(Value::from)
    }

    fn evaluate(
        cx: &mut Cx,
        this: Native<XPath>,
        expression: Text,
        contextNode: Option<NullableNode>,
        registerNodeNS: Option<bool>,
    ) -> Result<Value> {
        match this.run(cx, &expression, contextNode, registerNodeNS)? {
            Some(Item::Nodes(nodes)) => lists::of_nodes(cx, nodes).map(Value::from),
            other => other.map_or(Ok(FALSE), |item| value_of(cx, item)),
        }
    }

    fn registerNamespace(this: Native<XPath>, prefix: Text, namespace: Text) -> bool {
        let mut namespaces = this.namespaces.borrow_mut();
        namespaces.retain(|it| it.prefix != *prefix);
        namespaces.push(Namespace::new(&prefix, &namespace));
        !prefix.is_empty()
    }

    fn registerPhpFunctions(cx: &mut Cx, this: Native<XPath>, restrict: Option<Texts>) -> Result<()> {
        let (all, names, callbacks) = match restrict {
            Some(Texts::One(name)) => ([name].into_iter().collect(), "a valid callback name", "a callable"),
            Some(Texts::Many(all)) => {
                (all, "an array containing valid callback names", "an array with valid callbacks as values")
            }
            None => {
                this.allows_any_function.set(true);
                return Ok(());
            }
        };
        for (name, given) in Array::iter(&all) {
            let given = resolved(cx, given);
            let name = if let KeyRef::Str(name) = name { name.clone() } else { convert::to_string(cx, &given)? };
            if name.is_empty() || name.contains(&0) {
                return Err(value_error(cx, 1, &format!("must be {names}")));
            }
            let function = callable::resolve(cx, &given)?
                .map_err(|why| errors::argument_error(cx, "TypeError", 1, &format!("must be {callbacks}, {why}")))?;
            this.functions.get_mut(cx).insert(&key(PHP_URI, &name.lossy()), function);
        }
        Ok(())
    }

    fn registerPhpFunctionNS(
        cx: &mut Cx,
        this: Native<XPath>,
        namespaceURI: Path,
        name: Path,
        callable: Callable,
    ) -> Result<()> {
        if *namespaceURI == PHP_URI {
            return Err(value_error(cx, 1, &format!("must not be \"{PHP_URI}\" because it is reserved by PHP")));
        } else if !names::is_local_name(&name.lossy()) {
            return Err(value_error(cx, 2, "must be a valid callback name"));
        }
        this.functions.get_mut(cx).insert(&key(&namespaceURI.lossy(), &name.lossy()), callable.0);
        Ok(())
    }
}

#[builtins]
impl Statics {
    fn quote(_class: &Value, str: Path) -> Str {
        let (mut rest, mut parts) = (&str[..], Vec::new());
        while parts.is_empty() || !rest.is_empty() {
            let reach = |quote| (rest.iter().position(|&byte| byte == quote).unwrap_or(rest.len()), quote);
            let (length, quote) = reach(b'\'').max(reach(b'"'));
            parts.push([&[quote], &rest[..length], &[quote]].concat());
            rest = &rest[length..];
        }
        if let [only] = &parts[..] {
            Str::new(only)
        } else {
            [&b"concat("[..], &parts.join(&b','), b")"].concat().into()
        }
    }
}
