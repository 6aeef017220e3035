//! `max_execution_time`, which counts the processor's time and not the clock's.

use crate::{errors, local};
use creole_vm::{Cx, Result};
use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

/// The seconds that shutdown functions get once the limit has been passed.
const GRACE: i64 = 2;

#[derive(Clone, Copy, Default)]
struct Limit {
    seconds: u64,
    /// The processor's time when the limit was set.
    start: Duration,
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

fn enforce(cx: &mut Cx) -> Result<()> {
    let Limit { seconds, start } = *local(cx);
    let problem = match Duration::from_secs(seconds)
        .checked_sub(processor_time() - start)
        .map(|left| cx.set_alarm(left, enforce))
    {
        Some(Ok(())) => return Ok(()),
        Some(Err(error)) => format!("Cannot keep the time limit: {error}"),
        None => format!("Maximum execution time of {seconds} second{} exceeded", if seconds == 1 { "" } else { "s" }),
    };
    set(cx, GRACE);
    Err(errors::fatal(cx, problem))
}

/// Starts counting anew; a limit that is not positive means none. Says whether the limit can be kept.
pub fn set(cx: &mut Cx, seconds: i64) -> bool {
    cx.cancel_alarm();
    if seconds <= 0 {
        return true;
    }
    *local(cx) = Limit { seconds: seconds as u64, start: processor_time() };
    cx.set_alarm(Duration::from_secs(seconds as u64), enforce).is_ok()
}
