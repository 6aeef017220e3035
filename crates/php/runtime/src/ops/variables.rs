//! Variables that are reached by name.

use crate::errors::{Level, warn};
use crate::{State, convert, instance, names, scope};
use creole_heap::{Array, Dict, KeyRef, Str, Tag, Value};
use creole_vm::{Cx, Result, builtins};

/// Where an op takes a table, null stands for the globals.
fn or_globals(cx: &mut Cx, table: Option<Dict>) -> Dict {
    table.unwrap_or_else(|| cx.state::<State>().globals.clone())
}

#[builtins]
impl Extensions {
    /// A variable's cell.
    #[name("php.variable")]
    fn variable(cx: &mut Cx, table: Option<Dict>, name: &Value) -> Result<Value> {
        let (name, table) = (convert::to_string(cx, name)?, or_globals(cx, table));
        Ok(Value::cell(Tag::Var, names::variable(cx, &table, &name)))
    }

    /// A variable's value.
    #[name("php.named")]
    fn named(cx: &mut Cx, table: Option<Dict>, name: &Value, quiet: bool) -> Result<Value> {
        let (name, kind) = (convert::to_string(cx, name)?, if table.is_none() { "global " } else { "" });
        let this = scope::this(cx).filter(|_| table.is_some() && name == "this");
        match this.or(or_globals(cx, table).get(cx, &name).and_then(Value::if_set).cloned()) {
            None if !quiet => {
                warn(cx, Level::Warning, format!("Undefined {kind}variable ${name}")).map(|()| Value::NULL)
            }
            found => Ok(found.into()),
        }
    }

    /// Puts a variable's own cell in a table.
    #[name("php.adopt")]
    fn adopt(cx: &mut Cx, variable: Value, table: Dict, name: Str) {
        table.add(cx, name.hash_code(), name.into(), variable);
    }

    #[name("php.globals")]
    fn globals(cx: &mut Cx) -> Array {
        let (mut array, globals) = (Array::new(), &cx.state::<State>().globals);
        for (name, _) in globals.pairs(cx) {
            let Some((key, cell)) = KeyRef::of(&name).zip(name.as_str().map(|name| names::global(cx, name))) else {
                continue;
            };
            cell.get(cx).if_set().inspect(|_| array.insert(key, instance::carried(cx, cell.raw(cx))));
        }
        array
    }

    #[name("php.static_in_scope")]
    fn static_in_scope(cx: &mut Cx, key: Str) -> Value {
        Value::cell(Tag::Var, names::static_cell(cx, scope::unit(cx), &key, scope::class(cx)))
    }
}
