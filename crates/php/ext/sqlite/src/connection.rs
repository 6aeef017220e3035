//! The Rust half of `__Sqlite`.

use crate::{checked, narrow, statement, terminated};
use creole_heap::{Array, Kind, Native, Str, Trace, Untraced, Value};
use creole_php_database::{SqlError, lifetime};
use creole_php_runtime::{convert, member};
use creole_php_support::list;
use creole_sqlite::{Database, Definition, Outcome, Place};
use creole_vm::{Cx, Result, builtins};
use std::cell::OnceCell;
use std::rc::Rc;

#[derive(Default, Trace)]
pub struct Connection {
    database: Untraced<OnceCell<Rc<Database>>>,
}

pub type This = Native<Connection>;

fn database(cx: &mut Cx, this: &This) -> Result<Rc<Database>> {
    this.database.get().cloned().ok_or_else(|| SqlError::new("HY000", 21, "the database is closed").throw(cx))
}

fn with<T>(cx: &mut Cx, this: &This, work: impl FnOnce(&Database) -> Outcome<T>) -> Result<T> {
    let outcome = work(&*database(cx, this)?);
    checked(cx, outcome)
}

/// PHP has one type for text and blobs.
pub fn admitted(value: Value) -> Value {
    value.as_bytes().map(Value::from).unwrap_or(value)
}

pub fn dispatcher(this: &This) -> impl Fn(&mut Cx, Vec<Value>) -> Result<Option<Value>> {
    |cx, arguments| {
        let arguments: Vec<_> = arguments.into_iter().map(admitted).collect();
        let result = member::call(cx, &this.object().into(), "dispatch", &arguments)?;
        match result.kind() {
            Kind::Null | Kind::Int(_) | Kind::Float(_) => Ok(Some(result)),
            _ => convert::to_string(cx, &result).map(|text| Some(text.into())),
        }
    }
}

/// The names of a database, a table and a column, and then a row.
fn at_place<T>(place: &Array, work: impl FnOnce(&Place<'_>) -> T) -> T {
    let names = [0, 1, 2].map(|at| place.get(at).and_then(Value::as_str).map(terminated).unwrap_or_default());
    work(&Place(names.each_ref().map(|name| &**name), place.get(3).and_then(Value::as_int).unwrap_or(0)))
}

#[builtins]
impl Statics {
    fn version(_class: &Value) -> Array {
        let (text, number) = creole_sqlite::version();
        list![text, number]
    }
}

#[builtins]
impl Methods {
    fn open(cx: &mut Cx, this: This, path: Str, flags: i64, is_defensive: bool) -> Result<()> {
        let database = checked(cx, Database::open(&terminated(&path), flags as i32))?;
        checked(cx, database.authorize(0))?;
        checked(cx, if is_defensive { database.be_defensive() } else { Ok(()) })?;
        lifetime::close_at_end(cx, &database, Database::close);
        this.database.get_or_init(|| database);
        Ok(())
    }

    fn close(this: This) {
        this.database.get().inspect(|database| database.close());
    }

    fn execute(cx: &mut Cx, this: This, sql: Str) -> Result<()> {
        let outcome = database(cx, &this)?.execute(cx, &dispatcher(&this), &terminated(&sql))?;
        checked(cx, outcome)
    }

    /// The first statement, if there is one.
    fn prepare(cx: &mut Cx, this: This, sql: Str) -> Result<Option<Value>> {
        let outcome = database(cx, &this)?.prepare(cx, &dispatcher(&this), &sql)?;
        Ok(checked(cx, outcome)?.0.map(|it| statement::wrap(cx, this, it)))
    }

    fn changes(cx: &mut Cx, this: This) -> Result<i64> {
        with(cx, &this, Database::state).map(|it| it.changes)
    }

    #[name("lastRow")]
    fn last_row(cx: &mut Cx, this: This) -> Result<i64> {
        with(cx, &this, Database::state).map(|it| it.last_row)
    }

    #[name("isInTransaction")]
    fn is_in_transaction(this: This) -> bool {
        this.database.get().is_some_and(|database| database.state().is_ok_and(|it| it.is_in_transaction))
    }

    /// The extended code and the message.
    #[name("lastError")]
    fn last_error(cx: &mut Cx, this: This) -> Result<Array> {
        let failure = database(cx, &this)?.last_failure();
        Ok(list![failure.code, failure.message])
    }

    fn wait(cx: &mut Cx, this: This, milliseconds: i64) -> Result<()> {
        with(cx, &this, |it| it.wait_when_busy(narrow(milliseconds)))
    }

    /// Says whether SQLite has accepted it.
    fn register(cx: &mut Cx, this: This, kind: Str, name: Str, count: i64, flags: i64, number: i64) -> Result<bool> {
        let kind = match &kind[..] {
            b"collation" => Definition::Collation,
            b"aggregate" => Definition::Aggregate,
            _ => Definition::Function,
        };
        Ok(database(cx, &this)?.define(kind, &terminated(&name), narrow(count), flags as i32, number as usize).is_ok())
    }

    fn judge(cx: &mut Cx, this: This, everything: bool) -> Result<()> {
        with(cx, &this, |it| it.authorize(everything.into()))
    }

    fn copy(cx: &mut Cx, this: This, name: Str, target: This, target_name: Str) -> Result<()> {
        let target = database(cx, &target)?;
        with(cx, &this, |it| it.copy_to(&terminated(&name), &target, &terminated(&target_name)))
    }

    #[name("readBlob")]
    fn read_blob(cx: &mut Cx, this: This, place: Array, offset: i64, length: i64) -> Result<Str> {
        cx.reserve(length as usize, 1)?;
        let mut bytes = vec![0; narrow(length).max(0) as usize];
        with(cx, &this, |it| at_place(&place, |place| it.read_blob(place, narrow(offset), &mut bytes)))?;
        Ok(bytes.into())
    }

    /// Gives the blob's size. Null only opens it for reading.
    #[name("writeBlob")]
    fn write_blob(cx: &mut Cx, this: This, place: Array, offset: i64, bytes: Option<Str>) -> Result<i32> {
        with(cx, &this, |it| {
            at_place(&place, |place| match bytes {
                Some(bytes) => it.write_blob(place, narrow(offset), &bytes),
                None => it.read_blob(place, 0, &mut []),
            })
        })
    }
}
