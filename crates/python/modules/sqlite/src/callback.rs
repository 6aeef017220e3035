//! Functions, aggregates and collations that a program defines. SQLite knows each by a number.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;

use creole_heap::{Kind, Native, Value};
use creole_python_runtime::protocol;
use creole_vm::{Cx, Result, builtins};
use libsqlite3_sys as c;

use crate::statement::{load, storable};
use crate::{Database, Name};

struct Server<'a> {
    cx: &'a mut Cx,
    dispatcher: &'a Value,
    /// An exception, or an exit, that must go on once SQLite returns.
    failure: Option<Result<Value>>,
}

thread_local! {
    /// Set only while SQLite itself runs within a step.
    static SERVER: Cell<Option<NonNull<Server<'static>>>> = const { Cell::new(None) };
}

pub fn serving(cx: &mut Cx, dispatcher: &Value, work: impl FnOnce() -> i32) -> Result<i32> {
    let mut server = Server { cx, dispatcher, failure: None };
    SERVER.set(Some(NonNull::from(&mut server).cast()));
    let code = work();
    SERVER.set(None);
    server.failure.map_or(Ok(code), |failure| failure.and_then(|exception| Err(server.cx.raise(exception))))
}

/// Runs guest code, unless there is no step or something has already failed.
fn serve<T>(work: impl FnOnce(&mut Cx, &Value) -> Result<T>) -> Option<T> {
    let mut place = SERVER.take()?;
    // SAFETY: `serving` is waiting for SQLite, and uses the server only afterwards. Taking it keeps others out.
    let server = unsafe { place.as_mut() };
    let outcome = server.failure.is_none().then(|| work(server.cx, server.dispatcher));
    let result =
        outcome.and_then(|outcome| outcome.map_err(|raised| server.failure = Some(server.cx.catch(raised))).ok());
    SERVER.set(Some(place));
    result
}

/// The events, as the dispatcher is told them.
const CALL: i64 = 0;
const STEP: i64 = 1;
const INVERSE: i64 = 2;
const VALUE: i64 = 3;
const FINISH: i64 = 4;

unsafe extern "C" fn with_values<const EVENT: i64>(
    context: *mut c::sqlite3_context,
    count: i32,
    values: *mut *mut c::sqlite3_value,
) {
    // SAFETY: SQLite passes a live context and that many live values, and copies the result.
    unsafe {
        let group = if EVENT == CALL { 0 } else { c::sqlite3_aggregate_context(context, 1) as usize };
        let start = [(c::sqlite3_user_data(context) as usize).into(), EVENT.into(), group.into()];
        let given = (0..count as usize).map(|index| load(*values.add(index), false));
        let given = given.map(|value| {
            value.as_str().filter(|text| !text.is_utf8()).map_or(value.clone(), |text| text.to_string().into())
        });
        let arguments: Vec<_> = start.into_iter().chain(given).collect();
        let result =
            serve(|cx, dispatcher| protocol::call(cx, dispatcher, &arguments).and_then(|result| storable(cx, &result)))
                .flatten();
        match result.as_ref().map(Value::kind) {
            None => c::sqlite3_result_error(context, c"user-defined function raised exception".as_ptr(), -1),
            Some(Kind::Int(number)) => c::sqlite3_result_int64(context, number),
            Some(Kind::Float(number)) => c::sqlite3_result_double(context, number),
            Some(Kind::Str(text)) => c::sqlite3_result_text64(
                context,
                text.as_ptr().cast(),
                text.len() as u64,
                c::SQLITE_TRANSIENT(),
                c::SQLITE_UTF8 as u8,
            ),
            Some(Kind::Bytes(bytes)) => {
                c::sqlite3_result_blob64(context, bytes.as_ptr().cast(), bytes.len() as u64, c::SQLITE_TRANSIENT())
            }
            Some(_) => {}
        }
    }
}

unsafe extern "C" fn without_values<const EVENT: i64>(context: *mut c::sqlite3_context) {
    // SAFETY: SQLite passes a live context, and no value is read.
    unsafe { with_values::<EVENT>(context, 0, std::ptr::null_mut()) }
}

unsafe extern "C" fn collate(
    number: *mut c_void,
    left_length: i32,
    left: *const c_void,
    right_length: i32,
    right: *const c_void,
) -> i32 {
    let text = |start: *const c_void, length: i32| {
        // SAFETY: SQLite passes that many bytes.
        let bytes = if length > 0 { unsafe { std::slice::from_raw_parts(start.cast(), length as usize) } } else { &[] };
        Value::from(&*String::from_utf8_lossy(bytes))
    };
    let arguments =
        [(number as usize).into(), CALL.into(), Value::int(0), text(left, left_length), text(right, right_length)];
    serve(|cx, dispatcher| protocol::call(cx, dispatcher, &arguments))
        .and_then(|order| order.as_int())
        .unwrap_or(0)
        .signum() as i32
}

#[builtins]
impl Registering {
    /// The kind is `function`, `pure function`, `aggregate`, `window` or `collation`. Number zero removes it.
    fn define(
        cx: &mut Cx,
        this: Native<Database>,
        kind: creole_heap::Str,
        name: Name,
        count: i64,
        number: i64,
    ) -> Result<()> {
        let (handle, name, count, data) = (this.handle(cx)?, name.0.as_ptr(), count as i32, number as *mut c_void);
        let (flags, is_kept) =
            (c::SQLITE_UTF8 | if kind == "pure function" { c::SQLITE_DETERMINISTIC } else { 0 }, number != 0);
        let (step, finish) =
            (is_kept.then_some(with_values::<STEP> as _), is_kept.then_some(without_values::<FINISH> as _));
        // SAFETY: the handle is open, the name ends in a zero, and the data is a number that nothing follows.
        let code = unsafe {
            match &kind[..] {
                b"collation" => {
                    c::sqlite3_create_collation_v2(handle, name, flags, data, is_kept.then_some(collate), None)
                }
                b"aggregate" => {
                    c::sqlite3_create_function_v2(handle, name, count, flags, data, None, step, finish, None)
                }
                b"window" => {
                    let (value, inverse) = (
                        is_kept.then_some(without_values::<VALUE> as _),
                        is_kept.then_some(with_values::<INVERSE> as _),
                    );
                    c::sqlite3_create_window_function(
                        handle, name, count, flags, data, step, finish, value, inverse, None,
                    )
                }
                _ => c::sqlite3_create_function_v2(
                    handle,
                    name,
                    count,
                    flags,
                    data,
                    is_kept.then_some(with_values::<CALL>),
                    None,
                    None,
                    None,
                ),
            }
        };
        this.check(cx, code)
    }
}
