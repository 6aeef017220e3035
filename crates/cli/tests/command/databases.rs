//! PHP's clients of MySQL and PostgreSQL. Each script in `databases/` finds its server through the environment.

use crate::{CREOLE, Ended, finish};
use std::path::Path;
use std::process::Command;

fn assert_prints_its_file(name: &str) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/databases").join(name);
    let expected = Ended::new(0, &std::fs::read_to_string(script.with_extension("out")).unwrap(), "");
    for mode in ["off", "stress"] {
        let ended = finish(Command::new(CREOLE).arg(script.with_extension("php")).env("CREOLE_JIT", mode));
        assert_eq!(ended, expected, "with CREOLE_JIT={mode}");
    }
}

#[test]
#[ignore = "needs MariaDB; .ci/servers starts it"]
fn mysqli_runs_queries_and_statements() {
    assert_prints_its_file("mysqli");
}

#[test]
#[ignore = "needs MariaDB; .ci/servers starts it"]
fn mysql_reads_escaped_text_as_it_was_in_every_character_set_and_mode() {
    assert_prints_its_file("escaping");
}

#[test]
#[ignore = "needs MariaDB; .ci/servers starts it"]
fn pdo_runs_emulated_and_native_statements_on_mysql() {
    assert_prints_its_file("pdo_mysql");
}

#[test]
#[ignore = "needs PostgreSQL; .ci/servers starts it"]
fn pdo_runs_emulated_and_native_statements_on_postgresql() {
    assert_prints_its_file("pdo_pgsql");
}

#[test]
#[ignore = "needs MariaDB and PostgreSQL; .ci/servers starts them"]
fn a_certificate_is_checked_as_far_as_the_program_asks() {
    assert_prints_its_file("tls");
}
