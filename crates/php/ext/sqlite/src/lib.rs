//! PHP's `sqlite3` and `pdo_sqlite` extensions, both over `__Sqlite` and `__SqliteStatement`.

mod connection;
mod statement;

use creole_heap::{PayloadKind, Str};
use creole_php_database::{SqlError, opaque, with_payload};
use creole_php_runtime::{Library, NativeClass};
use creole_sqlite::Outcome;
use creole_vm::{Cx, Result};
use std::ffi::CString;

pub static SQLITE3: Library = Library {
    name: "sqlite3",
    constant,
    classes: &[include_str!("classes/connection.php"), include_str!("classes/sqlite3.php")],
    native_classes: &[
        NativeClass {
            static_methods: connection::Statics::BUILTINS,
            ..with_payload(
                "__Sqlite",
                PayloadKind::defaulted::<connection::Connection>(),
                connection::Methods::BUILTINS,
            )
        },
        with_payload("__SqliteStatement", PayloadKind::of::<statement::Statement>(), statement::Methods::BUILTINS),
        opaque("SQLite3"),
        opaque("SQLite3Stmt"),
        opaque("SQLite3Result"),
    ],
    ..Library::EMPTY
};

pub static PDO: Library = Library {
    name: "pdo_sqlite",
    classes: &[include_str!("classes/pdo_driver.php"), include_str!("classes/pdo.php")],
    ..Library::EMPTY
};

creole_php_support::constants! {
    SQLITE3_ASSOC = 1, SQLITE3_NUM = 2, SQLITE3_BOTH = 3, SQLITE3_INTEGER = 1, SQLITE3_FLOAT = 2, SQLITE3_TEXT = 3,
    SQLITE3_BLOB = 4, SQLITE3_NULL = 5, SQLITE3_OPEN_READONLY = 1, SQLITE3_OPEN_READWRITE = 2, SQLITE3_OPEN_CREATE = 4,
    SQLITE3_DETERMINISTIC = 2048,
}

/// The error has SQLite's extended code.
fn checked<T>(cx: &mut Cx, outcome: Outcome<T>) -> Result<T> {
    outcome.map_err(|failure| SqlError::new("HY000", failure.code.into(), failure.message).throw(cx))
}

/// SQLite reads a text up to its first zero.
fn terminated(text: &Str) -> CString {
    CString::new(text.split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default()
}

fn narrow(number: i64) -> i32 {
    number.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}
