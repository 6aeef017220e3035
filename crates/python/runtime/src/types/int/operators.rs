//! Tables of special methods that all lead to one function.

/// The function takes the operator and both operands, and gives `None` for operands that it does not know.
macro_rules! binary_methods {
    ($table:ident, $function:path; $($op:ident $forward:ident $reflected:ident),* $(,)?) => {
        #[creole_vm::builtins]
        impl $table {$(
            fn $forward(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
                $function(cx, BinaryOp::$op, this, other).map(|it| $crate::protocol::or_not_implemented(cx, it))
            }

            fn $reflected(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
                $function(cx, BinaryOp::$op, other, this).map(|it| $crate::protocol::or_not_implemented(cx, it))
            }
        )*}
    };
}

/// The function gives `None` for operands that it does not know, and `Some(None)` for unordered ones.
macro_rules! comparison_methods {
    ($table:ident, $order:path) => {
        $crate::types::int::operators::comparison_methods!($table, $order;
            Less __lt__, LessOrEqual __le__, Greater __gt__, GreaterOrEqual __ge__, Equal __eq__, NotEqual __ne__);
    };
    ($table:ident, $order:path; $($comparison:ident $method:ident),*) => {
        #[creole_vm::builtins]
        impl $table {$(
            fn $method(cx: &mut Cx, this: &Value, other: &Value) -> Value {
                let holds = $order(cx, this, other).map(|order| creole_bytecode::Comparison::$comparison.holds(order));
                $crate::protocol::or_not_implemented(cx, holds)
            }
        )*}
    };
}

pub(crate) use {binary_methods, comparison_methods};
