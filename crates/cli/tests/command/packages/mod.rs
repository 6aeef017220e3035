//! Packages that need CPython, and virtual environments. `CREOLE_PYTHON` and `PACKAGES` try another version.

use crate::{CREOLE, Ended, finish, folder_with};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The command, with what `.ci/libraries` has fetched.
pub fn with_packages() -> Command {
    let mut command = Command::new(CREOLE);
    command.env("PYTHONPATH", std::env::var_os("PACKAGES").map_or(project("target/libraries/native"), Into::into));
    command
}

fn prints_its_file(script: &str) {
    let (script, mut command) = (project(script), with_packages());
    let expected = fs::read_to_string(script.with_extension("out")).unwrap();
    for mode in ["on", "stress"] {
        let ended =
            finish(command.args(command.get_args().next().is_none().then_some(&script)).env("CREOLE_JIT", mode));
        assert_eq!((ended.status, &ended.output), (Some(0), &expected), "{}", ended.errors);
    }
}

macro_rules! scripts {
    ($($name:ident $path:expr;)*) => {$(
        #[test]
        #[ignore = "needs CPython and packages for it; .ci/run fetches them"]
        fn $name() {
            prints_its_file($path);
        }
    )*};
}

scripts! {
    objects "crates/cli/tests/command/packages/objects.py";
    values "crates/cli/tests/command/packages/values.py";
    exceptions "crates/cli/tests/command/packages/exceptions.py";
    subclasses "crates/cli/tests/command/packages/subclasses.py";
    threads "crates/cli/tests/command/packages/threads.py";
    own_types "crates/cli/tests/command/packages/own_types.py";
    images_and_xml "crates/cli/tests/command/packages/images_and_xml.py";
    from_php "crates/cli/tests/command/packages/from_php.php";
    the_classifier_example "examples/packages/classifier.php";
}

/// The lines of `-v`, up to their details.
fn places(setting: &str, code: &str) -> Vec<String> {
    let ended = finish(with_packages().args(["python", "-v", "-c", code]).env("CREOLE_PACKAGES", setting));
    assert_eq!(ended.status, Some(0), "{ended:?}");
    ended.errors.lines().map(|line| line.split(" 3.").next().unwrap().replace("import ", "")).collect()
}

#[test]
#[ignore = "needs CPython and packages for it; .ci/run fetches them"]
fn a_package_runs_on_creole_whenever_it_can() {
    let optional = "import markupsafe, yaml\nassert not yaml.__with_libyaml__ and 'libpython' not in open('/proc/self/maps').read()
try: import markupsafe._speedups
except ImportError: pass
else: raise AssertionError";
    assert_eq!(places("", optional), ["markupsafe # on Creole", "yaml # on Creole"]);
    assert_eq!(places("yaml=cpython", "import yaml; assert yaml.__with_libyaml__"), ["yaml # in CPython"]);
    for code in ["import pandas, numpy", "import numpy, pandas", "import importlib; import numpy, pandas"] {
        let mut moved: Vec<_> = places("", code).into_iter().filter(|line| line.ends_with("CPython")).collect();
        moved.sort();
        assert_eq!(moved, ["numpy # in CPython", "pandas # in CPython"]);
    }
    let kept = finish(with_packages().args(["python", "-c", "import numpy"]).env("CREOLE_PACKAGES", "numpy=creole"));
    assert!(kept.status == Some(1) && kept.errors.contains("ImportError"), "{kept:?}");
}

/// The last line of the error from importing a package whose extension is for CPython 3.2.
fn refusal(python: Option<&str>) -> String {
    let folder = folder_with("main.py", "import shapes");
    fs::create_dir_all(folder.join("site-packages/shapes")).unwrap();
    fs::write(folder.join("site-packages/shapes/__init__.py"), "from . import _core").unwrap();
    fs::write(folder.join("site-packages/shapes/_core.cpython-32-x86_64-linux-gnu.so"), "").unwrap();
    if let Some(facts) = python {
        let own = folder.join("python3");
        fs::write(
            &own,
            format!("#!/bin/sh\nprintf 'creole-probe\\n{}'", facts.replace("ITSELF", own.to_str().unwrap())),
        )
        .unwrap();
        fs::set_permissions(own, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command = Command::new(CREOLE);
    command.arg("main.py").current_dir(&folder).env_clear().env("PATH", &folder).env("PYTHONPATH", "site-packages");
    let ended = finish(command.env("CREOLE_CACHE_DIR", folder.join("cache")));
    assert_eq!(ended.status, Some(1));
    let line = ended.errors.lines().last().unwrap();
    line.strip_prefix("ImportError: 'shapes' must run in CPython, because it needs shapes._core, but ")
        .expect(&ended.errors)
        .into()
}

#[test]
fn an_import_that_cannot_work_says_why_and_what_to_do() {
    let cases = [
        (None, "no CPython was found", "sudo apt install python3 libpython3-dev"),
        (Some("cpython\\n3.11.2\\nITSELF\\n\\n.so\\n"), "has no shared library", "sudo apt install libpython3.11"),
        (Some("cpython\\n3.8.0\\nITSELF\\nITSELF\\n.so\\n"), "is cpython 3.8.0", "CREOLE_PYTHON=/usr/bin/python3"),
        (
            Some("cpython\\n3.11.2\\nITSELF\\nITSELF\\n.cpython-311.so\\n"),
            "built for cpython-32-",
            "--target 'site-packages' shapes",
        ),
        (
            Some("cpython\\n3.11.2\\nITSELF\\nITSELF\\n.cpython-32-x86_64-linux-gnu.so\\n"),
            "cannot be loaded",
            "/usr/bin/python3",
        ),
    ];
    for (python, cause, cure) in cases {
        let message = refusal(python);
        assert!(message.contains(cause) && message.ends_with(cure), "{message}");
    }
}

/// Makes `.venv` in a new folder, and gives the folder.
fn environment(prepare: fn(&mut Command) -> &mut Command) -> PathBuf {
    let folder = folder_with("main.php", "<?php echo import_py_mod($argv[1])->__version__ ? 'imported' : '';");
    assert_eq!(
        finish(prepare(Command::new(CREOLE).args(["python", "-m", "venv", ".venv"]).current_dir(&folder))),
        Ended::new(0, "", "")
    );
    folder
}

fn install_and_import(folder: &Path, wheel: &str, prepare: fn(&mut Command) -> &mut Command) {
    let mut pip = Command::new(folder.join(".venv/bin/pip"));
    pip.args(["install", "--no-index", "--find-links"]).arg(project("target/libraries/wheels")).arg(wheel);
    let installed = finish(prepare(&mut pip));
    assert_eq!(installed.status, Some(0), "{installed:?}");
    assert_eq!(
        finish(prepare(Command::new(CREOLE).arg(folder.join("main.php")).arg(wheel))),
        Ended::new(0, "imported", "")
    );
}

#[test]
#[ignore = "needs wheels; .ci/run fetches them"]
fn pip_installs_with_and_without_a_cpython() {
    let without: fn(&mut Command) -> &mut Command =
        |command| command.env_remove("CREOLE_PYTHON").env("PATH", "/absent");
    let folder = environment(without);
    install_and_import(&folder, "idna", without);
    install_and_import(&folder, "numpy", |command| command);
    let script = fs::read_to_string(folder.join(".venv/bin/numpy-config")).unwrap();
    assert!(script.lines().take(2).any(|line| line.contains(".venv/bin/python")), "{script}");
}
