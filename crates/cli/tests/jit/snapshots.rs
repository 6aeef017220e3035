//! The optimised IR of each script in `tests/ir` stands beside it. `UPDATE_SNAPSHOTS=1` rewrites it.

use crate::{project, run, text};

fn optimised(name: &str) -> String {
    let script = project("tests/ir").join(name);
    let (ir, snapshot) = (text(&run(&script, "eager", "ir").stderr), script.with_extension("ir"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&snapshot, &ir).unwrap();
    }
    assert_eq!(ir, std::fs::read_to_string(snapshot).unwrap());
    ir
}

fn assert_is_one_loop_without_calls(ir: &str) {
    assert!(ir.contains("inlined mix") && ir.contains("CheckedMul"), "{ir}");
    assert!(!ir.contains("Call ") && !ir.contains("Release"), "{ir}");
}

#[test]
fn a_php_loop_that_calls_python_contains_no_call() {
    assert_is_one_loop_without_calls(&optimised("php_calls_python.php"));
}

#[test]
fn a_python_loop_that_calls_php_contains_no_call() {
    assert_is_one_loop_without_calls(&optimised("python_calls_php.py"));
}

#[test]
fn objects_and_tuples_that_die_in_a_loop_are_not_allocated() {
    let ir = optimised("short_lived.py");
    let run = ir.split("jit: compiled ").find(|part| part.starts_with("run ")).unwrap();
    assert!(run.contains("inlined Point.moved") && !run.contains("Call "), "{ir}");
}
