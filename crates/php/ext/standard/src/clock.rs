//! Clocks and sleeping.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::local;
use creole_php_support::{fail, list, record, size, value_error};
use creole_vm::{Cx, Result, builtins};
use rustix::time::{ClockId, clock_gettime};
use std::time::{Duration, SystemTime};

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Gives the time that is left if a signal ends the sleep.
fn pause(cx: &mut Cx, duration: Duration) -> Result<Option<Duration>> {
    // Whoever reads the output should not have to wait too.
    drop(cx.output.flush());

    let (start, limit) = (std::time::Instant::now(), duration.try_into().ok());
    let outcome = rustix::event::poll(&mut [], limit.as_ref());
    cx.poll().map(|()| outcome.is_err().then(|| duration.saturating_sub(start.elapsed())))
}

/// The microsecond of the last unique id.
#[derive(Default)]
struct LastId(u128);

#[builtins]
impl Functions {
    fn time() -> i64 {
        now().as_secs() as i64
    }

    fn microtime(#[default(false)] as_float: bool) -> Value {
        let now = now();
        if as_float {
            (now.as_micros() as f64 / 1e6).into()
        } else {
            format!("0.{:06}00 {}", now.subsec_micros(), now.as_secs()).into()
        }
    }

    fn gettimeofday(cx: &mut Cx, #[default(false)] as_float: bool) -> Result<Value> {
        if as_float {
            return Ok(Self::microtime(true));
        }
        let mut zone = |letter: &str| {
            creole_php_support::call_named(cx, "idate", &[letter.into()]).map(|it| it.as_int().unwrap_or(0))
        };
        let (now, offset, is_summer) = (now(), zone("Z")?, zone("I")?);
        Ok(record! {"sec" => now.as_secs() as i64, "usec" => now.subsec_micros(), "minuteswest" => -offset / 60, "dsttime" => is_summer}.into())
    }

    fn hrtime(#[default(false)] as_number: bool) -> Value {
        let now = clock_gettime(ClockId::Monotonic);
        if as_number {
            (now.tv_sec * 1_000_000_000 + now.tv_nsec).into()
        } else {
            list![now.tv_sec, now.tv_nsec].into()
        }
    }

    fn getrusage(cx: &mut Cx, #[default(0)] mode: i64) -> Result<Array> {
        use nix::sys::resource::{UsageWho, getrusage};
        let who = if mode == 1 { UsageWho::RUSAGE_CHILDREN } else { UsageWho::RUSAGE_SELF };
        let used = getrusage(who).map_err(|_| value_error(cx, 0, "must be a valid mode"))?;
        Ok(record! {
            "ru_oublock" => used.block_writes(), "ru_inblock" => used.block_reads(), "ru_msgsnd" => used.ipc_sends(),
            "ru_msgrcv" => used.ipc_receives(), "ru_maxrss" => used.max_rss(), "ru_ixrss" => used.shared_integral(),
            "ru_idrss" => used.unshared_data_integral(), "ru_minflt" => used.minor_page_faults(),
            "ru_majflt" => used.major_page_faults(), "ru_nsignals" => used.signals(),
            "ru_nvcsw" => used.voluntary_context_switches(), "ru_nivcsw" => used.involuntary_context_switches(),
            "ru_nswap" => used.full_swaps(), "ru_utime.tv_usec" => used.user_time().tv_usec(),
            "ru_utime.tv_sec" => used.user_time().tv_sec(), "ru_stime.tv_usec" => used.system_time().tv_usec(),
            "ru_stime.tv_sec" => used.system_time().tv_sec(),
        })
    }

    fn sleep(cx: &mut Cx, seconds: i64) -> Result<i64> {
        let left = size(cx, 0, seconds).and_then(|seconds| pause(cx, Duration::from_secs(seconds as u64)))?;
        Ok(left.map_or(0, |left| left.as_secs() as i64))
    }

    fn usleep(cx: &mut Cx, microseconds: i64) -> Result<()> {
        size(cx, 0, microseconds)
            .and_then(|microseconds| pause(cx, Duration::from_micros(microseconds as u64)))
            .map(drop)
    }

    fn time_nanosleep(cx: &mut Cx, seconds: i64, nanoseconds: i64) -> Result<Value> {
        let (seconds, nanoseconds) = (size(cx, 0, seconds)?, size(cx, 1, nanoseconds)?);
        if nanoseconds > 999_999_999 {
            creole_php_runtime::throw!(
                cx,
                "ValueError",
                "Nanoseconds was not in the range 0 to 999 999 999 or seconds was negative"
            );
        }
        let left = pause(cx, Duration::new(seconds as u64, nanoseconds as u32))?;
        Ok(left.map_or(true.into(), |left| {
            record! { "seconds" => left.as_secs() as i64, "nanoseconds" => left.subsec_nanos() }.into()
        }))
    }

    fn time_sleep_until(cx: &mut Cx, timestamp: f64) -> Result<Value> {
        let Ok(mut duration) = Duration::try_from_secs_f64(timestamp - now().as_secs_f64()) else {
            return fail(cx, "Argument #1 ($timestamp) must be greater than or equal to the current time");
        };
        while let Some(left) = pause(cx, duration)? {
            duration = left;
        }
        Ok(true.into())
    }

    fn uniqid(cx: &mut Cx, #[default(Str::empty())] mut prefix: Str, #[default(false)] more_entropy: bool) -> Str {
        use std::hash::{BuildHasher, RandomState};
        let LastId(last) = local(cx);
        *last = now().as_micros().max(*last + 1);
        prefix.push(format!("{:08x}{:05x}", *last / 1_000_000, *last % 1_000_000));
        if more_entropy {
            let noise = RandomState::new().hash_one(*last);
            prefix.push(format!("{}.{:08}", noise % 10, noise / 10 % 100_000_000));
        }
        prefix
    }
}
