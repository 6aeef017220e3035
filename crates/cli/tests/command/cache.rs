//! Compiled units on disk change nothing but the time that a program takes.

use crate::{CREOLE, Ended, finish, folder_with};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A mixed program that is long enough to be cached.
fn source(word: &str) -> String {
    format!(
        "<?php\n// {}\n<?py\ndef shout(text):\n    return text.upper()\n?>\necho shout('{word}');",
        "-".repeat(2000)
    )
}

fn run(folder: &Path, cache: &str) -> Ended {
    finish(Command::new(CREOLE).arg(folder.join("main.php")).env("CREOLE_CACHE_DIR", folder.join(cache)))
}

fn units(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder.join("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_second_run_writes_nothing_and_a_changed_source_is_compiled_again() {
    let folder = folder_with("main.php", &source("one"));
    let written = || units(&folder).iter().map(|unit| unit.metadata().unwrap().modified().unwrap()).max().unwrap();
    assert_eq!(run(&folder, "cache"), Ended::new(0, "ONE", ""));
    let first = written();
    assert_eq!((run(&folder, "cache"), written()), (Ended::new(0, "ONE", ""), first));
    fs::write(folder.join("main.php"), source("two")).unwrap();
    assert_eq!(run(&folder, "cache"), Ended::new(0, "TWO", ""));
}

#[test]
fn a_damaged_unit_is_replaced() {
    let folder = folder_with("main.php", &source("one"));
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |bytes| bytes.truncate(40), |bytes| bytes[60] ^= 1];
    run(&folder, "cache");
    for damage in damages {
        let whole: Vec<_> = units(&folder).into_iter().map(|unit| (fs::read(&unit).unwrap(), unit)).collect();
        for (mut bytes, unit) in whole.clone() {
            damage(&mut bytes);
            fs::write(unit, bytes).unwrap();
        }
        assert_eq!(run(&folder, "cache"), Ended::new(0, "ONE", ""));
        assert!(whole.iter().all(|(bytes, unit)| fs::read(unit).unwrap() == *bytes));
    }
}

#[test]
fn a_folder_that_cannot_be_made_is_done_without() {
    assert_eq!(run(&folder_with("main.php", &source("one")), "main.php/cache"), Ended::new(0, "ONE", ""));
}

#[test]
fn many_programs_may_fill_one_folder_at_once() {
    let folder = folder_with("main.php", &source("one"));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(run(&folder, "cache"), Ended::new(0, "ONE", "")));
        }
    });
    assert_eq!(run(&folder, "cache"), Ended::new(0, "ONE", ""));
}

#[test]
fn a_module_keeps_its_code_and_places_when_its_source_and_the_cache_are_gone() {
    let main = "import os, shutil, marshal, late
os.remove(late.__file__)
shutil.rmtree('cache')
code = late.f.__code__
print(late.f(), late.f.__doc__, (4, 4, 11, 27) in code.co_positions(), marshal.loads(marshal.dumps(code)) == code)
";
    let module = format!("# {}\ndef f():\n    'Says.'\n    return len('é' * 4000)\n", "-".repeat(2000));
    let folder = folder_with("main.py", main);
    let run = |words: &[&str]| {
        fs::write(folder.join("late.py"), &module).unwrap();
        let mut command = Command::new(CREOLE);
        finish(command.args(words).current_dir(&folder).env("CREOLE_CACHE_DIR", "cache"))
    };
    let expected = Ended::new(0, "4000 Says. True True\n", "");
    assert_eq!(run(&["main.py"]), expected);
    assert_eq!(run(&["python", "-c", "import late"]), Ended::new(0, "", ""));
    assert_eq!(run(&["main.py"]), expected);
}
