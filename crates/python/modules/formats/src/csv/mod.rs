//! `_csv`.

mod dialect;
mod reader;
mod writer;

use creole_heap::{Dict, List, Str, Value};
use creole_python_runtime::{ModuleDef, TypeDef, attribute, bail, errors, iteration, mapping, protocol};
use creole_vm::{Cx, Keywords, Result, builtins};
use dialect::Dialect;
use std::cell::Cell;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&ERROR, &dialect::DIALECT],
    finish: Some(|cx, names| {
        for (number, name) in ["MINIMAL", "ALL", "NONNUMERIC", "NONE", "STRINGS", "NOTNULL"].into_iter().enumerate() {
            names.set(cx, format!("QUOTE_{name}"), number);
        }
        for (name, definition) in [("Reader", &reader::READER), ("Writer", &writer::WRITER)] {
            let class = definition.value(cx);
            names.set(cx, name, class);
        }
        Ok(())
    }),
    ..ModuleDef::new("_csv")
};

static ERROR: TypeDef = TypeDef { module: "_csv", bases: &[&errors::EXCEPTION], ..TypeDef::new("Error") };

fn fail<T>(cx: &mut Cx, message: impl Into<Value>) -> Result<T> {
    Err(creole_python_runtime::raise(cx, &ERROR, message))
}

#[derive(Default)]
struct Settings {
    dialects: Dict,
    field_limit: Cell<Option<i64>>,
}

fn field_limit(cx: &mut Cx) -> i64 {
    cx.state::<Settings>().field_limit.get().unwrap_or(128 << 10)
}

#[builtins]
impl Functions {
    fn reader(cx: &mut Cx, iterable: &Value, dialect: Option<Value>, keywords: Keywords) -> Result<Value> {
        let (lines, dialect) = (iteration::iterator(cx, iterable)?, Dialect::new(cx, dialect, &keywords)?);
        Ok(reader::READER.make(cx, reader::Reader { lines, dialect, line_number: 0.into() }).into())
    }

    fn writer(cx: &mut Cx, file: &Value, dialect: Option<Value>, keywords: Keywords) -> Result<Value> {
        let Some(write) = attribute::find(cx, file, &"write".into())?.filter(|write| protocol::is_callable(cx, write))
        else {
            bail!(cx, TYPE_ERROR, "argument 1 must have a \"write\" method")
        };
        Dialect::new(cx, dialect, &keywords)
            .map(|dialect| writer::WRITER.make(cx, writer::Writer { write, dialect }).into())
    }

    fn register_dialect(cx: &mut Cx, name: Str, dialect: Option<Value>, keywords: Keywords) -> Result<()> {
        Dialect::new(cx, dialect, &keywords).map(|dialect| cx.state::<Settings>().dialects.set(cx, name, dialect))
    }

    fn unregister_dialect(cx: &mut Cx, name: &Value) -> Result<()> {
        let dialects = &cx.state::<Settings>().dialects;
        mapping::remove(cx, dialects, name)?.map_or_else(|| fail(cx, "unknown dialect"), |_| Ok(()))
    }

    fn get_dialect(cx: &mut Cx, name: &Value) -> Result<Value> {
        let dialects = &cx.state::<Settings>().dialects;
        mapping::get(cx, dialects, name)?.map_or_else(|| fail(cx, "unknown dialect"), Ok)
    }

    fn list_dialects(cx: &mut Cx) -> List {
        cx.state::<Settings>().dialects.iter(cx).map(|(name, _)| name).collect()
    }

    fn field_size_limit(cx: &mut Cx, new_limit: Option<&Value>) -> Result<i64> {
        let old = field_limit(cx);
        match new_limit.map(Value::as_int) {
            Some(None) => bail!(cx, TYPE_ERROR, "limit must be an integer"),
            new => cx.state::<Settings>().field_limit.set(new.unwrap_or(Some(old))),
        }
        Ok(old)
    }
}
