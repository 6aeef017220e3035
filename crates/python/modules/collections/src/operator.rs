//! `_operator`: the parts of `operator` that loops call most. The library has the rest.

use creole_bytecode::{BinaryOp, Comparison};
use creole_heap::{Native, Str, Trace, Tuple, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, display, protocol};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS, Operators::BUILTINS],
    types: &[&ITEM_GETTER],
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
    "mod" remainder Mod, "and_" both And, "or_" either Or, "xor" one Xor;
    lt Less, le LessOrEqual, gt Greater, ge GreaterOrEqual, eq Equal, ne NotEqual
);

#[builtins]
impl Functions {
    fn index(cx: &mut Cx, value: &Value) -> Result<Value> {
        protocol::integer(cx, value)
    }

    fn getitem(cx: &mut Cx, container: &Value, key: &Value) -> Result<Value> {
        protocol::item(cx, container, key)
    }
}

#[derive(Trace)]
struct ItemGetter(Tuple);

static ITEM_GETTER: TypeDef = TypeDef {
    module: "operator",
    methods: &[ItemGetterMethods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<ItemGetter>("itemgetter")
};

#[builtins]
impl ItemGetterMethods {
    fn __new__(cx: &mut Cx, _class: &Value, keys: &[Value]) -> Result<Native<ItemGetter>> {
        if keys.is_empty() {
            bail!(cx, TYPE_ERROR, "itemgetter expected 1 argument, got 0");
        }
        Ok(ITEM_GETTER.make(cx, ItemGetter(Tuple::new(keys))))
    }

    fn __call__(cx: &mut Cx, this: Native<ItemGetter>, container: &Value) -> Result<Value> {
        match &this.0[..] {
            [key] => protocol::item(cx, container, key),
            keys => {
                keys.iter().map(|key| protocol::item(cx, container, key)).collect::<Result<Tuple>>().map(Value::from)
            }
        }
    }

    fn __repr__(cx: &mut Cx, this: Native<ItemGetter>) -> Result<Str> {
        display::call(cx, "operator.itemgetter", &this.0, &[])
    }
}
