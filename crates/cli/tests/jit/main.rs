//! The JIT from the outside: what it reports, what it makes, and that it never changes a result.

mod grammar;
mod random_programs;
mod snapshots;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn run(script: &Path, mode: &str, log: &str) -> Output {
    let mut command = Command::new(std::env::var_os("CREOLE").unwrap_or(env!("CARGO_BIN_EXE_creole").into()));
    command.arg(script).env("CREOLE_JIT", mode).env("CREOLE_JIT_LOG", log).output().unwrap()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

#[test]
fn the_log_says_what_was_compiled_and_why_it_was_left() {
    let log = text(&run(&project("tests/ir/php_calls_python.php"), "eager", "1").stderr);
    let expected = "jit: compiled run (php, php_calls_python.php:11): from within\n\
                    jit:   inlined mix (python, php_calls_python.php:3): no call is left\n\
        jit: compiled mix (python, php_calls_python.php:3): from its start\n\
                    jit: left run (php, php_calls_python.php:13): the path had never run at Check\n";
    assert_eq!(log, expected);
}

#[test]
fn nothing_is_compiled_when_the_jit_is_off() {
    let result = run(&project("tests/ir/php_calls_python.php"), "off", "1");
    assert_eq!((text(&result.stdout).as_str(), text(&result.stderr).as_str()), ("5493441\n", ""));
}

#[test]
fn an_unknown_mode_is_refused() {
    let result = run(&project("tests/ir/php_calls_python.php"), "fast", "0");
    assert_eq!(text(&result.stderr), "creole: CREOLE_JIT must be one of: on, off, eager, stress\n");
    assert_eq!((result.status.code(), result.stdout.len()), (Some(2), 0));
}

#[test]
fn the_first_example_runs() {
    let output = text(&run(&project("examples/orders.php"), "on", "0").stdout);
    let expected = "The three largest orders:\n  Linus      873.25\n  Guido      310.00\n  Ada        129.50\n\
                    3 of 5 orders are for 100.00 or more.\n";
    assert_eq!(output, expected);
}
