//! What workers exchange: copied values, shared memory, channels, and guests that run on workers of their own.

mod apcu;
mod channel;
pub mod guest;
mod parcel;

use creole_php_runtime::{Library, NativeClass};
use creole_php_support::opaque;

pub use apcu::{LIBRARY as APCU, use_store};

pub static LIBRARY: Library = Library {
    name: "creole",
    classes: &[include_str!("classes.php")],
    native_classes: &[
        NativeClass { methods: channel::Methods::BUILTINS, ..opaque::class::<channel::End>() },
        NativeClass { methods: guest::Methods::BUILTINS, ..opaque::class::<guest::Guest>() },
    ],
    ..Library::EMPTY
};

/// Calls something that waits for at most the time it is given, until it has a result or the seconds are over.
/// Polls in between, so that limits and signals still work.
fn patiently<T>(
    cx: &mut creole_vm::Cx,
    seconds: Option<f64>,
    mut attempt: impl FnMut(std::time::Duration) -> Option<T>,
) -> creole_vm::Result<Option<T>> {
    use std::time::{Duration, Instant};
    const TURN: Duration = Duration::from_millis(10);
    let end = seconds.and_then(|it| Instant::now().checked_add(Duration::try_from_secs_f64(it.max(0.0)).ok()?));
    loop {
        let left = end.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        match attempt(left.min(TURN)) {
            None if left > TURN => cx.poll()?,
            result => return Ok(result),
        }
    }
}
