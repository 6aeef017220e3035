//! Prepared statements, and values on their way in and out.

use crate::{Database, Dispatcher, Outcome, misuse, text_at};
use creole_heap::{Kind, Str, Value};
use creole_vm::{Cx, Result};
use libsqlite3_sys as c;
use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::rc::Rc;

pub struct Statement {
    database: Rc<Database>,
    /// Live while it is among the database's statements.
    handle: *mut c::sqlite3_stmt,
    is_running: Cell<bool>,
}

impl Drop for Statement {
    fn drop(&mut self) {
        let is_live = self.database.statements.borrow_mut().remove(&self.handle);
        // SAFETY: the handle is live, and is not used again.
        is_live.then(|| unsafe { c::sqlite3_finalize(self.handle) });
    }
}

/// # Safety
/// The value is live.
pub(crate) unsafe fn load(value: *mut c::sqlite3_value, as_bytes: bool) -> Value {
    // SAFETY: the caller's promise. The length is asked for after the bytes, whose pointer is null if there are none.
    unsafe {
        let bytes = || {
            let (start, length) = (c::sqlite3_value_blob(value), c::sqlite3_value_bytes(value));
            if start.is_null() {
                Str::empty()
            } else {
                Str::new(std::slice::from_raw_parts(start.cast(), length as usize))
            }
        };
        match c::sqlite3_value_type(value) {
            c::SQLITE_NULL => Value::NULL,
            _ if as_bytes => Value::bytes(bytes()),
            c::SQLITE_INTEGER => c::sqlite3_value_int64(value).into(),
            c::SQLITE_FLOAT => c::sqlite3_value_double(value).into(),
            c::SQLITE_TEXT => bytes().into(),
            _ => Value::bytes(bytes()),
        }
    }
}

impl Database {
    /// The first statement, if there is one, and its length. SQLite need not copy a text that ends in a zero.
    pub fn prepare(
        self: &Rc<Self>,
        cx: &mut Cx,
        dispatcher: Dispatcher<'_>,
        sql: &[u8],
    ) -> Result<Outcome<(Option<Statement>, usize)>> {
        let (start, length) = (sql.as_ptr().cast(), i32::try_from(sql.len()).unwrap_or(i32::MAX));
        let (mut statement, mut end) = (None, start);
        let code = self.serving(cx, dispatcher, |database| {
            let mut handle = null_mut();
            // SAFETY: the handle is open, the text is at least that long, and the function writes two pointers.
            let code = unsafe { c::sqlite3_prepare_v2(database, start, length, &raw mut handle, &raw mut end) };
            if !handle.is_null() {
                self.statements.borrow_mut().insert(handle);
                statement = Some(Statement { database: self.clone(), handle, is_running: Cell::new(false) });
            }
            code
        })?;
        Ok(code.and_then(|code| self.check(code)).map(|()| (statement, end as usize - start as usize)))
    }
}

impl Statement {
    /// The handle, which may be used until guest code runs.
    fn handle(&self) -> Outcome<*mut c::sqlite3_stmt> {
        self.database.handle()?;
        if self.is_running.get() { Err(misuse("the statement is running")) } else { Ok(self.handle) }
    }

    /// The name of each parameter, if it has one.
    pub fn parameters(&self) -> Outcome<Vec<Option<Str>>> {
        // SAFETY: the handle is live, and each name is copied at once.
        self.handle().map(|handle| unsafe {
            let name = |index| text_at(c::sqlite3_bind_parameter_name(handle, index));
            (1..=c::sqlite3_bind_parameter_count(handle)).map(name).collect()
        })
    }

    /// The place of a named parameter, or else zero.
    pub fn place_of(&self, name: &CStr) -> Outcome<i32> {
        // SAFETY: the handle is live, and the name ends in a zero.
        self.handle().map(|handle| unsafe { c::sqlite3_bind_parameter_index(handle, name.as_ptr()) })
    }

    pub fn column_names(&self) -> Outcome<Vec<Option<Str>>> {
        // SAFETY: the handle is live, and each name is copied at once.
        self.handle().map(|handle| unsafe {
            (0..c::sqlite3_column_count(handle)).map(|index| text_at(c::sqlite3_column_name(handle, index))).collect()
        })
    }

    /// A column's declared type and its table, and SQLite's number for the type of its value in this row.
    pub fn column(&self, index: i32) -> Outcome<(Option<Str>, Option<Str>, i32)> {
        // SAFETY: the handle is live, SQLite checks the index, and each text is copied at once.
        self.handle().map(|handle| unsafe {
            let has_value = (0..c::sqlite3_data_count(handle)).contains(&index);
            let kind = if has_value { c::sqlite3_column_type(handle, index) } else { c::SQLITE_NULL };
            let declared = text_at(c::sqlite3_column_decltype(handle, index));
            (declared, text_at(c::sqlite3_column_table_name(handle, index)), kind)
        })
    }

    /// If expanded, it has the values in place of the parameters.
    pub fn sql(&self, is_expanded: bool) -> Outcome<Option<Str>> {
        // SAFETY: the handle is live, and the expanded text is ours to free.
        self.handle().map(|handle| unsafe {
            if !is_expanded {
                return text_at(c::sqlite3_sql(handle));
            }
            let text = c::sqlite3_expanded_sql(handle);
            (text_at(text), c::sqlite3_free(text.cast())).0
        })
    }

    pub fn is_read_only(&self) -> Outcome<bool> {
        // SAFETY: the handle is live.
        self.handle().map(|handle| unsafe { c::sqlite3_stmt_readonly(handle) != 0 })
    }

    /// Whether it has been stepped, and has been neither finished nor reset.
    pub fn is_busy(&self) -> Outcome<bool> {
        // SAFETY: the handle is live.
        self.handle().map(|handle| unsafe { c::sqlite3_stmt_busy(handle) != 0 })
    }

    /// 0 if it runs, 1 if it lists its instructions, and 2 if it lists its plan.
    pub fn explain_mode(&self) -> Outcome<i32> {
        // SAFETY: the handle is live.
        self.handle().map(|handle| unsafe { c::sqlite3_stmt_isexplain(handle) })
    }

    /// Says whether the mode could be set.
    pub fn explain(&self, cx: &mut Cx, dispatcher: Dispatcher<'_>, mode: i32) -> Result<Outcome<bool>> {
        // SAFETY: the handle is live, and SQLite checks the mode.
        let code = self.running(cx, dispatcher, |handle| unsafe { c::sqlite3_stmt_explain(handle, mode) })?;
        Ok(code.map(|code| code == c::SQLITE_OK))
    }

    pub fn reset(&self) {
        // SAFETY: the handle is live. Any error has been reported by the step that met it.
        _ = self.handle().map(|handle| unsafe { c::sqlite3_reset(handle) });
    }

    /// Resets it, and makes every parameter null.
    pub fn clear(&self) {
        self.reset();
        // SAFETY: the handle is live.
        _ = self.handle().map(|handle| unsafe { c::sqlite3_clear_bindings(handle) });
    }

    /// Places count from one. A value that SQLite has no type for is null.
    pub fn bind(&self, place: i32, value: &Value) -> Outcome<()> {
        let (handle, copied) = (self.handle()?, c::SQLITE_TRANSIENT());
        // SAFETY: the handle is live, and SQLite copies the bytes.
        self.database.check(unsafe {
            match value.kind() {
                Kind::Int(number) => c::sqlite3_bind_int64(handle, place, number),
                Kind::Float(number) => c::sqlite3_bind_double(handle, place, number),
                Kind::Str(text) => {
                    let (start, length) = (text.as_ptr().cast(), text.len() as u64);
                    c::sqlite3_bind_text64(handle, place, start, length, copied, c::SQLITE_UTF8 as u8)
                }
                Kind::Bytes(bytes) => {
                    c::sqlite3_bind_blob64(handle, place, bytes.as_ptr().cast(), bytes.len() as u64, copied)
                }
                _ => c::sqlite3_bind_null(handle, place),
            }
        })
    }

    /// Makes a call during which no callback can reach the statement.
    fn running(
        &self,
        cx: &mut Cx,
        dispatcher: Dispatcher<'_>,
        work: impl FnOnce(*mut c::sqlite3_stmt) -> i32,
    ) -> Result<Outcome<i32>> {
        if let Err(failure) = self.handle() {
            return Ok(Err(failure));
        }
        self.is_running.set(true);
        let outcome = self.database.serving(cx, dispatcher, |_| work(self.handle));
        self.is_running.set(false);
        outcome
    }

    /// Says whether there is a row.
    pub fn step(&self, cx: &mut Cx, dispatcher: Dispatcher<'_>) -> Result<Outcome<bool>> {
        // SAFETY: the handle is live.
        let code = self.running(cx, dispatcher, |handle| unsafe { c::sqlite3_step(handle) })?;
        Ok(code.and_then(|code| match code {
            c::SQLITE_ROW | c::SQLITE_DONE => Ok(code == c::SQLITE_ROW),
            _ => Err(self.database.last_failure()),
        }))
    }

    /// A column gives bytes, whatever its type, if its place in `raw` is true.
    pub fn row(&self, raw: &[Value]) -> Outcome<Vec<Value>> {
        let as_bytes = |index: i32| raw.get(index as usize).and_then(Value::as_bool) == Some(true);
        // SAFETY: the handle is live, and only this thread uses its values.
        self.handle().map(|handle| unsafe {
            let value = |index| load(c::sqlite3_column_value(handle, index), as_bytes(index));
            (0..c::sqlite3_data_count(handle)).map(value).collect()
        })
    }
}
