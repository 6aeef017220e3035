//! `_syntax`: the parser and the compiler, for the library's `_ast` and `_tokenize`.

use creole_bytecode::{Binding, Boxes, Constant, Diagnostic, Embedded, Link, Span, Surroundings, UnitBuilder, Usage};
use creole_heap::{Dict, HashMap, Kind, List, Object, Str, Tuple, Value};
use creole_python_compiler::tree::{self, Tree};
use creole_python_runtime::builtins::{Mode, options_for};
use creole_python_runtime::types::{code::CodeObject, complex::Complex, int, object};
use creole_python_runtime::{ModuleDef, Source, attribute, bail, errors, import, protocol, raise, type_of, unbox};
use creole_vm::{Bytes, Cx, Result, Type, builtins};
use std::cell::RefCell;
use std::sync::Arc;

mod rules;

pub static MODULES: &[&ModuleDef] = &[&ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("_syntax") }];

const LOCATION: [&str; 4] = ["lineno", "col_offset", "end_lineno", "end_col_offset"];
const DEEPEST: usize = 3000;

/// A tree has no text for a box to be in.
struct NoBoxes;

impl Boxes for NoBoxes {
    fn find(&self, _: &str, _: &[u8], _: Option<Span>) -> std::result::Result<Vec<Embedded>, Diagnostic> {
        Ok(Vec::new())
    }

    fn bindings(&self, _: &[u8], _: Embedded) -> std::result::Result<Vec<(String, Binding)>, Diagnostic> {
        Ok(Vec::new())
    }

    fn only_declares(&self, _: &[u8], _: Embedded) -> bool {
        false
    }

    fn compile(
        &self,
        _: &mut UnitBuilder,
        embedded: Embedded,
        _: &mut dyn Surroundings,
    ) -> std::result::Result<u32, Diagnostic> {
        Err(Diagnostic::syntax("invalid syntax", embedded.span))
    }

    fn foreign_links(&self, _: &str, _: &str, _: Usage) -> Vec<Link> {
        Vec::new()
    }

    fn private_space(&self, _: &str) -> &'static str {
        creole_python_compiler::GLOBALS
    }
}

/// The names of the classes of nodes, as the compiler takes them.
#[derive(Default)]
struct Names(RefCell<HashMap<Str, &'static str>>);

fn field_names(cx: &Cx, class: &Type) -> Vec<Str> {
    let listed = class.members.find(cx, "_fields").and_then(Value::as_tuple);
    listed.into_iter().flat_map(|names| names.iter().filter_map(Value::as_str)).cloned().collect()
}

fn to_value(cx: &mut Cx, classes: &Dict, tree: &Tree) -> Result<Value> {
    cx.check_depth()?;
    let (name, location, fields) = match tree {
        Tree::Leaf(constant) => return cx.constant(constant),
        Tree::List(items) => {
            return items.iter().map(|item| to_value(cx, classes, item)).collect::<Result<List>>().map(Value::from);
        }
        Tree::Node(name, location, fields) => (name, location, fields),
    };
    let Some(class) = classes.find(cx, name).and_then(Type::from_value).filter(|it| it.shape.plan().payload.is::<()>())
    else {
        bail!(cx, SYSTEM_ERROR, "there is no class for {name}")
    };
    if let Some(only) = class.members.find(cx, "_only") {
        return Ok(only.clone());
    }
    let node = Object::new(class.shape);
    for (name, field) in field_names(cx, class).iter().zip(fields) {
        to_value(cx, classes, field).map(|value| node.set_attribute(cx, name, value))?;
    }
    LOCATION
        .into_iter()
        .zip(location.iter().flatten())
        .for_each(|(name, &number)| node.set_attribute(cx, &name.into(), number.into()));
    Ok(node.into())
}

fn to_constant(cx: &mut Cx, value: &Value) -> Result<Constant> {
    let made = |name, inner| Constant::Made(name, Box::new(inner));
    cx.check_depth()?;
    Ok(match (unbox(value).kind(), value.payload::<Complex>()) {
        (Kind::Null, _) => Constant::Null,
        (Kind::Bool(truth), _) => Constant::Bool(truth),
        (Kind::Int(number), _) => Constant::Int(number),
        (Kind::Float(number), _) => Constant::float(number),
        (Kind::Str(text), _) => Constant::text(text),
        (Kind::Bytes(bytes), _) => Constant::Bytes(bytes.to_vec()),
        (Kind::Tuple(items), _) => {
            Constant::Tuple(items.iter().map(|item| to_constant(cx, item)).collect::<Result<_>>()?)
        }
        (_, Some(number)) if number.real == 0.0 => made("py.imaginary", Constant::float(number.imaginary)),
        _ if value.is(&object::ellipsis(cx)) => made("py.ellipsis", Constant::Null),
        _ if int::INT.is_instance(cx, value) => made("py.integer", Constant::text(protocol::repr(cx, value)?)),
        _ => bail!(cx, TYPE_ERROR, "got an invalid type in Constant: {}", type_of(cx, value).name),
    })
}

fn to_tree(cx: &mut Cx, classes: &Dict, value: &Value, depth: usize, usage: rules::Usage) -> Result<Tree> {
    cx.check_depth()?;
    if depth > DEEPEST {
        bail!(cx, RECURSION_ERROR, "maximum recursion depth exceeded while traversing a node (the limit is {DEEPEST})");
    } else if let Some(items) = value.as_list() {
        return items
            .items(cx)
            .to_vec()
            .iter()
            .map(|item| to_tree(cx, classes, item, depth + 1, usage))
            .collect::<Result<_>>()
            .map(Tree::List);
    }
    let is_known = |class: &&&Type| classes.get(cx, &class.name).is_some_and(|known| known.is(class.value()));
    let Some(&class) = Type::of(value).and_then(|own| own.ancestors().iter().find(is_known)) else {
        return to_constant(cx, value).map(Tree::Leaf);
    };
    let required = |cx: &mut Cx, name: &Str| {
        attribute::find(cx, value, name)?.ok_or_else(|| {
            raise(cx, &errors::TYPE_ERROR, format!("required field \"{name}\" missing from {}", class.name))
        })
    };
    let (names, mut fields) = (field_names(cx, class), Vec::new());
    rules::check_usage(cx, value, names.last().is_some_and(|name| name == "ctx"), usage)?;
    for name in &names {
        let field = required(cx, name)?;
        rules::check_field(cx, class, name, &field)?;
        fields.push(to_tree(cx, classes, &field, depth + 1, rules::usage_in(class, name, usage))?);
    }
    let mut location =
        attribute::named(cx, value, "_attributes").and_then(|names| protocol::truth(cx, &names))?.then_some([0; 4]);
    if let Some(numbers) = &mut location {
        for (index, name) in LOCATION.into_iter().enumerate() {
            numbers[index] = required(cx, &name.into())?
                .as_int()
                .map_or(numbers[index % 2], |number| number.clamp(0, u32::MAX.into()) as u32);
        }
    }
    let name =
        *cx.state::<Names>().0.borrow_mut().entry(class.name.clone()).or_insert_with(|| class.name.to_string().leak());
    Ok(Tree::Node(name, location, fields))
}

#[builtins]
impl Functions {
    fn parse(cx: &mut Cx, classes: Dict, text: Bytes, path: Str, mode: Mode) -> Result<Value> {
        let (text, path, options) = (text.0.lossy(), path.lossy(), options_for(mode, 0, 0));
        let text = text.trim_start_matches('\u{FEFF}');
        let tree = tree::parse(text, options).map_err(|error| {
            import::syntax_error(cx, Source { path: &path, text: text.as_bytes(), options }, &error)
        })?;
        to_value(cx, &classes, &tree)
    }

    fn compile(
        cx: &mut Cx,
        classes: Dict,
        root: &Value,
        path: Str,
        mode: Mode,
        flags: i64,
        optimisation: i64,
    ) -> Result<Value> {
        let (tree, path, options) = (
            to_tree(cx, &classes, root, 0, rules::LOAD)?,
            path.to_string(),
            options_for(mode, flags, optimisation as u8),
        );
        let unit = tree::compile(&path, &tree, options, &NoBoxes)
            .map_err(|problem| raise(cx, &errors::VALUE_ERROR, problem))?;
        let unit = unit.map_err(|error| raise(cx, &errors::SYNTAX_ERROR, error.message))?;
        let again = move |options| {
            tree::compile(&path, &tree, options, &NoBoxes)
                .unwrap_or_else(|it| Err(Diagnostic::meaning(it, Span::default())))
                .map(Arc::new)
        };
        Ok(CodeObject::compiled(cx, Arc::new(unit), options, std::rc::Rc::new(again)).into())
    }

    /// Each token's kind, and the offsets of its start and its end in characters.
    fn tokens(text: Str) -> List {
        let (text, mut last) = (text.lossy(), (0, 0));
        let mut position = |offset: u32| {
            let count = |from: usize, to: usize| text.get(from..to).map_or(0, |part| part.chars().count());
            last = (offset as usize, last.1 + count(last.0, offset as usize) - count(offset as usize, last.0));
            Value::from(last.1)
        };
        tree::tokens(&text)
            .into_iter()
            .map(|(kind, at)| Tuple::new([kind.into(), position(at.start), position(at.end)]))
            .collect()
    }
}
