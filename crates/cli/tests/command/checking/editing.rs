//! The checker as an editor keeps it.

use creole_check::{Checker, STACK_SIZE};
use std::path::Path;

#[test]
fn findings_follow_edits_to_other_files() {
    let edit = || {
        let (mut checker, [base, child, part]) =
            (Checker::new().unwrap(), ["base.php", "child.php", "part.php"].map(Path::new));
        let rules = |checker: &mut Checker| checker.findings(child).iter().map(|it| it.rule).collect::<Vec<_>>();
        checker.set_source(child, b"<?php class Child extends Base { function f(): Part {} }".into());
        for _ in 0..2 {
            for (path, text, expected) in [
                (base, "final class Base {}", &["final"][..]),
                (base, "class Base { function f(): Base {} }", &[]),
                (part, "class Part extends Base {}", &[]),
                (part, "class Part {}", &["override"]),
            ] {
                checker.set_source(path, format!("<?php {text}").into());
                assert_eq!(rules(&mut checker), expected, "after {text}");
            }
            checker.remove(part);
            assert_eq!(rules(&mut checker), [""; 0]);
        }
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(edit).unwrap().join().unwrap();
}
