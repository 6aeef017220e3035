//! `_sqlite`: a thin layer over SQLite. The library's `_sqlite3` gives it the form of the DB-API.
//!
//! SQLite calls guest code only while a statement is stepped, and then through the dispatcher that the step was given.

mod callback;
mod statement;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;

use creole_heap::{Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors};
use creole_vm::{Cx, FromArg, Raised, Result, builtins};
use libsqlite3_sys as c;

pub static MODULES: &[&ModuleDef] =
    &[&ModuleDef { functions: &[Functions::BUILTINS], types: &[&FAILURE], ..ModuleDef::new("_sqlite") }];

/// Its arguments are SQLite's extended code and its message.
static FAILURE: TypeDef = TypeDef { module: "_sqlite", bases: &[&errors::EXCEPTION], ..TypeDef::new("Failure") };

// The crate's bindings leave this one out.
unsafe extern "C" {
    fn sqlite3_close_v2(database: *mut c::sqlite3) -> i32;
}

/// Null once it is closed.
#[derive(Trace)]
struct Database(Untraced<Cell<*mut c::sqlite3>>);

static DATABASE: TypeDef = TypeDef {
    module: "_sqlite",
    methods: &[Methods::BUILTINS, callback::Registering::BUILTINS, statement::Preparing::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Database>("Database")
};

impl Database {
    fn close(&self) {
        // SAFETY: the handle is open or null, and is not used again. SQLite keeps it until its statements are gone.
        unsafe { sqlite3_close_v2(self.0.replace(null_mut())) };
    }

    /// The handle, which stays open until guest code runs.
    fn handle(&self, cx: &mut Cx) -> Result<*mut c::sqlite3> {
        Some(self.0.get())
            .filter(|handle| !handle.is_null())
            .ok_or_else(|| fail(cx, c::SQLITE_MISUSE, "the database is closed"))
    }

    /// Raises the last error, unless the code says that all is well.
    fn check(&self, cx: &mut Cx, code: i32) -> Result<()> {
        if code == c::SQLITE_OK {
            return Ok(());
        }
        let handle = self.handle(cx)?;
        // SAFETY: the handle is open, and the message is copied at once.
        let (code, message) = unsafe { (c::sqlite3_extended_errcode(handle), text_at(c::sqlite3_errmsg(handle))) };
        Err(fail(cx, code, message))
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}

fn fail(cx: &mut Cx, code: i32, message: impl Into<Value>) -> Raised {
    errors::raise_made(cx, &FAILURE, &[code.into(), message.into()])
}

/// # Safety
/// The pointer is null, or to a text that ends in a zero.
unsafe fn text_at(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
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
    fn version() -> Option<String> {
        // SAFETY: the text is a constant.
        unsafe { text_at(c::sqlite3_libversion()) }
    }

    fn is_complete(sql: Name) -> bool {
        // SAFETY: the text ends in a zero.
        unsafe { c::sqlite3_complete(sql.0.as_ptr()) != 0 }
    }

    fn open(cx: &mut Cx, path: Name, is_uri: bool) -> Result<Native<Database>> {
        let flags = c::SQLITE_OPEN_READWRITE | c::SQLITE_OPEN_CREATE | if is_uri { c::SQLITE_OPEN_URI } else { 0 };
        let database = Database(Untraced(Cell::new(null_mut())));
        // SAFETY: the path ends in a zero, and the function writes one pointer.
        let code = unsafe { c::sqlite3_open_v2(path.0.as_ptr(), database.0.as_ptr(), flags, std::ptr::null()) };
        database.check(cx, code).map(|()| DATABASE.make(cx, database))
    }
}

type This = Native<Database>;

#[builtins]
impl Methods {
    fn close(this: This) {
        this.close();
    }

    /// Whether a transaction is open, the rows that the last statement changed, all that were, and the last one's number.
    fn state(cx: &mut Cx, this: This) -> Result<Tuple> {
        let handle = this.handle(cx)?;
        // SAFETY: the handle is open.
        Ok(Tuple::new(unsafe {
            [
                Value::bool(c::sqlite3_get_autocommit(handle) == 0),
                c::sqlite3_changes(handle).into(),
                c::sqlite3_total_changes(handle).into(),
                c::sqlite3_last_insert_rowid(handle).into(),
            ]
        }))
    }

    fn limit(cx: &mut Cx, this: This, category: i64, limit: i64) -> Result<i32> {
        // SAFETY: the handle is open.
        this.handle(cx)
            .map(|handle| unsafe { c::sqlite3_limit(handle, category as i32, limit.clamp(-1, i32::MAX.into()) as i32) })
    }

    fn interrupt(cx: &mut Cx, this: This) -> Result<()> {
        // SAFETY: the handle is open.
        this.handle(cx).map(|handle| unsafe { c::sqlite3_interrupt(handle) })
    }

    fn copy_to(cx: &mut Cx, this: This, name: Name, target: This) -> Result<()> {
        let (from, to) = (this.handle(cx)?, target.handle(cx)?);
        // SAFETY: both handles are open, the names end in zeros, and the copy is used only if it was made.
        let code = unsafe {
            let copy = c::sqlite3_backup_init(to, c"main".as_ptr(), from, name.0.as_ptr());
            if copy.is_null() {
                c::SQLITE_ERROR
            } else {
                (c::sqlite3_backup_step(copy, -1), c::sqlite3_backup_finish(copy)).1
            }
        };
        target.check(cx, code)
    }
}
