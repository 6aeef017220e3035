//! Prepared statements, and values on their way in and out.

use std::cell::Cell;
use std::ptr::null_mut;

use creole_heap::{Kind, Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::types::{int, text::codec};
use creole_python_runtime::{TypeDef, bail, buffer, unbox};
use creole_vm::{Bytes, Cx, Result, builtins};
use libsqlite3_sys as c;

use crate::{Database, callback, fail, text_at};

#[derive(Trace)]
pub struct Statement {
    database: Native<Database>,
    /// Null while it is being stepped.
    handle: Untraced<Cell<*mut c::sqlite3_stmt>>,
}

static STATEMENT: TypeDef = TypeDef {
    module: "_sqlite",
    methods: &[Methods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Statement>("Statement")
};

type This = Native<Statement>;

impl Statement {
    /// The handle, which may be used until guest code runs.
    fn handle(&self, cx: &mut Cx) -> Result<*mut c::sqlite3_stmt> {
        self.database.handle(cx)?;
        Some(self.handle.get())
            .filter(|handle| !handle.is_null())
            .ok_or_else(|| fail(cx, c::SQLITE_MISUSE, "the statement is running"))
    }
}

impl Drop for Statement {
    fn drop(&mut self) {
        // SAFETY: the handle is live or null, and is not used again.
        unsafe { c::sqlite3_finalize(self.handle.get()) };
    }
}

/// A value as null, a small integer, a float, UTF-8 or bytes, if SQLite has a type for it.
pub fn storable(cx: &mut Cx, value: &Value) -> Result<Option<Value>> {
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

/// # Safety
/// The value is live.
pub unsafe fn load(value: *mut c::sqlite3_value, as_bytes: bool) -> Value {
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

#[builtins]
impl Preparing {
    /// The first statement from an offset on, if there is one, and the offset of the rest.
    fn prepare(cx: &mut Cx, this: Native<Database>, sql: Bytes, start: i64) -> Result<Tuple> {
        let (database, rest) = (this.handle(cx)?, sql.0.get(start as usize..).unwrap_or_default());
        // With a zero at its end, SQLite need not copy the text.
        let (length, mut handle, mut end) =
            (i32::try_from(rest.len()).unwrap_or(i32::MAX), null_mut(), rest.as_ptr().cast());
        // SAFETY: the handle is open, the text is at least that long, and the function writes two pointers.
        let code =
            unsafe { c::sqlite3_prepare_v2(database, rest.as_ptr().cast(), length, &raw mut handle, &raw mut end) };
        this.check(cx, code)?;
        let statement = (!handle.is_null())
            .then(|| STATEMENT.make(cx, Statement { database: this, handle: Untraced(Cell::new(handle)) }));
        Ok(Tuple::new([
            Value::from(statement),
            (sql.0.len() - rest.len() + (end as usize - rest.as_ptr() as usize)).into(),
        ]))
    }
}

#[builtins]
impl Methods {
    /// The name of each parameter, if it has one.
    fn parameters(cx: &mut Cx, this: This) -> Result<Tuple> {
        let handle = this.handle(cx)?;
        // SAFETY: the handle is live, and each name is copied at once.
        Ok(unsafe {
            (1..=c::sqlite3_bind_parameter_count(handle))
                .map(|index| text_at(c::sqlite3_bind_parameter_name(handle, index)))
                .collect()
        })
    }

    /// The name and the declared type of each column.
    fn columns(cx: &mut Cx, this: This) -> Result<Tuple> {
        let handle = this.handle(cx)?;
        // SAFETY: the handle is live, and each text is copied at once.
        Ok(unsafe {
            let column = |index| {
                Tuple::new([
                    text_at(c::sqlite3_column_name(handle, index)),
                    text_at(c::sqlite3_column_decltype(handle, index)),
                ])
            };
            (0..c::sqlite3_column_count(handle)).map(column).collect()
        })
    }

    fn sql(cx: &mut Cx, this: This) -> Result<Option<String>> {
        // SAFETY: the handle is live, and the text is ours to free.
        this.handle(cx).map(|handle| unsafe {
            let text = c::sqlite3_expanded_sql(handle);
            (text_at(text), c::sqlite3_free(text.cast())).0
        })
    }

    fn reset(this: This) {
        // SAFETY: the handle is live or null. Any error has been reported by the step that met it.
        unsafe { c::sqlite3_reset(this.handle.get()) };
    }

    /// Gives the index of the first value that SQLite has no type for, if there is one.
    fn bind(cx: &mut Cx, this: This, values: Tuple) -> Result<Option<i32>> {
        for (place, value) in (1..).zip(values.iter()) {
            let Some(value) = storable(cx, value)? else { return Ok(Some(place - 1)) };
            let (handle, copied) = (this.handle(cx)?, c::SQLITE_TRANSIENT());
            // SAFETY: the handle is live, and SQLite copies the bytes.
            let code = unsafe {
                match value.kind() {
                    Kind::Int(number) => c::sqlite3_bind_int64(handle, place, number),
                    Kind::Float(number) => c::sqlite3_bind_double(handle, place, number),
                    Kind::Str(text) => c::sqlite3_bind_text64(
                        handle,
                        place,
                        text.as_ptr().cast(),
                        text.len() as u64,
                        copied,
                        c::SQLITE_UTF8 as u8,
                    ),
                    Kind::Bytes(bytes) => {
                        c::sqlite3_bind_blob64(handle, place, bytes.as_ptr().cast(), bytes.len() as u64, copied)
                    }
                    _ => c::sqlite3_bind_null(handle, place),
                }
            };
            this.database.check(cx, code)?;
        }
        Ok(None)
    }

    /// Says whether there is a row.
    fn step(cx: &mut Cx, this: This, dispatcher: &Value) -> Result<bool> {
        let handle = this.handle(cx)?;
        this.handle.set(null_mut());
        // SAFETY: the handle is live, and no callback can reach it meanwhile.
        let outcome = callback::serving(cx, dispatcher, || unsafe { c::sqlite3_step(handle) });
        this.handle.set(handle);
        match outcome? {
            c::SQLITE_ROW => Ok(true),
            c::SQLITE_DONE => Ok(false),
            code => this.database.check(cx, code).map(|()| false),
        }
    }

    /// Each column gives bytes if its place in `raw` is true. Text is passed to `decode` as bytes, if that is given.
    fn row(cx: &mut Cx, this: This, raw: Tuple, decode: Option<&Value>) -> Result<Tuple> {
        let handle = this.handle(cx)?;
        let as_bytes = |index: i32| raw.get(index as usize).and_then(Value::as_bool) == Some(true);
        // SAFETY: the handle is live, and only this thread uses its values.
        let values: Vec<_> = unsafe {
            (0..c::sqlite3_data_count(handle))
                .map(|index| load(c::sqlite3_column_value(handle, index), as_bytes(index)))
                .collect()
        };
        let finish = |value: Value| match (value.as_str(), decode.filter(|decode| !decode.is_null())) {
            (Some(text), Some(decode)) => creole_python_runtime::protocol::call(cx, decode, &[Value::bytes(text)]),
            (Some(text), None) if !text.is_utf8() => {
                Err(fail(cx, c::SQLITE_ERROR, format!("Could not decode to UTF-8 column with text '{text}'")))
            }
            _ => Ok(value),
        };
        values.into_iter().map(finish).collect()
    }
}
