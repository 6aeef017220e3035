//! Functions, aggregates, collations and authorizers that a program defines. SQLite knows each by a number.

use crate::statement::load;
use crate::{Database, Outcome, text_at};
use creole_heap::{Kind, Str, Value};
use creole_vm::{Cx, Result};
use libsqlite3_sys as c;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{NonNull, null_mut};

/// Takes a definition's number, an [`Event`], a number for the aggregate's group, and then SQLite's values. Gives a
/// value that SQLite has a type for, or else `None`.
pub type Dispatcher<'a> = &'a dyn Fn(&mut Cx, Vec<Value>) -> Result<Option<Value>>;

#[derive(Clone, Copy)]
pub enum Event {
    Call,
    Step,
    Inverse,
    Value,
    Finish,
    Authorize,
}

#[derive(Clone, Copy)]
pub enum Definition {
    Function,
    Aggregate,
    Window,
    Collation,
}

struct Server<'a> {
    cx: &'a mut Cx,
    database: &'a Database,
    dispatcher: Dispatcher<'a>,
    /// An exception, or an exit, that must go on once SQLite returns.
    failure: Option<Result<Value>>,
}

thread_local! {
    /// Set only while SQLite itself runs within `serving`.
    static SERVER: Cell<Option<NonNull<Server<'static>>>> = const { Cell::new(None) };
    static GROUPS: Cell<usize> = const { Cell::new(0) };
}

/// No number is used twice, since a statement that fails ends its groups without telling the dispatcher.
fn group_number(kept: &mut usize) -> usize {
    if *kept == 0 {
        GROUPS.set(GROUPS.get() + 1);
        *kept = GROUPS.get();
    }
    *kept
}

/// Runs guest code, unless nothing is being served or something has already failed.
fn serve(number: *mut c_void, event: i64, group: usize, values: impl IntoIterator<Item = Value>) -> Option<Value> {
    let mut place = SERVER.take()?;
    // SAFETY: `serving` is waiting for SQLite, and uses the server only afterwards. Taking it keeps others out.
    let server = unsafe { place.as_mut() };
    let arguments = [(number as usize).into(), event.into(), group.into()].into_iter().chain(values).collect();
    server.database.is_authorizing.set(event == Event::Authorize as i64);
    let outcome = server.failure.is_none().then(|| (server.dispatcher)(server.cx, arguments));
    server.database.is_authorizing.set(false);
    let result = outcome.and_then(|it| it.map_err(|raised| server.failure = Some(server.cx.catch(raised))).ok());
    SERVER.set(Some(place));
    result.flatten()
}

unsafe extern "C" fn with_values<const EVENT: i64>(
    context: *mut c::sqlite3_context,
    count: i32,
    values: *mut *mut c::sqlite3_value,
) {
    // SAFETY: SQLite passes a live context and that many live values, and copies the result. A group's memory is
    // aligned, and zero at first.
    unsafe {
        let is_grouped = EVENT != Event::Call as i64;
        let place =
            is_grouped.then(|| c::sqlite3_aggregate_context(context, size_of::<usize>() as i32).cast::<usize>());
        let group = place.and_then(|place| place.as_mut()).map_or(0, group_number);
        let given = (0..count as usize).map(|index| load(*values.add(index), false));
        match serve(c::sqlite3_user_data(context), EVENT, group, given).as_ref().map(Value::kind) {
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
    unsafe { with_values::<EVENT>(context, 0, null_mut()) }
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
        Str::new(if length > 0 { unsafe { std::slice::from_raw_parts(start.cast(), length as usize) } } else { &[] })
    };
    let texts = [text(left, left_length).into(), text(right, right_length).into()];
    serve(number, Event::Call as i64, 0, texts).and_then(|order| order.as_int()).unwrap_or(0).signum() as i32
}

unsafe extern "C" fn authorize(
    number: *mut c_void,
    action: i32,
    first: *const c_char,
    second: *const c_char,
    database: *const c_char,
    trigger: *const c_char,
) -> i32 {
    if number.is_null() && action != c::SQLITE_ATTACH {
        return c::SQLITE_OK;
    }
    // SAFETY: SQLite passes texts that end in zeros, or nulls.
    let names = [first, second, database, trigger].map(|name| unsafe { text_at(name) }.into());
    let verdict = serve(number, Event::Authorize as i64, 0, std::iter::once(action.into()).chain(names));
    verdict.and_then(|it| it.as_int()?.try_into().ok()).unwrap_or(c::SQLITE_DENY)
}

impl Database {
    /// Makes a call of SQLite that may run guest code.
    pub(crate) fn serving(
        &self,
        cx: &mut Cx,
        dispatcher: Dispatcher<'_>,
        work: impl FnOnce(*mut c::sqlite3) -> i32,
    ) -> Result<Outcome<i32>> {
        let mut server = Server { cx, database: self, dispatcher, failure: None };
        self.calls.update(|calls| calls + 1);
        SERVER.set(Some(NonNull::from(&mut server).cast()));
        let code = self.handle().map(work);
        SERVER.set(None);
        self.calls.update(|calls| calls - 1);
        if self.is_closed.get() {
            self.close();
        }
        server.failure.map_or(Ok(code), |failure| failure.and_then(|exception| Err(server.cx.raise(exception))))
    }

    /// Number zero removes the definition. The flags are those of a function, such as that it is deterministic.
    pub fn define(&self, kind: Definition, name: &CStr, count: i32, flags: i32, number: usize) -> Outcome<()> {
        let (handle, name, data, is_kept) = (self.handle()?, name.as_ptr(), number as *mut c_void, number != 0);
        let flags = c::SQLITE_UTF8 | flags & (c::SQLITE_DETERMINISTIC | c::SQLITE_DIRECTONLY | c::SQLITE_INNOCUOUS);
        let call = is_kept.then_some(with_values::<{ Event::Call as i64 }> as _);
        let step = is_kept.then_some(with_values::<{ Event::Step as i64 }> as _);
        let inverse = is_kept.then_some(with_values::<{ Event::Inverse as i64 }> as _);
        let value = is_kept.then_some(without_values::<{ Event::Value as i64 }> as _);
        let finish = is_kept.then_some(without_values::<{ Event::Finish as i64 }> as _);
        // SAFETY: the handle is open, the name ends in a zero, and the data is a number that nothing follows.
        self.check(unsafe {
            match kind {
                Definition::Function => {
                    c::sqlite3_create_function_v2(handle, name, count, flags, data, call, None, None, None)
                }
                Definition::Aggregate => {
                    c::sqlite3_create_function_v2(handle, name, count, flags, data, None, step, finish, None)
                }
                Definition::Window => c::sqlite3_create_window_function(
                    handle, name, count, flags, data, step, finish, value, inverse, None,
                ),
                Definition::Collation => {
                    c::sqlite3_create_collation_v2(handle, name, c::SQLITE_UTF8, data, is_kept.then_some(collate), None)
                }
            }
        })
    }

    /// Has the dispatcher judge every action, or with number zero only the attaching of files.
    pub fn authorize(&self, number: usize) -> Outcome<()> {
        // SAFETY: the handle is open, and the data is a number that nothing follows.
        self.check(unsafe { c::sqlite3_set_authorizer(self.handle()?, Some(authorize), number as *mut c_void) })
    }
}
