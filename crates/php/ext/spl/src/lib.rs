//! PHP's SPL. Its classes are written in PHP, so that the JIT can inline them.

mod arrays;
mod functions;
mod helpers;

use creole_php_runtime::Library;
use creole_php_support::methods;

pub static LIBRARY: Library = Library {
    name: "SPL",
    functions: &[functions::Functions::BUILTINS],
    classes: &[
        include_str!("classes/arrays.php"),
        include_str!("classes/caching.php"),
        include_str!("classes/directories.php"),
        include_str!("classes/files.php"),
        include_str!("classes/filters.php"),
        include_str!("classes/fixed_array.php"),
        include_str!("classes/heaps.php"),
        include_str!("classes/interfaces.php"),
        include_str!("classes/iterators.php"),
        include_str!("classes/lists.php"),
        include_str!("classes/recursion.php"),
        include_str!("classes/storage.php"),
    ],
    native_classes: &[
        methods("ArrayObject", arrays::ObjectMethods::BUILTINS, &[]),
        methods("ArrayIterator", arrays::IteratorMethods::BUILTINS, &[]),
        methods("__Library", &[], helpers::Statics::BUILTINS),
    ],
    ..Library::EMPTY
};
