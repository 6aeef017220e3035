//! Runs both languages in one environment, with limits, and exchanges values with them.

use creole::{Error, Language, Limits, Settings, Worker};
use std::time::Duration;

pub fn run() -> Result<String, Error> {
    let mut worker = Worker::new(&Settings::default(), Box::new(std::io::stdout())).expect("the thread has no worker");
    let mut limits = Limits::default();
    (limits.memory, limits.time, limits.captures_output) = (Some(64 << 20), Some(Duration::from_secs(60)), true);

    let mut environment = worker.environment(&limits);
    environment.set(Language::Php, "prices", vec![300, 1200, 150])?;
    let total = environment.php("echo count($prices), \" prices\\n\"; return array_sum($prices);")?;
    environment.python("def describe(cents): print(f'{cents / 100:.2f} in all')")?;
    environment.call("describe", &[total])?;
    let failure = environment.php("str_repeat('x', 1 << 30);").unwrap_err();
    Ok(format!("{}{failure}\n", String::from_utf8_lossy(&environment.finish())))
}

fn main() -> Result<(), Error> {
    run().map(|report| print!("{report}"))
}
