//! The `creole` command.

mod colour;
mod command;
mod help;
mod jit;
mod php;
mod python;
mod serve;
mod tools;

use command::{Command, Refusal};
use creole::{Program, Settings, Worker};
use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;

#[global_allocator]
static ALLOCATOR: creole_allocator::Allocator = creole_allocator::Allocator;

/// Only the pages that a program reaches are ever touched.
const STACK_SIZE: usize = 256 << 20;

fn settings() -> Result<Settings, Refusal> {
    let mut settings = Settings::new(STACK_SIZE);
    settings.flush_lines = std::io::stdout().is_terminal();
    let chosen = std::env::var_os("CREOLE_CACHE_DIR").filter(|folder| !folder.is_empty());
    settings.cache_folder = chosen.map(Into::into).or_else(creole_io::cache_folder);
    jit::configure(&mut settings).map(|()| settings)
}

fn served(outcome: std::io::Result<()>) -> Result<i32, Refusal> {
    outcome.map(|()| 0).map_err(|error| Refusal(format!("creole: {error}"), 1))
}

/// The process ends with its program, so nothing needs freeing.
fn worker(output: Box<dyn Write>) -> Result<ManuallyDrop<Worker>, Refusal> {
    creole_allocator::purge_soon();
    let worker = Worker::new(&settings()?, output).map(ManuallyDrop::new);
    worker.ok_or_else(|| Refusal("creole: cannot reserve memory for the stack".into(), 2))
}

fn check(programs: &[Program]) -> i32 {
    let reports = programs.iter().map(|program| match creole::check_php(program) {
        Ok(()) => (format!("No syntax errors detected in {}", program.path), 0),
        Err(error) => (format!("\n{error}\nErrors parsing {}", program.path), 255),
    });
    reports.map(|(text, status)| writeln!(std::io::stdout(), "{text}").map_or(1, |()| status)).max().unwrap_or(0)
}

fn perform() -> Result<i32, Refusal> {
    let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    if let Some(seed) = std::env::var("PYTHONHASHSEED").ok().and_then(|seed| seed.parse().ok()) {
        creole::seed_hashes(seed);
    }
    let text = match command::parse(&words)? {
        Command::Run(mut program) => {
            program.python.handles_interrupts = true;
            return Ok(worker(Box::new(std::io::stdout()))?.run(&program));
        }
        Command::Prompt(program, language) => return tools::prompt_after(program, language),
        Command::Help(mut command) => return Ok(command.print_help().is_err().into()),
        Command::Disassemble(program) => {
            creole::disassemble(&program).map_err(|error| Refusal(error.to_string(), 1))?
        }
        Command::Check(programs) => return Ok(check(&programs)),
        Command::Tool(tool) => return tool.perform(),
        Command::Print(text) => text,
        Command::Serve(config) => return settings().and_then(|_| served(creole_server::serve(*config))),
        Command::Work => {
            creole_allocator::keep_warm();
            return served(creole_server::work(settings()?));
        }
    };
    print(text.as_bytes())
}

/// A closed pipe ends quietly.
fn print(text: &[u8]) -> Result<i32, Refusal> {
    match std::io::stdout().write_all(text) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Refusal(format!("creole: {error}"), 1)),
        outcome => Ok(outcome.is_err().into()),
    }
}

fn end(outcome: Result<i32, Refusal>) -> ! {
    std::process::exit(outcome.unwrap_or_else(|Refusal(message, status)| {
        drop(writeln!(std::io::stderr(), "{message}"));
        status
    }))
}

fn main() {
    // The program's own thread ends the process, since a child that it forks has no other.
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn::<_, ()>(|| end(perform()));
    drop(thread.map(std::thread::JoinHandle::join));
    end(Err(Refusal("creole: internal error".into(), 101)))
}
