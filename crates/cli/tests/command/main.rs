//! The command as a user meets it.

mod bad_input;
mod cache;
mod checking;
mod choosing;
mod compiled;
mod databases;
mod editing;
mod examples;
mod packages;
mod php_options;
mod serving;
mod terminal;

use std::path::{Path, PathBuf};
use std::process::Command;

const CREOLE: &str = env!("CARGO_BIN_EXE_creole");

#[derive(Debug, PartialEq)]
struct Ended {
    status: Option<i32>,
    output: String,
    errors: String,
}

impl Ended {
    fn new(status: i32, output: &str, errors: &str) -> Self {
        Self { status: Some(status), output: output.into(), errors: errors.into() }
    }
}

/// A folder of the running test's own, which holds one file.
fn folder_with(file: &str, source: &str) -> PathBuf {
    let test = std::thread::current().name().unwrap().replace("::", "-");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(file), source).unwrap();
    folder
}

fn finish(command: &mut Command) -> Ended {
    let (result, text) = (command.env_remove("CREOLE_JIT_LOG").output().unwrap(), String::from_utf8);
    Ended { status: result.status.code(), output: text(result.stdout).unwrap(), errors: text(result.stderr).unwrap() }
}

fn creole(file: &str, source: &str, words: &[&str]) -> Ended {
    finish(Command::new(CREOLE).args(words).current_dir(folder_with(file, source)))
}

/// Runs a file, which must end in the same way in every JIT mode.
fn in_every_mode(file: &str, source: &str) -> Ended {
    let folder = folder_with(file, source);
    let run = |mode| finish(Command::new(CREOLE).arg(file).current_dir(&folder).env("CREOLE_JIT", mode));
    let ended = run("off");
    for mode in ["on", "eager", "stress"] {
        assert_eq!(run(mode), ended, "with CREOLE_JIT={mode}");
    }
    ended
}
