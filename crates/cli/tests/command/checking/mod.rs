//! `creole check` and `creole stats`.

mod calls;
mod classes;
mod command;
mod editing;
mod names;
mod stats;

use crate::{CREOLE, Ended, finish, folder_with};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

fn tree(files: &[(&str, impl AsRef<[u8]>)]) -> PathBuf {
    let folder = folder_with("README", "");
    for (path, text) in files {
        std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(path), text).unwrap();
    }
    folder
}

fn run_in(folder: &Path, words: &[&str]) -> Ended {
    finish(Command::new(CREOLE).args(words).current_dir(folder))
}

fn findings(folder: &Path, paths: &[&str]) -> Vec<Value> {
    let ended = run_in(folder, &[&["check", "--format", "json"], paths].concat());
    let report: Value = serde_json::from_str(&ended.output).unwrap_or_else(|_| panic!("{ended:#?}"));
    let findings = report["findings"].as_array().unwrap().clone();
    assert_eq!((ended.status, &*ended.errors), (Some(i32::from(!findings.is_empty())), ""));
    findings
}

/// The findings must be just those that lines announce, as `#> rule: message`.
fn assert_finds(files: &[(&str, &str)]) {
    let describe = |it: &Value| {
        let [path, rule, message] = ["path", "rule", "message"].map(|key| it[key].as_str().unwrap());
        format!("{path}:{}: {rule}: {message}", it["line"])
    };
    let found: Vec<_> = findings(&tree(files), &["."]).iter().map(describe).collect();
    let mut expected = Vec::new();
    for (path, text) in files {
        for (number, line) in (1..).zip(text.lines()) {
            expected.extend(line.split(" #> ").skip(1).map(|finding| format!("{path}:{number}: {finding}")));
        }
    }
    let missed: Vec<_> = expected.iter().filter(|it| !found.contains(it)).collect();
    let surplus: Vec<_> = found.iter().filter(|it| !expected.contains(it)).collect();
    assert!(missed.is_empty() && surplus.is_empty(), "missed: {missed:#?}\nsurplus: {surplus:#?}");
    assert_eq!(found.len(), expected.len(), "{found:#?}");
}

#[test]
#[ignore = "needs Twig, PHP-Parser and Jinja; .ci/run fetches them"]
fn sound_libraries_have_no_findings() {
    let libraries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/libraries");
    let paths = ["debian/usr/share/php/Twig", "debian/usr/share/php/PhpParser", "python/jinja2"];
    assert_eq!(findings(&libraries, &paths), [] as [Value; 0]);
    let misuse = [
        ("a.php", "<?php class Mine extends Twig\\TwigFilter {}\nnew PhpParser\\Node\\Scalar\\String_([]);"),
        ("b.py", "import jinja2\njinja2.DictLoader()"),
    ];
    let own = tree(&misuse);
    let found = findings(&libraries, &[paths[0], paths[1], "python", own.to_str().unwrap()]);
    assert_eq!(found.iter().map(|it| &it["rule"]).collect::<Vec<_>>(), ["final", "type", "arity"], "{found:#?}");
}

#[test]
fn the_examples_have_no_findings() {
    assert_eq!(findings(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), &["examples"]), [] as [Value; 0]);
}

#[test]
fn the_manual_shows_what_is_printed() {
    let manual = include_str!("../../../../../docs/check.md");
    let blocks: Vec<_> = manual.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    let [("php", source), ("console", printed), .., ("console", counted)] = blocks[..] else { panic!("{blocks:?}") };
    let folder = tree(&[("src/shop.php", source)]);
    for session in [printed, counted] {
        let (command, output) = session.split_once('\n').unwrap();
        assert_eq!(run_in(&folder, &command.split(' ').skip(2).collect::<Vec<_>>()).output, output);
    }
}
