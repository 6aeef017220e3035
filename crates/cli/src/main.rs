//! The `creole` command.

use creole::{Language, Program, Settings, Worker};
use std::io::IsTerminal;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Only the pages that a program reaches are ever touched.
const STACK_SIZE: usize = 256 << 20;

fn run() -> i32 {
    let mut words = std::env::args().skip(1);
    let Some(path) = words.next() else { return 2 };
    let Ok(source) = std::fs::read(&path) else { return 2 };
    let language = if path.ends_with(".py") { Language::Python } else { Language::Php };
    let settings = Settings { stack_size: STACK_SIZE, flush_lines: std::io::stdout().is_terminal() };
    let mut worker = Worker::new(&settings, Box::new(std::io::stdout())).expect("the thread is new");
    std::process::exit(worker.run(&Program { language, path, source, arguments: words.collect() }))
}

fn main() {
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(run);
    std::process::exit(thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(101))
}
