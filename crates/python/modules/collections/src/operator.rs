//! `_operator`: the parts of `operator` that loops call most. The library has the rest.

use creole_bytecode::{BinaryOp, Comparison};
use creole_heap::Value;
use creole_python_runtime::{ModuleDef, bail, buffer, protocol, unbox};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS, Operators::BUILTINS],
    types: &[&crate::getters::ITEM_GETTER, &crate::getters::ATTRIBUTE_GETTER, &crate::getters::METHOD_CALLER],
    ..ModuleDef::new("_operator")
};

macro_rules! operators {
    ($($binary:literal $function:ident $op:ident),*; $($comparison:ident $kind:ident),*) => {
        #[builtins]
        impl Operators {
            $(#[name($binary)]
            fn $function(cx: &mut Cx, left: &Value, right: &Value) -> Result<Value> {
                protocol::binary(cx, BinaryOp::$op, false, left, right)
            })*

            $(fn $comparison(cx: &mut Cx, left: &Value, right: &Value) -> Result<Value> {
                protocol::compare(cx, Comparison::$kind, left, right)
            })*
        }
    };
}

operators!(
    "add" sum Add, "sub" difference Sub, "mul" product Mul, "truediv" quotient Div, "floordiv" floor FloorDiv,
    "mod" remainder Mod, "and_" both And, "or_" either Or, "xor" one Xor, "pow" power Pow, "lshift" raised Shl, "rshift" lowered Shr, "matmul" matrices MatMul;
    lt Less, le LessOrEqual, gt Greater, ge GreaterOrEqual, eq Equal, ne NotEqual
);

#[builtins]
impl Functions {
    fn index(cx: &mut Cx, value: &Value) -> Result<Value> {
        protocol::integer(cx, value)
    }

    fn contains(cx: &mut Cx, a: &Value, b: &Value) -> Result<bool> {
        protocol::contains(cx, a, b)
    }

    fn truth(a: bool) -> bool {
        a
    }

    /// Takes the same time wherever the two differ.
    fn _compare_digest_(cx: &mut Cx, a: &Value, b: &Value) -> Result<bool> {
        let (a, b) = match unbox(a).as_str().zip(unbox(b).as_str()) {
            Some((a, b)) if a.is_ascii() && b.is_ascii() => (a.clone(), b.clone()),
            Some(_) => bail!(cx, TYPE_ERROR, "comparing strings with non-ASCII characters is not supported"),
            None => (buffer::read(cx, a)?.to_str(), buffer::read(cx, b)?.to_str()),
        };
        Ok(a.iter().zip(b.iter()).fold(0, |differences, (a, b)| std::hint::black_box(differences | (a ^ b))) == 0
            && a.len() == b.len())
    }

    fn getitem(cx: &mut Cx, container: &Value, key: &Value) -> Result<Value> {
        protocol::item(cx, container, key)
    }
}
