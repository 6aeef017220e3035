//! PHP's `PDO` extension. A driver is a pair of classes that extend `__PdoDriver` and `__PdoCursor`.

mod placeholders;

use creole_heap::{Array, Str, Value};
use creole_php_database::charset::Charset;
use creole_php_database::opaque;
use creole_php_runtime::Library;
use creole_php_support::methods;
use creole_vm::builtins;
use placeholders::Dialect;

pub static LIBRARY: Library = Library {
    name: "PDO",
    functions: &[Functions::BUILTINS],
    classes: &[
        include_str!("classes/pdo.php"),
        include_str!("classes/statement.php"),
        include_str!("classes/row.php"),
        include_str!("classes/driver.php"),
        include_str!("classes/cursor.php"),
        include_str!("classes/fetching.php"),
        include_str!("classes/template.php"),
    ],
    native_classes: &[
        opaque("PDO"),
        opaque("PDOStatement"),
        opaque("PDORow"),
        methods("__PdoDriver", &[], OfDriver::BUILTINS),
        methods("__PdoTemplate", &[], OfTemplate::BUILTINS),
    ],
    ..Library::EMPTY
};

#[builtins]
impl Functions {
    fn pdo_drivers() -> Array {
        ["mysql", "pgsql", "sqlite"].into_iter().collect()
    }
}

#[builtins]
impl OfDriver {
    /// What an SQLSTATE means.
    fn meaning(_class: &Value, state: Str) -> Str {
        let mut lines = include_str!("states.txt").lines().filter_map(|line| line.split_once(' '));
        lines.find(|(own, _)| state == *own).map_or("<<Unknown error>>", |(_, meaning)| meaning).into()
    }
}

#[builtins]
impl OfTemplate {
    /// Text and placeholders in turn, with text at both ends.
    fn split(_class: &Value, sql: Str, driver: Str, charset: Str, backslashes: bool) -> Array {
        let dialect = Dialect { is_mysql: driver == "mysql", charset: Charset::named(&charset), backslashes };
        dialect.split(&sql).into_iter().map(Str::from).collect()
    }
}
