//! A thin, safe layer over SQLite. Text is a string, and a blob is bytes.
//!
//! SQLite calls guest code only while it prepares or runs a statement, and then through the dispatcher that was given
//! for that. A database that is closed meanwhile refuses new work at once, and is released when SQLite returns.

mod callback;
mod statement;

pub use callback::{Definition, Dispatcher, Event};
pub use statement::Statement;

use creole_heap::{HashSet, Str};
use creole_vm::{Cx, Result};
use libsqlite3_sys as c;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};
use std::rc::Rc;

pub use c::{SQLITE_ERROR, SQLITE_OPEN_CREATE, SQLITE_OPEN_READWRITE, SQLITE_OPEN_URI};

// The crate's bindings leave this one out.
unsafe extern "C" {
    fn sqlite3_close_v2(database: *mut c::sqlite3) -> i32;
}

pub struct Failure {
    /// The extended code.
    pub code: i32,
    pub message: Str,
}

pub type Outcome<T> = std::result::Result<T, Failure>;

fn misuse(message: &str) -> Failure {
    Failure { code: c::SQLITE_MISUSE, message: message.into() }
}

/// # Safety
/// The pointer is null, or to a text that ends in a zero.
unsafe fn text_at(text: *const c_char) -> Option<Str> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| Str::new(unsafe { CStr::from_ptr(text) }.to_bytes()))
}

pub fn version() -> (Str, i32) {
    // SAFETY: both are constants.
    unsafe { (text_at(c::sqlite3_libversion()).unwrap_or_default(), c::sqlite3_libversion_number()) }
}

pub fn is_complete(sql: &CStr) -> bool {
    // SAFETY: the text ends in a zero.
    unsafe { c::sqlite3_complete(sql.as_ptr()) != 0 }
}

#[derive(Default)]
pub struct Database {
    /// Null once it has been released, and its statements with it.
    handle: Cell<*mut c::sqlite3>,
    statements: RefCell<HashSet<*mut c::sqlite3_stmt>>,
    /// How many calls of SQLite that may run guest code are under way.
    calls: Cell<usize>,
    is_closed: Cell<bool>,
    /// SQLite forbids an authorizer to use its database.
    is_authorizing: Cell<bool>,
}

pub struct State {
    pub is_in_transaction: bool,
    /// The rows that the last statement changed.
    pub changes: i64,
    pub total_changes: i64,
    pub last_row: i64,
}

/// Where a blob is: the names of its database, table and column, and its row.
pub struct Place<'a>(pub [&'a CStr; 3], pub i64);

impl Database {
    pub fn open(path: &CStr, flags: i32) -> Outcome<Rc<Self>> {
        let database = Rc::new(Self::default());
        // SAFETY: the path ends in a zero, and the function writes one pointer.
        let code = unsafe { c::sqlite3_open_v2(path.as_ptr(), database.handle.as_ptr(), flags, null()) };
        database.check(code).map(|()| database)
    }

    /// Ends its statements too, and so any transaction.
    pub fn close(&self) {
        self.is_closed.set(true);
        if self.calls.get() == 0 {
            // SAFETY: the handles are live or null, none is running, and `is_closed` keeps them from being used again.
            unsafe {
                self.statements.take().into_iter().for_each(|statement| _ = c::sqlite3_finalize(statement));
                sqlite3_close_v2(self.handle.replace(null_mut()));
            }
        }
    }

    /// The handle, which stays open until guest code runs.
    fn handle(&self) -> Outcome<*mut c::sqlite3> {
        match (self.is_closed.get(), self.is_authorizing.get()) {
            (true, _) => Err(misuse("the database is closed")),
            (_, true) => Err(misuse("the database cannot be used from within its authorizer")),
            _ => Ok(self.handle.get()),
        }
    }

    /// The outcome of the last call, which may be success.
    pub fn last_failure(&self) -> Failure {
        let handle = match self.handle() {
            Ok(handle) if !handle.is_null() => handle,
            other => return other.err().unwrap_or_else(|| misuse("bad parameter or other API misuse")),
        };
        // SAFETY: the handle is open, and the message is copied at once.
        let (code, message) = unsafe { (c::sqlite3_extended_errcode(handle), text_at(c::sqlite3_errmsg(handle))) };
        Failure { code, message: message.unwrap_or_default() }
    }

    fn check(&self, code: i32) -> Outcome<()> {
        if code == c::SQLITE_OK { Ok(()) } else { Err(self.last_failure()) }
    }

    pub fn state(&self) -> Outcome<State> {
        // SAFETY: the handle is open.
        self.handle().map(|handle| unsafe {
            State {
                is_in_transaction: c::sqlite3_get_autocommit(handle) == 0,
                changes: c::sqlite3_changes64(handle),
                total_changes: c::sqlite3_total_changes64(handle),
                last_row: c::sqlite3_last_insert_rowid(handle),
            }
        })
    }

    /// Gives the earlier limit. A negative one changes nothing.
    pub fn limit(&self, category: i32, limit: i32) -> Outcome<i32> {
        // SAFETY: the handle is open.
        self.handle().map(|handle| unsafe { c::sqlite3_limit(handle, category, limit) })
    }

    pub fn interrupt(&self) -> Outcome<()> {
        // SAFETY: the handle is open.
        self.handle().map(|handle| unsafe { c::sqlite3_interrupt(handle) })
    }

    pub fn wait_when_busy(&self, milliseconds: i32) -> Outcome<()> {
        // SAFETY: the handle is open.
        self.handle().map(|handle| _ = unsafe { c::sqlite3_busy_timeout(handle, milliseconds) })
    }

    /// Refuses the statements that could corrupt the file.
    pub fn be_defensive(&self) -> Outcome<()> {
        let handle = self.handle()?;
        // SAFETY: the handle is open, and this setting takes an integer and a pointer that may be null.
        self.check(unsafe { c::sqlite3_db_config(handle, c::SQLITE_DBCONFIG_DEFENSIVE, 1, null_mut::<i32>()) })
    }

    /// Runs any number of statements, and drops their rows.
    pub fn execute(&self, cx: &mut Cx, dispatcher: Dispatcher<'_>, sql: &CStr) -> Result<Outcome<()>> {
        // SAFETY: the handle is open, and the text ends in a zero.
        let run = |handle| unsafe { c::sqlite3_exec(handle, sql.as_ptr(), None, null_mut(), null_mut()) };
        Ok(self.serving(cx, dispatcher, run)?.and_then(|code| self.check(code)))
    }

    pub fn copy_to(&self, name: &CStr, target: &Self, target_name: &CStr) -> Outcome<()> {
        let (from, to) = (self.handle()?, target.handle()?);
        // SAFETY: both handles are open, the names end in zeros, and the copy is used only if it was made.
        target.check(unsafe {
            let copy = c::sqlite3_backup_init(to, target_name.as_ptr(), from, name.as_ptr());
            if copy.is_null() {
                c::SQLITE_ERROR
            } else {
                (c::sqlite3_backup_step(copy, -1), c::sqlite3_backup_finish(copy)).1
            }
        })
    }

    /// Opens a blob for one piece of work, and gives its size.
    fn with_blob(&self, at: &Place<'_>, writes: bool, work: impl FnOnce(*mut c::sqlite3_blob) -> i32) -> Outcome<i32> {
        let (handle, [database, table, column], mut blob) = (self.handle()?, at.0.map(CStr::as_ptr), null_mut());
        // SAFETY: the handle is open, the names end in zeros, and the blob is used only between its opening and closing.
        unsafe {
            self.check(c::sqlite3_blob_open(handle, database, table, column, at.1, writes.into(), &raw mut blob))?;
            let (outcome, size) = (self.check(work(blob)), c::sqlite3_blob_bytes(blob));
            outcome.and(self.check(c::sqlite3_blob_close(blob))).map(|()| size)
        }
    }

    /// Fills a buffer from an offset on, and gives the blob's size.
    pub fn read_blob(&self, at: &Place<'_>, offset: i32, into: &mut [u8]) -> Outcome<i32> {
        let length = i32::try_from(into.len()).unwrap_or(i32::MAX);
        // SAFETY: the blob is open, and the buffer is at least that long.
        self.with_blob(at, false, |blob| unsafe {
            c::sqlite3_blob_read(blob, into.as_mut_ptr().cast(), length, offset)
        })
    }

    pub fn write_blob(&self, at: &Place<'_>, offset: i32, bytes: &[u8]) -> Outcome<i32> {
        let length = i32::try_from(bytes.len()).unwrap_or(i32::MAX);
        // SAFETY: the blob is open, and the buffer is at least that long.
        self.with_blob(at, true, |blob| unsafe { c::sqlite3_blob_write(blob, bytes.as_ptr().cast(), length, offset) })
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}
