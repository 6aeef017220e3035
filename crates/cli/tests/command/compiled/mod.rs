//! Compiled files.

mod damage;
mod format;
mod profiles;

use crate::{CREOLE, Ended, finish, folder_with};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn run(folder: &Path, words: &[&str]) -> Ended {
    finish(Command::new(CREOLE).args(words).current_dir(folder))
}

fn succeeded(output: &str) -> Ended {
    Ended::new(0, output, "")
}

/// A folder with `src`, which holds these files.
fn tree(files: &[(&str, &str)]) -> PathBuf {
    let folder = folder_with("notes.txt", "");
    for (name, source) in files {
        let path = folder.join("src").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, source).unwrap();
    }
    folder
}

#[test]
fn a_compiled_tree_runs_elsewhere_without_its_sources() {
    let folder = tree(&[
        (
            "main.php",
            "<?php require_once __DIR__ . '/lib/tax.php'; require_once 'lib/tax.php'; echo place(), import_py_mod('shop.rates')->rate(), ' ', basename(__FILE__), ' ', basename(__DIR__), ' ', basename((fn () => __FUNCTION__)());",
        ),
        ("lib/tax.php", "<?php function place() { return <?py= 'tax' ?> . ' '; }"),
        ("lib/tax.py", "raise SystemExit"),
        ("shop/__init__.py", "import importlib.util"),
        ("shop/rates.py", "from . import base\ndef rate(): return <?php= 2 * $base->RATE ?>"),
        ("shop/base.py", "# coding: latin-1\r\nRATE = 10\r\n"),
    ]);
    assert_eq!(run(&folder, &["compile", "src", "-o", "built", "--strip"]), succeeded(""));
    fs::rename(folder.join("built"), folder.join("moved")).unwrap();
    assert!(folder.join("moved/lib/tax.py.cbc").is_file());
    assert_eq!(run(&folder, &["moved/main.cbc"]), succeeded("tax 20 main.php moved main.php:1}"));
    assert_eq!(run(&folder, &["disasm", "moved/shop/rates.cbc"]), run(&folder, &["disasm", "src/shop/rates.py"]));
}

#[test]
fn a_source_wins_over_its_compiled_file() {
    let folder = tree(&[
        ("main.php", "<?php include 'part.php'; echo import_py_mod('word')->WORD;"),
        ("part.php", "old "),
        ("word.py", "WORD = 'old'"),
    ]);
    run(&folder, &["compile", "src"]);
    fs::write(folder.join("src/part.php"), "new ").unwrap();
    fs::write(folder.join("src/word.py"), "WORD = 'new'").unwrap();
    assert_eq!(run(&folder, &["src/main.cbc"]), succeeded("new new"));
}

#[test]
fn a_child_follows_its_changed_parent_and_trait() {
    let folder = tree(&[
        (
            "main.php",
            "<?php require 'base.php'; require 'child.php'; echo json_encode(new Child()), (new Child())->hello();",
        ),
        ("base.php", "<?php class Base { public $a = 1; } trait Greets { function hello() { return 'hi'; } }"),
        ("child.php", "<?php class Child extends Base { use Greets; public $c = 3; }"),
    ]);
    run(&folder, &["compile", "src", "-o", "built"]);
    let with_base = |source: &str| {
        fs::write(folder.join("src/base.php"), source).unwrap();
        run(&folder, &["compile", "src/base.php", "-o", "built/"]);
        run(&folder, &["built/main.cbc"])
    };
    let longer = "<?php class Base { public $a = 1, $b = 2; } trait Greets { function hello() { return $this->c; } }";
    assert_eq!(with_base(longer), succeeded(r#"{"a":1,"b":2,"c":3}3"#));
    assert!(
        with_base("<?php final class Base {} trait Greets {}")
            .output
            .contains("Class Child cannot extend final class Base")
    );
}

#[test]
fn stripping_drops_the_source_and_keeps_the_lines() {
    let folder = tree(&[
        ("main.py", "import fails"),
        (
            "fails.py",
            "import traceback\ntry:\n    1 / 0  # a secret\nexcept Exception:\n    traceback.print_exc()\n    raise",
        ),
    ]);
    for (flags, copies) in [(&[][..], 2), (&["--strip"], 0)] {
        run(&folder, &[&["compile", "src", "-o", "built"], flags].concat());
        let ended = run(&folder, &["built/main.cbc"]);
        assert_eq!(
            (ended.errors.matches("a secret").count(), ended.errors.matches("fails.py\", line 3").count()),
            (copies, 2),
            "{ended:?}"
        );
    }
}

#[test]
fn a_syntax_error_leaves_the_old_output_and_stops_no_other_file() {
    let folder = tree(&[("a.php", "<?php echo 'old';")]);
    run(&folder, &["compile", "src"]);
    fs::write(folder.join("src/a.php"), "<?php\necho (;").unwrap();
    fs::write(folder.join("src/b.py"), "print('b')").unwrap();
    let ended = run(&folder, &["compile", "src"]);
    assert!(
        ended.status == Some(1) && ended.errors.starts_with("src/a.php:2:7: ") && ended.errors.lines().count() == 1,
        "{ended:?}"
    );
    assert_eq!((run(&folder, &["src/a.cbc"]), run(&folder, &["src/b.cbc"])), (succeeded("old"), succeeded("b\n")));
    assert_eq!(fs::read_dir(folder.join("src")).unwrap().count(), 4);
}

#[test]
fn misuse_is_refused_and_overwrites_nothing() {
    let folder = tree(&[("a.php", "a"), ("inner/a.php", "b")]);
    for words in [
        &["src/a.php", "-o", "src/a.php"][..],
        &["src/a.php", "src/inner/a.php", "-o", "built"],
        &["absent.php"],
        &["notes.txt"],
    ] {
        let ended = run(&folder, &[&["compile"], words].concat());
        assert!(ended.status != Some(0) && ended.errors.lines().count() == 1, "{ended:?}");
    }
    assert_eq!((fs::read(folder.join("src/a.php")).unwrap(), folder.join("built").exists()), (b"a".into(), false));
}

#[test]
fn built_classes_take_compiled_closures() {
    let (scripts, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/mixed/protocol"), tree(&[]));
    assert_eq!(run(&folder, &["compile", scripts.to_str().unwrap(), "-o", "built"]), succeeded(""));
    for name in ["type_builder", "type_builder_from_python"] {
        let expected = fs::read_to_string(scripts.join(name).with_extension("out")).unwrap();
        assert_eq!(run(&folder, &[&format!("built/{name}.cbc")]), succeeded(&expected));
    }
}

#[test]
fn other_loaders_find_compiled_files_too() {
    let main = "<?php require_once 'once.cbc'; require_once 'once.php'; spl_autoload_register(); new Found();
        echo <?py= str([it.name for it in __import__('pkgutil').iter_modules(__import__('plugins').__path__)]) ?>;
        echo (new Creole\\Thread(__DIR__ . '/plugins/one.py', 'answer'))->join();";
    let folder = tree(&[
        ("main.php", main),
        ("once.php", "<?php echo 'once ';"),
        ("found.php", "<?php class Found {}"),
        ("plugins/__init__.py", ""),
        ("plugins/one.py", "def answer(): return 42"),
        ("plugins/other.php", ""),
        ("plugins/two/__init__.py", ""),
    ]);
    assert_eq!(run(&folder, &["compile", "src", "-o", "built"]), succeeded(""));
    assert_eq!(run(&folder, &["built/main.cbc"]), succeeded("once ['one', 'two']42"));
}

#[test]
fn a_program_that_is_started_through_a_link_finds_its_own_folder() {
    let folder =
        tree(&[("a.php", "<?php echo basename(__DIR__);"), ("b.py", "import sys; print(sys.path[0][-3:], end='')")]);
    assert_eq!(run(&folder, &["compile", "src"]), succeeded(""));
    for name in ["a.php", "a.cbc", "b.py", "b.cbc"] {
        std::os::unix::fs::symlink(folder.join("src").join(name), folder.join(name)).unwrap();
        assert_eq!(run(&folder, &[name]), succeeded("src"), "{name}");
    }
}

#[test]
fn a_file_that_changes_to_its_full_name_leaves_no_old_code() {
    let folder = tree(&[("x.php", "old")]);
    assert_eq!(run(&folder, &["compile", "src", "-o", "built"]), succeeded(""));
    fs::write(folder.join("src/x.py"), "").unwrap();
    assert_eq!(run(&folder, &["compile", "src", "-o", "built"]), succeeded(""));
    assert!(folder.join("built/x.php.cbc").exists() && !folder.join("built/x.cbc").exists());
}

/// Compiling verifies every function as loading does, so this holds the compilers to the verifier's rules.
#[test]
fn every_test_script_that_compiles_passes_the_verifier() {
    let scripts = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");
    let (folder, built) = (tree(&[]), "built/mixed");
    let ended = run(&folder, &["compile", scripts, "-o", "built"]);
    assert!(!ended.errors.contains("cannot load") && folder.join(built).is_dir(), "{ended:?}");
}
