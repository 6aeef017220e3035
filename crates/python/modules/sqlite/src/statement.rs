//! Prepared statements, and values on their way in and out.

use creole_heap::{Kind, Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::types::{int, text::codec};
use creole_python_runtime::{TypeDef, bail, buffer, protocol, unbox};
use creole_vm::{Bytes, Cx, Result, builtins};

use crate::{Database, checked, fail};

#[derive(Trace)]
pub struct Statement {
    inner: Untraced<creole_sqlite::Statement>,
}

static STATEMENT: TypeDef = TypeDef {
    module: "_sqlite",
    methods: &[Methods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Statement>("Statement")
};

type This = Native<Statement>;

/// A value as null, a small integer, a float, UTF-8 or bytes, if SQLite has a type for it.
fn storable(cx: &mut Cx, value: &Value) -> Result<Option<Value>> {
    Ok(Some(match unbox(value).kind() {
        Kind::Bool(truth) => Value::int(truth.into()),
        Kind::Null | Kind::Int(_) | Kind::Float(_) | Kind::Bytes(_) => unbox(value).clone(),
        Kind::Str(text) => codec::encode(cx, text, None, None)?.into(),
        _ if int::INT.is_instance(cx, value) => {
            bail!(cx, OVERFLOW_ERROR, "Python int too large to convert to SQLite INTEGER")
        }
        _ => return Ok(buffer::try_read(cx, value)?.map(|bytes| Value::bytes(bytes.to_str()))),
    }))
}

fn readable(text: Option<Str>) -> Option<String> {
    text.map(|text| text.lossy().into())
}

#[builtins]
impl Preparing {
    /// The first statement from an offset on, if there is one, and the offset of the rest.
    fn prepare(cx: &mut Cx, this: Native<Database>, sql: Bytes, start: i64) -> Result<Tuple> {
        let rest = sql.0.get(start as usize..).unwrap_or_default();
        let outcome = this.inner().prepare(cx, &|_, _| Ok(None), rest)?;
        let (statement, length) = checked(cx, outcome)?;
        let statement = statement.map(|it| STATEMENT.make(cx, Statement { inner: Untraced(it) }));
        Ok(Tuple::new([Value::from(statement), (sql.0.len() - rest.len() + length).into()]))
    }
}

#[builtins]
impl Methods {
    /// The name of each parameter, if it has one.
    fn parameters(cx: &mut Cx, this: This) -> Result<Tuple> {
        Ok(checked(cx, this.inner.parameters())?.into_iter().map(readable).collect())
    }

    /// The name and the declared type of each column.
    fn columns(cx: &mut Cx, this: This) -> Result<Tuple> {
        let names = checked(cx, this.inner.column_names())?;
        let column = |(index, name)| Ok(Tuple::new([name, checked(cx, this.inner.column(index))?.0].map(readable)));
        (0..).zip(names).map(column).collect()
    }

    fn sql(cx: &mut Cx, this: This) -> Result<Option<String>> {
        checked(cx, this.inner.sql(true)).map(readable)
    }

    fn reset(this: This) {
        this.inner.reset();
    }

    /// Gives the index of the first value that SQLite has no type for, if there is one.
    fn bind(cx: &mut Cx, this: This, values: Tuple) -> Result<Option<i32>> {
        for (place, value) in (1..).zip(values.iter()) {
            let Some(value) = storable(cx, value)? else { return Ok(Some(place - 1)) };
            checked(cx, this.inner.bind(place, &value))?;
        }
        Ok(None)
    }

    /// Says whether there is a row.
    fn step(cx: &mut Cx, this: This, dispatcher: &Value) -> Result<bool> {
        let mended = |value: Value| match value.as_str() {
            Some(text) if !text.is_utf8() => Value::from(&*text.lossy()),
            _ => value,
        };
        let outcome = this.inner.step(cx, &|cx, arguments| {
            let result = protocol::call(cx, dispatcher, &arguments.into_iter().map(mended).collect::<Vec<_>>())?;
            storable(cx, &result)
        })?;
        checked(cx, outcome)
    }

    /// Each column gives bytes if its place in `raw` is true. Text is passed to `decode` as bytes, if that is given.
    fn row(cx: &mut Cx, this: This, raw: Tuple, decode: Option<&Value>) -> Result<Tuple> {
        let values = checked(cx, this.inner.row(&raw))?;
        let finish = |value: Value| match (value.as_str(), decode.filter(|decode| !decode.is_null())) {
            (Some(text), Some(decode)) => protocol::call(cx, decode, &[Value::bytes(text)]),
            (Some(text), None) if !text.is_utf8() => {
                let message = format!("Could not decode to UTF-8 column with text '{text}'");
                Err(fail(cx, creole_sqlite::SQLITE_ERROR, message))
            }
            _ => Ok(value),
        };
        values.into_iter().map(finish).collect()
    }
}
