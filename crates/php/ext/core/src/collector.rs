//! The cycle collector.

use creole_heap::{Array, Str};
use creole_php_runtime::local;
use creole_php_support::{ini, record};
use creole_vm::{Cx, Result, builtins};

/// The collections that the program has asked for.
#[derive(Clone, Copy, Default)]
struct Totals {
    runs: usize,
    collected: usize,
    seconds: f64,
    is_running: bool,
}

#[builtins]
impl Functions {
    fn gc_collect_cycles(cx: &mut Cx) -> Result<usize> {
        if std::mem::replace(&mut local::<Totals>(cx).is_running, true) {
            return Ok(0);
        }
        let (start, freed) = (std::time::Instant::now(), cx.collect_cycles());
        let totals = local::<Totals>(cx);
        (totals.runs, totals.is_running) = (totals.runs + 1, false);
        totals.seconds += start.elapsed().as_secs_f64();
        freed.inspect(|freed| totals.collected += freed)
    }

    fn gc_enabled(cx: &Cx) -> bool {
        cx.collects_cycles
    }

    fn gc_enable(cx: &mut Cx) {
        ini::set(cx, "zend.enable_gc", Str::from_int(1));
    }

    fn gc_disable(cx: &mut Cx) {
        ini::set(cx, "zend.enable_gc", Str::from_int(0));
    }

    /// The allocator keeps no caches that could be given back.
    fn gc_mem_caches(cx: &mut Cx) -> usize {
        creole_php_runtime::program::release_idle_memory(cx)
    }

    /// The collector has no buffer of roots, so its figures are zero.
    fn gc_status(cx: &mut Cx) -> Array {
        let Totals { runs, collected, seconds, is_running } = *local(cx);
        record! {
            "running" => is_running, "protected" => false, "full" => false, "runs" => runs, "collected" => collected,
            "threshold" => 0, "buffer_size" => 0, "roots" => 0,
            "application_time" => 0.0, "collector_time" => seconds, "destructor_time" => 0.0, "free_time" => 0.0,
        }
    }
}
