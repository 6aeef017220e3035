//! The builtins that look into namespaces, or run code in them.

use crate::import::{self, ImportExtensions};
use crate::native::type_name;
use crate::types::frame;
use crate::{Source, attribute, bail, iteration, protocol, sort, unbox};
use creole_heap::{Dict, List, Str, Tuple, Value};
use creole_vm::{Cx, Result, builtins};

fn run(
    cx: &mut Cx,
    source: &Value,
    globals: Option<&Value>,
    locals: Option<&Value>,
    expression: bool,
) -> Result<Value> {
    let name = if expression { "eval" } else { "exec" };
    let Some(text) = unbox(source).as_str().or(unbox(source).as_bytes()) else {
        bail!(cx, TYPE_ERROR, "{name}() arg 1 must be a string, bytes or code object")
    };
    let [globals, locals] = [globals, locals].map(|names| names.filter(|names| !names.is_null()));
    let locals = locals.cloned().or_else(|| globals.is_none().then(|| Namespaces::locals(cx)));
    let globals = match globals.map(|names| (names, unbox(names).as_dict())) {
        None => import::globals(cx),
        Some((_, Some(dict))) => dict.clone(),
        Some(_) if expression => bail!(cx, TYPE_ERROR, "globals must be a dict"),
        Some((other, _)) => bail!(cx, TYPE_ERROR, "exec() globals must be a dict, not {}", type_name(cx, other)),
    };
    let locals = locals.filter(|locals| locals.as_dict().is_none_or(|locals| locals.address() != globals.address()));
    let text = if expression { text.trim_ascii_start() } else { text };
    let source = Source { path: "<string>", text, expression, separate_locals: locals.is_some() };
    import::load(cx, source, &globals).and_then(|main| protocol::call(cx, &main, locals.as_slice()))
}

#[builtins]
impl Namespaces {
    fn locals(cx: &mut Cx) -> Value {
        cx.guest_frame().map_or_else(|| Dict::new().into(), |running| frame::locals(cx, running))
    }

    fn vars(cx: &mut Cx, object: Option<&Value>) -> Result<Value> {
        let Some(object) = object else { return Ok(Self::locals(cx)) };
        match attribute::find(cx, object, &"__dict__".into())? {
            Some(names) => Ok(names),
            None => bail!(cx, TYPE_ERROR, "vars() argument must have __dict__ attribute"),
        }
    }

    fn dir(cx: &mut Cx, object: Option<&Value>) -> Result<List> {
        let names = match object {
            Some(object) => match protocol::call_special(cx, object, "__dir__", &[])? {
                Some(names) => names,
                None => attribute::names(cx, object).into(),
            },
            None => Self::locals(cx),
        };
        let mut names = iteration::collect(cx, &names)?;
        sort::sort(cx, &mut names, None, false).map(|()| List::from_iter(names))
    }

    fn exec(cx: &mut Cx, source: &Value, globals: Option<&Value>, locals: Option<&Value>) -> Result<()> {
        run(cx, source, globals, locals, false).map(drop)
    }

    fn eval(cx: &mut Cx, source: &Value, globals: Option<&Value>, locals: Option<&Value>) -> Result<Value> {
        run(cx, source, globals, locals, true)
    }

    fn __import__(
        cx: &mut Cx,
        name: Str,
        globals: Option<Dict>,
        _locals: Option<&Value>,
        fromlist: Option<&Value>,
        #[default(0)] level: i64,
    ) -> Result<Value> {
        let names = fromlist.filter(|names| !names.is_null()).map(|names| iteration::collect(cx, names)).transpose()?;
        match (Tuple::new(names.unwrap_or_default()), level) {
            (_, ..0) => bail!(cx, VALUE_ERROR, "level must be >= 0"),
            (_, 0) if name.is_empty() => bail!(cx, VALUE_ERROR, "Empty module name"),
            (names, 0) if names.is_empty() => ImportExtensions::module(cx, name, false),
            (names, _) => import::with_names(cx, &globals.unwrap_or_default(), &name, level, &names),
        }
    }
}
