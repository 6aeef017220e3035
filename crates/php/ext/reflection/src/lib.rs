//! PHP's Reflection. The classes are PHP, over a hidden class whose methods describe and reach what the runtime has.
//!
//! A description is an array. Classes, functions and handles in it are opaque values that have no object numbers.

mod access;
mod describe;
mod handle;
mod lazy;
mod running;

use creole_php_runtime::Library;
use creole_php_support::methods;

pub static LIBRARY: Library = Library {
    name: "Reflection",
    classes: &[
        include_str!("classes/attribute.php"),
        include_str!("classes/base.php"),
        include_str!("classes/class.php"),
        include_str!("classes/constant.php"),
        include_str!("classes/function.php"),
        include_str!("classes/others.php"),
        include_str!("classes/property.php"),
        include_str!("classes/text.php"),
        include_str!("classes/type.php"),
    ],
    native_classes: &[
        methods("__Describe", &[], describe::Statics::BUILTINS),
        methods("__Access", &[], access::Statics::BUILTINS),
        methods("__Lazy", &[], lazy::Statics::BUILTINS),
        methods("__Running", &[], running::Statics::BUILTINS),
    ],
    ..Library::EMPTY
};
