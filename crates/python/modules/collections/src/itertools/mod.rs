//! `itertools`.

/// Declares the type of one tool.
macro_rules! tool {
    ($constant:ident, $payload:ty, $name:literal, $methods:ident $(, $field:ident: $value:expr)*) => {
        pub static $constant: creole_python_runtime::TypeDef = creole_python_runtime::iterator_type!(
            $payload, $name, module: "itertools", methods: &[$methods::BUILTINS] $(, $field: $value)*
        );
    };
}

mod combinatorics;
mod endless;
mod grouping;
mod joining;
mod selecting;

use creole_heap::Value;
use creole_python_runtime::{ModuleDef, protocol};
use creole_vm::{Cx, Result};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[grouping::Functions::BUILTINS],
    types: &[
        &combinatorics::COMBINATIONS,
        &combinatorics::MULTISETS,
        &combinatorics::PERMUTATIONS,
        &combinatorics::PRODUCT,
        &endless::COUNT,
        &endless::CYCLE,
        &endless::REPEAT,
        &grouping::BATCHED,
        &grouping::GROUP_BY,
        &grouping::PAIRWISE,
        &joining::ACCUMULATE,
        &joining::CHAIN,
        &joining::STAR_MAP,
        &joining::ZIP_LONGEST,
        &selecting::COMPRESS,
        &selecting::DROP_WHILE,
        &selecting::FILTER_FALSE,
        &selecting::SLICE,
        &selecting::TAKE_WHILE,
    ],
    ..ModuleDef::new("itertools")
};

fn apply(cx: &mut Cx, function: &Value, item: &Value) -> Result<Value> {
    protocol::call(cx, function, std::slice::from_ref(item))
}
