use super::{findings, run_in, tree};
use crate::{CREOLE, Ended};
use serde_json::json;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

const FAULTY: &str = "def f(a): pass\nx = 'é', f()\n";

#[test]
fn a_finding_shows_its_line() {
    let folder = tree(&[("bad.py", FAULTY), ("good.php", "<?php echo 1;")]);
    let shown = "\
error[arity]: f() missing 1 required positional argument: 'a'
 --> bad.py:2:10
  |
2 | x = 'é', f()
  |          ^^^

1 finding in 2 files.
";
    assert_eq!(run_in(&folder, &["check", ".", "bad.py"]), Ended::new(1, shown, ""));
    assert_eq!(run_in(&folder, &["check", "good.php"]), Ended::new(0, "No findings in 1 file.\n", ""));
    let message = "f() missing 1 required positional argument: 'a'";
    let expected = json!({
        "path": "bad.py", "line": 2, "column": 10, "end_line": 2, "end_column": 13,
        "rule": "arity", "message": message, "source": "x = 'é', f()",
    });
    assert_eq!(findings(&folder, &["bad.py"]), [expected]);
}

#[test]
fn syntax_errors_are_found_in_both_languages_and_in_boxes() {
    let files = [
        ("a.php", "<?php\necho 1 2;"),
        ("b.py", "x = 1\nif x\n"),
        ("c.php", "<?php\n\n<?py= 1 + ?>;"),
        ("d.py", "(\n"),
    ];
    let found = findings(&tree(&files), &["."]);
    let places: Vec<_> = found.iter().map(|it| (it["rule"].as_str().unwrap(), it["line"].as_u64().unwrap())).collect();
    assert_eq!(places, [("syntax", 2), ("syntax", 2), ("syntax", 3), ("syntax", 1)]);
}

#[test]
fn a_place_is_the_same_however_the_file_was_saved() {
    let files: [(&str, Vec<u8>); 6] = [
        ("bom.py", format!("\u{FEFF}{FAULTY}").into()),
        ("cr.py", FAULTY.replace('\n', "\r").into()),
        ("crlf.py", FAULTY.replace('\n', "\r\n").into()),
        ("latin.py", b"# coding: latin-1\nx = '\xE9', len()\n".into()),
        ("latin.php", b"<?php // \xE9\r\n$x = '\xE9';strlen();\r\n".into()),
        ("script", "#!/usr/bin/env python3\nx = 'é', len()".into()),
    ];
    let found = findings(&tree(&files), &[".", "script"]);
    let places: Vec<_> = found.iter().map(|it| json!([it["rule"], it["line"], it["column"]])).collect();
    assert_eq!(places, vec![json!(["arity", 2, 10]); 6]);
}

#[test]
fn a_bad_encoding_is_a_syntax_error() {
    let found = findings(&tree(&[("a.py", &b"x = '\xE9'"[..]), ("b.py", b"# coding: nonesuch\n")]), &["."]);
    let messages: Vec<_> = found.iter().map(|it| &it["message"]).collect();
    assert_eq!(messages, ["(unicode error) the source is not valid UTF-8", "unknown encoding: nonesuch"]);
}

#[test]
fn what_cannot_be_read_is_named_and_the_rest_is_checked() {
    let ended = run_in(&tree(&[("bad.py", FAULTY)]), &["check", "absent", "README", "bad.py"]);
    let errors = "\
creole: cannot read \"absent\": No such file or directory (os error 2)
creole: cannot read \"README\": it is neither PHP nor Python
";
    assert_eq!((ended.status, &*ended.errors), (Some(2), errors));
    assert!(ended.output.ends_with("1 finding in 1 file.\n"));
}

#[test]
fn packages_are_read_but_not_reported_and_links_are_not_followed() {
    let folder = tree(&[
        (".hidden/a.py", FAULTY),
        ("env/pyvenv.cfg", ""),
        ("env/b.py", FAULTY),
        ("own.php", "<?php class Mine extends Theirs {}"),
        ("vendor/autoload.php", "<?php final class Theirs {} strlen();"),
    ]);
    symlink(".", folder.join("loop")).unwrap();
    symlink("absent", folder.join("dangling.py")).unwrap();
    let paths = |words| findings(&folder, words).iter().map(|it| it["path"].clone()).collect::<Vec<_>>();
    assert_eq!(paths(&["."]), ["own.php"]);
    assert_eq!(paths(&["loop"]), ["loop/own.php"]);
    assert_eq!(paths(&[".", "vendor", "env"]), ["own.php", "vendor/autoload.php", "env/b.py"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = tree(&[("bad.py", "len()\n".repeat(2000))]);
    let mut command = Command::new(CREOLE);
    let mut child =
        command.args(["check", "."]).current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(1), Vec::new()));
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    let classes: String = (1..2500).map(|n| format!("class C{n} extends C{} {{}}\n", n + 1)).collect();
    let names: String = (1..20_000).map(|n| format!("n{n} = n{}\n", n - 1)).collect();
    let files = [("a.php", format!("<?php {classes}")), ("b.py", format!("{names}n19999()"))];
    assert_eq!(findings(&tree(&files), &["."]).len(), 0);
}
