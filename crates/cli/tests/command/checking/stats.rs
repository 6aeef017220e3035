use super::{run_in, tree};
use crate::Ended;
use serde_json::{Value, json};

const MIXED: &str =
    "<?php\r\n\r\n$a = <?py= 1 ?>;\r\n<?py\r\nx = '<?php'\r\n<?php\r\necho 1;\r\n?>\r\n?>\r\n<?py y = 2 ?>";

fn project() -> std::path::PathBuf {
    tree(&[
        (".gitignore", "built/\n"),
        (".hidden/a.py", "x = 1"),
        ("built/a.py", "x = 1"),
        ("env/pyvenv.cfg", ""),
        ("env/.gitignore", "*"),
        ("env/a.py", "x = 1"),
        ("index.php", "<?php\n\necho 1;\n"),
        ("src/deep/tool.py", "# A comment.\nx = 1\n"),
        ("src/mixed.php", MIXED),
        ("vendor/a.php", "<?php"),
    ])
}

#[test]
fn lines_are_counted_by_folder_and_by_the_language_of_their_box() {
    let table = "\
Files  PHP  Python  Boxes  In Python  Folder
    1    2       0      0         0%  .
    1    5       4      4        44%  src
    1    0       2      0       100%  src/deep
    3    7       6      4        46%  (total)
";
    assert_eq!(run_in(&project(), &["stats"]), Ended::new(0, table, ""));
}

#[test]
fn a_folder_that_is_named_is_counted() {
    let folder = project();
    for (name, php, python) in [("vendor", 1, 0), ("./env/", 0, 1), (".hidden", 0, 1), ("built", 0, 1)] {
        let report: Value =
            serde_json::from_str(&run_in(&folder, &["stats", name, "--format", "json"]).output).unwrap();
        let expected = json!({
            "folders": [{ "path": ".", "files": 1, "php": php, "python": python, "boxes": 0 }],
            "total": { "files": 1, "php": php, "python": python, "boxes": 0 },
        });
        assert_eq!(report, expected, "for {name}");
    }
}

#[test]
fn a_missing_folder_is_refused() {
    let errors = "creole: cannot read \"absent\": No such file or directory (os error 2)\n";
    assert_eq!(run_in(&project(), &["stats", "absent"]), Ended::new(2, "", errors));
}

#[test]
fn a_carriage_return_ends_a_comment() {
    let folder = tree(&[("a.php", "<?php // a\r<?py x = 1 ?>"), ("b.py", "# b\r<?php echo 1; ?>")]);
    assert!(run_in(&folder, &["stats"]).output.ends_with("    2    2       2      2        50%  (total)\n"));
}
