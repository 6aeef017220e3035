//! Saved profiles change nothing but the time that a program takes.

use crate::{CREOLE, finish, folder_with};
use std::fs;
use std::path::Path;
use std::process::Command;

const PROGRAM: &str = "import sys
def total(items, turns):
    result = items[0]
    for turn in range(turns):
        result = items[turn % 2] if turn % 5000 else items[0] + items[1]
    return result
print(total(eval(sys.argv[1]), 50_001))";

/// The output, and whether the JIT has started from a profile.
fn run(folder: &Path, items: &str) -> (String, bool) {
    let mut command = Command::new("env");
    command.args(["CREOLE_JIT=on", "CREOLE_JIT_LOG=1", CREOLE]).arg(folder.join("main.py")).arg(items);
    let ended = finish(command.env("CREOLE_CACHE_DIR", folder.join("cache")));
    (ended.output, ended.errors.contains("jit: recalled total"))
}

#[test]
fn a_second_run_starts_from_the_first_and_a_stale_profile_does_no_harm() {
    let folder = folder_with("main.py", PROGRAM);
    assert_eq!(run(&folder, "1, 2"), ("3\n".into(), false));
    assert_eq!(run(&folder, "1, 2"), ("3\n".into(), true));
    assert_eq!(run(&folder, "'a', 'b'"), ("ab\n".into(), true));
    assert_eq!(run(&folder, "[0.5], [2**70]"), ("[0.5, 1180591620717411303424]\n".into(), true));

    fs::write(folder.join("main.py"), PROGRAM.replace('+', "-")).unwrap();
    assert_eq!(run(&folder, "1, 2"), ("-1\n".into(), false));
    fs::read_dir(folder.join("cache"))
        .unwrap()
        .for_each(|entry| fs::write(entry.unwrap().path(), "damaged, and longer than a seal").unwrap());
    assert_eq!(run(&folder, "1, 2"), ("-1\n".into(), false));
}
