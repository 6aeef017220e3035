//! `_sqlite`: SQLite's databases and statements. The library's `_sqlite3` gives them the form of the DB-API.

mod statement;

use std::ffi::CString;
use std::rc::Rc;

use creole_heap::{Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors};
use creole_sqlite::{Definition, Outcome, SQLITE_OPEN_CREATE, SQLITE_OPEN_READWRITE, SQLITE_OPEN_URI};
use creole_vm::{Cx, FromArg, Raised, Result, builtins};

pub static MODULES: &[&ModuleDef] =
    &[&ModuleDef { functions: &[Functions::BUILTINS], types: &[&FAILURE], ..ModuleDef::new("_sqlite") }];

/// Its arguments are SQLite's extended code and its message.
static FAILURE: TypeDef = TypeDef { module: "_sqlite", bases: &[&errors::EXCEPTION], ..TypeDef::new("Failure") };

const DETERMINISTIC: i32 = 0x800;

#[derive(Trace)]
struct Database(Untraced<Rc<creole_sqlite::Database>>);

static DATABASE: TypeDef = TypeDef {
    module: "_sqlite",
    methods: &[Methods::BUILTINS, statement::Preparing::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Database>("Database")
};

fn fail(cx: &mut Cx, code: i32, message: String) -> Raised {
    errors::raise_made(cx, &FAILURE, &[code.into(), message.into()])
}

fn checked<T>(cx: &mut Cx, outcome: Outcome<T>) -> Result<T> {
    outcome.map_err(|failure| fail(cx, failure.code, failure.message.lossy().into()))
}

/// A parameter that is text or bytes with no zero in it.
struct Name(CString);

impl FromArg<'_> for Name {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let text = value.as_bytes().cloned().map_or_else(|| Str::from_arg(cx, value, index), Ok)?;
        let Ok(name) = CString::new(&text[..]) else { bail!(cx, VALUE_ERROR, "embedded null character") };
        Ok(Self(name))
    }
}

#[builtins]
impl Functions {
    fn version() -> Str {
        creole_sqlite::version().0
    }

    fn is_complete(sql: Name) -> bool {
        creole_sqlite::is_complete(&sql.0)
    }

    fn open(cx: &mut Cx, path: Name, is_uri: bool) -> Result<Native<Database>> {
        let flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | if is_uri { SQLITE_OPEN_URI } else { 0 };
        let database = checked(cx, creole_sqlite::Database::open(&path.0, flags))?;
        Ok(DATABASE.make(cx, Database(Untraced(database))))
    }
}

type This = Native<Database>;

impl Database {
    fn inner(&self) -> &Rc<creole_sqlite::Database> {
        &self.0
    }
}

#[builtins]
impl Methods {
    fn close(this: This) {
        this.inner().close();
    }

    /// Whether a transaction is open, the rows that the last statement changed, all that were, and the last one's number.
    fn state(cx: &mut Cx, this: This) -> Result<Tuple> {
        let it = checked(cx, this.inner().state())?;
        Ok(Tuple::new([
            Value::bool(it.is_in_transaction),
            it.changes.into(),
            it.total_changes.into(),
            it.last_row.into(),
        ]))
    }

    fn limit(cx: &mut Cx, this: This, category: i64, limit: i64) -> Result<i32> {
        checked(cx, this.inner().limit(category as i32, limit.clamp(-1, i32::MAX.into()) as i32))
    }

    fn interrupt(cx: &mut Cx, this: This) -> Result<()> {
        checked(cx, this.inner().interrupt())
    }

    fn copy_to(cx: &mut Cx, this: This, name: Name, target: This) -> Result<()> {
        checked(cx, this.inner().copy_to(&name.0, target.inner(), c"main"))
    }

    /// The kind is `function`, `pure function`, `aggregate`, `window` or `collation`. Number zero removes it.
    fn define(cx: &mut Cx, this: This, kind: Str, name: Name, count: i64, number: i64) -> Result<()> {
        let flags = if kind == "pure function" { DETERMINISTIC } else { 0 };
        let kind = match &kind[..] {
            b"collation" => Definition::Collation,
            b"aggregate" => Definition::Aggregate,
            b"window" => Definition::Window,
            _ => Definition::Function,
        };
        checked(cx, this.inner().define(kind, &name.0, count as i32, flags, number as usize))
    }
}
