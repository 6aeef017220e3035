//! The options of `creole php`.

use crate::{Ended, creole};

#[test]
fn code_is_given_only_once() {
    assert_eq!(creole("a.php", "", &["php", "-r", "1;", "-r", "2;"]), Ended::new(1, "You can use -r only once.\n", ""));
}

#[test]
fn the_ini_files_are_listed() {
    let output = creole("a.ini", "", &["php", "-n", "-c", "a.ini", "--ini"]).output;
    let end = "/a.ini\"\nScan for additional .ini files in: (none)\nAdditional .ini files parsed:      (none)\n";
    assert!(output.starts_with("Configuration File (php.ini) Path: ") && output.ends_with(end), "{output}");
}

#[test]
fn changed_settings_are_listed() {
    let listed = "Non-default INI settings:\nerror_log: (none) -> \"log\"\nhtml_errors: \"1\" -> \"0\"\n\
        implicit_flush: \"0\" -> \"1\"\nmax_execution_time: \"30\" -> \"0\"\nprecision: \"14\" -> \"5\"\n";
    let words = ["php", "-n", "-c", "a.ini", "-d", "precision=5", "--ini=diff"];
    assert_eq!(creole("a.ini", "error_log = log\n", &words), Ended::new(0, listed, ""));
}

#[test]
fn the_memory_limit_stays_under_its_maximum() {
    let source = "<?php foreach (['1G', '16M', '-1'] as $limit) {
        @ini_set('memory_limit', $limit);
        echo ini_get('memory_limit'), ' ';
    }";
    let words = ["php", "-n", "-d", "memory_limit=32M", "-d", "max_memory_limit=64M", "a.php"];
    assert_eq!(creole("a.php", source, &words), Ended::new(0, "64M 16M 64M ", ""));
}
