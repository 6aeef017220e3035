//! `time`: the clocks, and sleeping.

use creole_heap::Value;
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::float;
use creole_python_runtime::{ModuleDef, bail};
use creole_vm::{Cx, Result, builtins};
use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("time") };

fn nanoseconds(clock: ClockId) -> i64 {
    let now = clock_gettime(clock);
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

fn seconds(clock: ClockId) -> f64 {
    nanoseconds(clock) as f64 / 1e9
}

#[builtins]
impl Functions {
    fn time() -> f64 {
        seconds(ClockId::Realtime)
    }

    fn time_ns() -> i64 {
        nanoseconds(ClockId::Realtime)
    }

    #[name("monotonic")]
    #[name("perf_counter")]
    fn monotonic() -> f64 {
        seconds(ClockId::Monotonic)
    }

    #[name("monotonic_ns")]
    #[name("perf_counter_ns")]
    fn monotonic_ns() -> i64 {
        nanoseconds(ClockId::Monotonic)
    }

    fn process_time() -> f64 {
        seconds(ClockId::ProcessCPUTime)
    }

    fn process_time_ns() -> i64 {
        nanoseconds(ClockId::ProcessCPUTime)
    }

    fn sleep(cx: &mut Cx, length: &Value) -> Result<()> {
        const LONGEST: f64 = i64::MAX as f64 / 1e9;
        match float::try_real(cx, length)? {
            None => {
                bail!(cx, TYPE_ERROR, "'{}' object cannot be interpreted as an integer or float", type_name(cx, length))
            }
            Some(seconds @ 0.0..LONGEST) => std::thread::sleep(Duration::from_secs_f64(seconds)),
            Some(..0.0) => bail!(cx, VALUE_ERROR, "sleep length must be non-negative"),
            Some(LONGEST..) => bail!(cx, OVERFLOW_ERROR, "timestamp out of range for C PyTime_t"),
            Some(_) => bail!(cx, VALUE_ERROR, "Invalid value NaN (not a number)"),
        }
        Ok(())
    }
}
