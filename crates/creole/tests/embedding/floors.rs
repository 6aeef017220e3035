//! A crate depends only on crates below it, the lower ones know no language, and the languages know not each other.

use serde_json::Value;
use std::collections::BTreeMap;

/// The normal and build dependencies of each of our crates.
fn dependencies() -> BTreeMap<String, Vec<String>> {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    let output = cargo.args(["metadata", "--format-version=1", "--no-deps"]).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let name = |item: &Value| item["name"].as_str().unwrap().to_owned();
    let needs = |package: &Value| {
        package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"] != "dev").map(name).collect()
    };
    metadata["packages"].as_array().unwrap().iter().map(|package| (name(package), needs(package))).collect()
}

fn language(name: &str) -> Option<&'static str> {
    let parsers = [("php", "php"), ("ruff", "python"), ("rustpython", "python"), ("python", "python")];
    parsers
        .into_iter()
        .find(|(start, _)| name.trim_start_matches("creole-").starts_with(start))
        .map(|(_, language)| language)
}

fn floor(name: &str) -> u32 {
    match name {
        "creole-bytecode" | "creole-macros" => 0,
        "creole-allocator" | "creole-heap" | "creole-io" | "creole-pcre2" | "creole-store" => 1,
        "creole-vm" => 2,
        "creole-sqlite" => 3,
        "creole-compose" | "creole-sharing" => 5,
        "creole" => 6,
        "creole-check" | "creole-server" => 7,
        "creole-lsp" => 8,
        "creole-cli" => 9,
        _ if name == "creole-jit" || language(name).is_some() => 4,
        _ => panic!("{name} has no floor"),
    }
}

#[test]
fn crates_depend_only_on_lower_floors_and_their_own_language() {
    let crates = dependencies();
    assert!(crates["creole-vm"].contains(&"creole-heap".into()));
    for (name, needs) in &crates {
        for need in needs.iter().filter(|need| crates.contains_key(*need)) {
            let is_same_language = language(name).is_some() && language(name) == language(need);
            assert!(floor(need) < floor(name) || is_same_language, "{name} depends on {need}");
        }
    }
}

#[test]
fn below_the_composer_a_crate_knows_at_most_its_own_language() {
    for (name, needs) in dependencies().iter().filter(|(name, _)| floor(name) < floor("creole-compose")) {
        for need in needs.iter().filter(|need| language(need).is_some()) {
            assert_eq!(language(name), language(need), "{name} depends on {need}");
        }
    }
}

#[test]
fn compilers_depend_on_no_runtime() {
    for (name, needs) in dependencies().iter().filter(|(name, _)| name.ends_with("-compiler")) {
        let ours: Vec<_> = needs.iter().filter(|need| need.starts_with("creole")).collect();
        assert_eq!(ours, ["creole-bytecode"], "{name}");
    }
}
