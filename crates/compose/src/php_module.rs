//! `_php`, which the modules `php` and `creole` stand on.

use crate::helpers::to_php;
use crate::names;
use creole_heap::{List, Object, Str, Value};
use creole_php_runtime::{PHP, State, class, convert, include, names as php};
use creole_python_runtime::types::{function, module};
use creole_python_runtime::{ModuleDef, PYTHON, errors, reference};
use creole_vm::{Cx, Function, Result, Type, builtins};

const SUPERGLOBALS: [&str; 8] = ["_GET", "_POST", "_COOKIE", "_FILES", "_REQUEST", "_SERVER", "_ENV", "_SESSION"];

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Names::BUILTINS],
    types: &[&reference::REFERENCE],
    finish: Some(|cx, names| {
        for builtin in Statements::BUILTINS {
            let function = cx.builtin(&PHP, builtin, "");
            names.set(cx, builtin.name, function);
        }
        Ok(())
    }),
    ..ModuleDef::new("_php")
};

/// Whether a function or a class is the same in every environment.
fn is_of_library(value: &Value) -> bool {
    Type::from_value(value)
        .map_or_else(|| value.payload::<Function>().is_some_and(|it| it.code.builtin.is_some()), class::is_internal)
}

fn variable(cx: &mut Cx, name: &Str) -> Result<Value> {
    let cell = php::global(cx, name);
    reference::read(cx, &cell)
}

fn has_variable(cx: &mut Cx, name: &Str) -> bool {
    cx.has_touched_environment = true;
    cx.state::<State>().globals.get(cx, name).is_some_and(|value| !value.resolve(cx).is_unset())
}

#[builtins]
impl Lookup {
    fn __getattr__(cx: &mut Cx, namespace: Object, name: Str) -> Result<Value> {
        let own = module::name_of(cx, &(&namespace).into()).unwrap_or_default().to_string();
        let mut parts: Vec<_> = own.split('.').skip(1).map(Str::from).collect();
        parts.push(name.clone());
        let full = Str::from(
            parts.iter().map(|part| PYTHON.foreign_spelling(part).to_string()).collect::<Vec<_>>().join("\\"),
        );
        let is_special = name.starts_with(b"__") && name.ends_with(b"__");
        let had_touched = cx.has_touched_environment;
        let declared = match names::php_function(cx, &full)? {
            None if SUPERGLOBALS.iter().any(|it| full == *it) && has_variable(cx, &full) => return variable(cx, &full),
            None if let Some(constant) = php::constant(cx, &full)? => return PYTHON.admit(cx, &PHP, constant),
            None if !is_special => names::php_class(cx, &full)?,
            function => function,
        };
        // Python's tools look for special names in every module.
        cx.has_touched_environment &= had_touched || !is_special;
        let Some(declared) = declared else {
            let message = format!(
                "module '{own}' has no attribute '{name}'{}",
                names::spelling_hint(cx, &full.lossy()).unwrap_or_default()
            );
            return Err(errors::raise_with(cx, &errors::ATTRIBUTE_ERROR, message, [("name", name.into())]));
        };
        if is_of_library(&declared) {
            cx.has_touched_environment = had_touched;
            namespace.set_attribute(cx, &name, declared.clone());
        }
        Ok(declared)
    }
}

#[builtins]
impl Names {
    /// Makes a module find its names in the PHP namespace that it is named after.
    fn open_namespace(cx: &mut Cx, namespace: Object) {
        let find = cx.builtin(&PYTHON, &Lookup::BUILTINS[0], "");
        let find = function::bound(cx, find, (&namespace).into());
        namespace.set_attribute(cx, &"__getattr__".into(), find);
    }

    fn has_variable(cx: &mut Cx, name: Str) -> bool {
        has_variable(cx, &name)
    }

    fn read_variable(cx: &mut Cx, name: Str) -> Result<Value> {
        variable(cx, &name)
    }

    fn write_variable(cx: &mut Cx, name: Str, value: Value) -> Result<()> {
        cx.has_touched_environment = true;
        to_php(cx, value).map(|value| php::global(cx, &name).set(cx, value))
    }

    fn unset_variable(cx: &mut Cx, name: Str) {
        *php::global(cx, &name).raw_mut(cx) = Value::UNSET;
    }

    fn variable_names(cx: &mut Cx) -> List {
        let all = cx.state::<State>().globals.pairs(cx);
        all.into_iter().filter(|(_, value)| !value.resolve(cx).is_unset()).map(|(name, _)| name).collect()
    }
}

fn include_as(cx: &mut Cx, keyword: &str, path: &Value) -> Result<Value> {
    let (kind, path) =
        (include::KINDS.iter().position(|kind| *kind == keyword).unwrap_or(0), convert::to_string(cx, path)?);
    include::include(cx, kind, &path.lossy(), None)
}

/// What PHP has keywords for. They take and give PHP's values.
#[builtins]
impl Statements {
    fn include(cx: &mut Cx, path: &Value) -> Result<Value> {
        include_as(cx, "include", path)
    }

    fn include_once(cx: &mut Cx, path: &Value) -> Result<Value> {
        include_as(cx, "include_once", path)
    }

    fn require(cx: &mut Cx, path: &Value) -> Result<Value> {
        include_as(cx, "require", path)
    }

    fn require_once(cx: &mut Cx, path: &Value) -> Result<Value> {
        include_as(cx, "require_once", path)
    }

    fn eval(cx: &mut Cx, code: &Value) -> Result<Value> {
        include::Extensions::eval(cx, None, code)
    }

    fn echo(cx: &mut Cx, values: &[Value]) -> Result<()> {
        values.iter().try_for_each(|value| convert::to_string(cx, value).and_then(|text| cx.print(text)))
    }
}
