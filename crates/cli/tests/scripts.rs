//! Runs every script under `tests/` that has an expected result, in all four JIT modes.
//!
//! `NAME.out` is the exact output of a script that succeeds. `NAME.err` is for one that fails: its lines must be
//! found, in order, in the output followed by the errors.

use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::Command;

fn check(script: &Path, mode: &str) -> Result<(), Failed> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_creole"));
    command.arg(script.file_name().ok_or("no name")?).current_dir(script.parent().ok_or("no folder")?);
    let result = command.env("CREOLE_JIT", mode).env_remove("PYTHONPATH").output()?;
    let everything = String::from_utf8_lossy(&[&result.stdout[..], &result.stderr].concat()).into_owned();
    let passed = match std::fs::read_to_string(script.with_extension("err")) {
        Ok(expected) => {
            let rest = expected.lines().try_fold(everything.as_str(), |rest, line| Some(rest.split_once(line)?.1));
            rest.is_some() && matches!(result.status.code(), Some(1 | 255))
        }
        Err(_) => result.status.success() && result.stdout == std::fs::read(script.with_extension("out"))?,
    };
    if passed { Ok(()) } else { Err(format!("with CREOLE_JIT={mode}, {}:\n{everything}", result.status).into()) }
}

fn is_test(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "php" || extension == "py")
        && ["out", "err"].iter().any(|expected| path.with_extension(expected).exists())
}

fn main() {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let files = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let trials = files.filter(|path| is_test(path)).map(|script| {
        let name = script.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || {
            ["off", "on", "eager", "stress"].into_iter().try_for_each(|mode| check(&script, mode))
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
