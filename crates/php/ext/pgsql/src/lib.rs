//! PHP's `pdo_pgsql` extension.

mod connection;
mod link;
mod login;
mod rows;

use creole_heap::PayloadKind;
use creole_php_database::with_payload;
use creole_php_runtime::{Library, NativeClass};

pub static PDO: Library = Library {
    name: "pdo_pgsql",
    classes: &[
        include_str!("classes/link.php"),
        include_str!("classes/pdo_driver.php"),
        include_str!("classes/pdo.php"),
    ],
    native_classes: &[NativeClass {
        static_methods: rows::Statics::BUILTINS,
        ..with_payload("__Pgsql", PayloadKind::defaulted::<link::Link>(), link::Methods::BUILTINS)
    }],
    ..Library::EMPTY
};
