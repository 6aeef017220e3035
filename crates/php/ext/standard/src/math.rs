//! Arithmetic.

use crate::support::Number;
use creole_heap::Value;
use creole_vm::builtins;

#[builtins]
impl Functions {
    #[intrinsic(SquareRoot)]
    fn sqrt(num: f64) -> f64 {
        num.sqrt()
    }

    #[intrinsic(Absolute)]
    fn abs(num: Number) -> Value {
        match num {
            Number::Int(num) => num.checked_abs().map_or(Value::float(-(num as f64)), Value::int),
            Number::Float(num) => num.abs().into(),
        }
    }

    fn floor(num: Number) -> f64 {
        num.float().floor()
    }
}
