//! PHP's `mysqli` and `pdo_mysql` extensions, both over `__Mysql`.

mod connection;
mod constants;
mod functions;
mod link;
mod login;
mod rows;

use creole_heap::PayloadKind;
use creole_php_database::{opaque, with_payload};
use creole_php_runtime::{Library, NativeClass};

/// Programs look for this name to learn that numbers come as numbers.
pub static DRIVER: Library = Library {
    name: "mysqlnd",
    classes: &[include_str!("classes/link.php")],
    native_classes: &[NativeClass {
        static_methods: rows::Statics::BUILTINS,
        ..with_payload("__Mysql", PayloadKind::defaulted::<link::Link>(), link::Methods::BUILTINS)
    }],
    ..Library::EMPTY
};

pub static MYSQLI: Library = Library {
    name: "mysqli",
    functions: functions::ALL,
    constant: constants::constant,
    deprecated_constants: constants::DEPRECATED,
    classes: &[
        include_str!("classes/mysqli.php"),
        include_str!("classes/reporting.php"),
        include_str!("classes/result.php"),
        include_str!("classes/statement.php"),
    ],
    native_classes: &[
        opaque("mysqli"),
        opaque("mysqli_driver"),
        opaque("mysqli_result"),
        opaque("mysqli_stmt"),
        opaque("mysqli_warning"),
    ],
};

pub static PDO: Library = Library {
    name: "pdo_mysql",
    classes: &[include_str!("classes/pdo_driver.php"), include_str!("classes/pdo.php")],
    ..Library::EMPTY
};
