//! The predefined constants.

use creole_heap::Value;
use creole_vm::Cx;
use std::f64::consts;

pub fn constant(_: &mut Cx, name: &str) -> Option<Value> {
    integer(name).map(Value::int).or_else(|| float(name).map(Value::float)).or_else(|| text(name).map(Value::from))
}

fn integer(name: &str) -> Option<i64> {
    Some(match name {
        "PHP_INT_MAX" => i64::MAX,
        "PHP_INT_MIN" => i64::MIN,
        "PHP_INT_SIZE" => 8,
        "PHP_FLOAT_DIG" => 15,
        "PHP_MAJOR_VERSION" => 8,
        "PHP_MINOR_VERSION" => 5,
        "PHP_RELEASE_VERSION" => 0,
        "PHP_VERSION_ID" => 80500,
        "E_ERROR" => 1,
        "E_WARNING" => 2,
        "E_PARSE" => 4,
        "E_NOTICE" => 8,
        "E_CORE_ERROR" => 16,
        "E_CORE_WARNING" => 32,
        "E_COMPILE_ERROR" => 64,
        "E_COMPILE_WARNING" => 128,
        "E_USER_ERROR" => 256,
        "E_USER_WARNING" => 512,
        "E_USER_NOTICE" => 1024,
        "E_RECOVERABLE_ERROR" => 4096,
        "E_DEPRECATED" => 8192,
        "E_USER_DEPRECATED" => 16384,
        "E_ALL" => 30719,
        "COUNT_NORMAL" => 0,
        "COUNT_RECURSIVE" => 1,
        _ => return None,
    })
}

fn float(name: &str) -> Option<f64> {
    Some(match name {
        "INF" => f64::INFINITY,
        "NAN" => f64::NAN,
        "PHP_FLOAT_EPSILON" => f64::EPSILON,
        "PHP_FLOAT_MAX" => f64::MAX,
        "PHP_FLOAT_MIN" => f64::MIN_POSITIVE,
        "M_PI" => consts::PI,
        "M_PI_2" => consts::FRAC_PI_2,
        "M_PI_4" => consts::FRAC_PI_4,
        "M_1_PI" => consts::FRAC_1_PI,
        "M_2_PI" => consts::FRAC_2_PI,
        "M_2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "M_E" => consts::E,
        "M_LN2" => consts::LN_2,
        "M_LN10" => consts::LN_10,
        "M_LOG2E" => consts::LOG2_E,
        "M_LOG10E" => consts::LOG10_E,
        "M_SQRT2" => consts::SQRT_2,
        "M_SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    })
}

fn text(name: &str) -> Option<&'static str> {
    Some(match name {
        "PHP_EOL" => "\n",
        "PHP_VERSION" => "8.5.0",
        "PHP_OS" | "PHP_OS_FAMILY" => "Linux",
        "DIRECTORY_SEPARATOR" => "/",
        "PATH_SEPARATOR" => ":",
        _ => return None,
    })
}
