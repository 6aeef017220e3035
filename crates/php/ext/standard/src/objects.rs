//! Questions about objects and classes.

use creole_heap::Object;
use creole_php_runtime::class;
use creole_vm::{Type, builtins};

#[builtins]
impl Functions {
    fn get_class(object: Object) -> String {
        class::name(Type::of_object(&object))
    }
}
