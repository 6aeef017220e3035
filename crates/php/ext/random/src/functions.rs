//! The functions, which use the environment's generator or the system's.

use crate::engines::{Twister, secure_bytes};
use crate::source::Source;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Level, errors, local, throw, warn};
use creole_php_support::{deprecated_function, referenced_array, store_array, value_error};
use creole_vm::{Cx, Reference, Result, builtins};

const MOST: i64 = i32::MAX as i64;

pub fn seeded(cx: &mut Cx, seed: Option<i64>, mode: i64) -> Result<Twister> {
    if mode == 1 {
        warn(cx, Level::Deprecated, "The MT_RAND_PHP variant of Mt19937 is deprecated")?;
    }
    Ok(Twister::new(seed.map_or_else(|| Source::Secure.bits(cx, 4), |seed| Ok(seed as u64))? as u32, mode == 1))
}

/// Scales one draw, unevenly, as the legacy generator does.
pub fn scaled(bits: u64, least: i64, most: i64) -> i64 {
    least
        .wrapping_add_unsigned(((most as f64 - least as f64 + 1.0) * ((bits >> 1) as f64 / (MOST as f64 + 1.0))) as u64)
}

#[builtins]
impl Functions {
    #[name("mt_srand")]
    #[name("srand")]
    fn mt_srand(cx: &mut Cx, seed: Option<i64>, #[default(0)] mode: i64) -> Result<()> {
        seeded(cx, seed, mode).map(|twister| *local(cx) = twister)
    }

    fn rand(cx: &mut Cx, min: Option<i64>, max: Option<i64>) -> Result<i64> {
        match (min, max) {
            (None, None) => Ok((local::<Twister>(cx).next() >> 1).into()),
            (Some(min), Some(max)) if local::<Twister>(cx).is_legacy => {
                Ok(scaled(Source::Global.bits(cx, 4)?, min.min(max), min.max(max)))
            }
            (Some(min), Some(max)) => Source::Global.between(cx, min.min(max), min.max(max)),
            _ => throw!(
                cx,
                "ArgumentCountError",
                "{}() expects exactly 2 arguments, 1 given",
                errors::current_function(cx)
            ),
        }
    }

    fn mt_rand(cx: &mut Cx, min: Option<i64>, max: Option<i64>) -> Result<i64> {
        if max.is_some() && max < min {
            Err(value_error(cx, 1, "must be greater than or equal to argument #1 ($min)"))
        } else {
            Self::rand(cx, min, max)
        }
    }

    #[name("mt_getrandmax")]
    #[name("getrandmax")]
    fn mt_getrandmax() -> i64 {
        MOST
    }

    fn lcg_value(cx: &mut Cx) -> Result<f64> {
        deprecated_function(cx, "8.4, use \\Random\\Randomizer::getFloat() instead")?;
        Ok((Source::Secure.bits(cx, 4)? as f64 + 0.5) / 2_f64.powi(32))
    }

    fn random_bytes(cx: &mut Cx, length: i64) -> Result<Str> {
        if length < 1 {
            Err(value_error(cx, 0, "must be greater than 0"))
        } else {
            secure_bytes(cx, length as usize).map(Str::from)
        }
    }

    fn random_int(cx: &mut Cx, min: i64, max: i64) -> Result<i64> {
        if min > max {
            return Err(value_error(cx, 0, "must be less than or equal to argument #2 ($max)"));
        }
        Source::Secure.between(cx, min, max)
    }

    fn shuffle(cx: &mut Cx, array: Reference) -> Result<bool> {
        let shuffled = referenced_array(cx, &array).and_then(|array| Source::Global.shuffled_array(cx, &array))?;
        store_array(cx, &array, shuffled).map(|()| true)
    }

    fn str_shuffle(cx: &mut Cx, string: Str) -> Result<Str> {
        Source::Global.shuffled_bytes(cx, string)
    }

    fn array_rand(cx: &mut Cx, array: Array, #[default(1)] num: i64) -> Result<Value> {
        Source::Global.keys(cx, (&array, 0), num).map(|keys| if num == 1 { keys.get(0).into() } else { keys.into() })
    }
}
