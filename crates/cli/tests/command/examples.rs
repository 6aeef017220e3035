//! The programs under `examples/`, and those in the manual.

use crate::{CREOLE, Ended, finish, in_every_mode};
use std::path::{Path, PathBuf};
use std::process::Command;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Runs the command in `examples/`, with what `.ci/libraries` has fetched.
fn example(words: &[&str]) -> Ended {
    let mut command = Command::new(CREOLE);
    finish(command.args(words).current_dir(project("examples")).env("PYTHONPATH", project("target/libraries/python")))
}

fn with_php_libraries(words: &[&str]) -> Ended {
    let path = format!("include_path={}", project("target/libraries/debian/usr/share/php").display());
    // Debian's libraries may be older than PHP 8.5's deprecations.
    example(&[&["php", "-d", &path, "-d", "error_reporting=E_ALL&~E_DEPRECATED"], words].concat())
}

fn assert_prints_its_file(ended: &Ended, name: &str) {
    let expected = std::fs::read_to_string(project("examples").join(name).with_extension("out")).unwrap();
    assert_eq!(*ended, Ended::new(0, &expected, ""));
}

fn assert_passes(ended: &Ended, summary: &str) {
    assert!(ended.status == Some(0) && (ended.output.clone() + &ended.errors).contains(summary), "{ended:#?}");
}

#[test]
fn the_first_example_runs() {
    assert_prints_its_file(&example(&["orders.php"]), "orders");
}

#[test]
fn php_uses_the_standard_library() {
    assert_prints_its_file(&example(&["libraries/standard_library.php"]), "libraries/standard_library");
}

#[test]
fn one_suite_passes_on_every_stage_of_the_migration() {
    assert_passes(&example(&["migration/suite.py"]), "Ran 15 tests");
}

/// A block of PHP or Python that is followed by a block of text is a program with its output.
#[test]
fn the_manual_is_true() {
    for page in ["docs/composition.md", "docs/migrating.md", "docs/parallel.md"] {
        let text = std::fs::read_to_string(project(page)).unwrap();
        let blocks: Vec<_> = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
        assert!(blocks.len() >= 4, "{page} has lost its examples");
        for (index, &(language, source)) in blocks.iter().enumerate() {
            let (file, source) = match language {
                "php" => ("example.php", format!("<?php\n{source}")),
                "python" => ("example.py", source.into()),
                _ => continue,
            };
            let Some(&("text", output)) = blocks.get(index + 1) else { panic!("{page} gives no output for\n{source}") };
            assert_eq!(in_every_mode(file, &source), Ended::new(0, output, ""), "in {page}:\n{source}");
        }
    }
}

#[test]
#[ignore = "needs Twig; .ci/run fetches it"]
fn twig_takes_an_extension_in_python() {
    assert_prints_its_file(&with_php_libraries(&["libraries/twig_extension.php"]), "libraries/twig_extension");
}

#[test]
#[ignore = "needs Jinja; .ci/run fetches it"]
fn jinja_renders_what_php_has() {
    assert_prints_its_file(&example(&["libraries/jinja_template.php"]), "libraries/jinja_template");
}

#[test]
#[ignore = "needs PHPUnit; .ci/run fetches it"]
fn phpunit_runs_and_mocks_python_methods() {
    let phpunit = project("target/libraries/debian/usr/bin/phpunit");
    let words = [phpunit.to_str().unwrap(), "--do-not-cache-result", "libraries/phpunit"];
    assert_passes(&with_php_libraries(&words), "OK (3 tests");
}

#[test]
#[ignore = "needs pytest; .ci/run fetches it"]
fn pytest_tests_a_php_library() {
    let words = ["python", "-B", "-m", "pytest", "-p", "no:cacheprovider", "libraries/pytest"];
    assert_passes(&example(&words), "5 passed");
}

#[test]
#[ignore = "needs Flask and requests; .ci/run fetches them"]
fn flask_answers_requests() {
    assert_prints_its_file(&example(&["libraries/flask_service.py"]), "libraries/flask_service");
}
