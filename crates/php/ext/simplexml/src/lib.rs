//! PHP's `SimpleXML` extension.

mod access;
mod casts;
mod loading;
mod methods;
mod view;

use creole_heap::PayloadKind;
use creole_php_libxml::joined;
use creole_php_runtime::{Library, NativeClass};

pub static LIBRARY: Library = Library {
    name: "SimpleXML",
    functions: &[loading::Functions::BUILTINS],
    classes: &[include_str!("classes.php")],
    native_classes: &[NativeClass {
        name: "SimpleXMLElement",
        payload: PayloadKind::defaulted::<view::Element>(),
        methods: joined![
            access::Methods::BUILTINS,
            casts::Methods::BUILTINS,
            loading::Methods::BUILTINS,
            methods::Methods::BUILTINS,
            methods::Iteration::BUILTINS
        ],
        static_methods: &[],
    }],
    ..Library::EMPTY
};

/// The part of the `dom` extension that needs this one.
pub static DOM_LIBRARY: Library =
    Library { name: "dom", functions: &[loading::DomFunctions::BUILTINS], ..Library::EMPTY };
