//! Files that are half typed, or that no person would type.

use super::editor::Editor;

const METHODS: [&str; 7] =
    ["definition", "references", "hover", "completion", "codeAction", "documentSymbol", "semanticTokens/full"];

#[test]
fn names_are_found_around_a_mistake() {
    let mut editor = Editor::with(&[("a.php", "")]);
    let host = "<?php\nclass A {\n  function early($x) {\n    MISTAKE\n  }\n  function late() { $this->last(); }\n  \
        function last() {}\n}\nfunction after() {}\n<?py\nafter()\n?>\n";
    for mistake in [
        "$x->",
        "$y = f($x,",
        "if ($x",
        "if ($x) {",
        "foreach ($x as",
        "$y = [1,",
        "echo \"a",
        "echo 'a",
        "echo 'a\n    echo 'b';",
        "$f = function () {\n      if ($x) {",
        "<?py",
        "<?py\n    def f(",
        "<?py\n    print('a\n    ?>",
        "$y = <?py= x.",
    ] {
        editor.open("a.php", &host.replace("MISTAKE", mistake));
        let extra = mistake.matches('\n').count();
        assert_eq!(editor.definition("a.php", "->‸last"), format!("a.php:{} last", 7 + extra), "after {mistake}");
        assert_eq!(editor.definition("a.php", "\n‸after"), format!("a.php:{} after", 9 + extra), "after {mistake}");
    }
    editor.open("a.php", "<?php\n<?py\nafter()\n\nfunction after() {}\n");
    assert_eq!(editor.definition("a.php", "\n‸after"), "a.php:5 after");
    let host = "def early(x):\n    MISTAKE\n\ndef late(y):\n    return <?php= early($y) ?>\n";
    for mistake in ["x.", "f(x,", "if x", "for", "y = [1,", "print('a", "<?php", "<?php echo $x->", "y = <?php= f("] {
        editor.open("a.py", &host.replace("MISTAKE", mistake));
        assert_eq!(editor.definition("a.py", "= ‸early"), "a.py:1 early", "after {mistake}");
        assert_eq!(editor.definition("a.py", "‸$y"), "a.py:4 y", "after {mistake}");
    }
}

#[test]
fn every_request_is_answered_while_a_file_is_typed_and_cut() {
    let mut editor = Editor::with(&[("a.php", "")]);
    for (name, program) in
        [("a.php", include_str!("programs/names.php.txt")), ("a.py", include_str!("programs/names.py.txt"))]
    {
        let program = program.replace('@', "'😀'").replace('‸', "é");
        for (turn, (at, _)) in program.char_indices().step_by(71).enumerate() {
            let rest = if turn % 2 == 0 { "" } else { &program[program.ceil_char_boundary(at + turn % 23)..] };
            editor.open(name, &[&program[..at], rest].concat());
            for method in METHODS {
                editor.ask_at(method, name, at);
            }
        }
        editor.open(name, &program);
        assert!(editor.hover(name, "‸probe('").contains("probe("));
    }
}

#[test]
fn cycles_and_great_depth_are_answered() {
    let mut editor = Editor::with(&[("a.php", "")]);
    for (name, text) in [
        ("a.php", "<?php class A extends B {} class B extends A {} $a = $a->b(); $a = new A; $a->c".into()),
        ("a.php", format!("<?php $a{}->c", "->b()".repeat(20_000))),
        ("a.php", format!("<?php $a{}->c", " . $a".repeat(20_000))),
        ("a.php", format!("<?php {}$a->c", "if (1) {".repeat(20_000))),
        ("a.php", format!("<?php {}1{} $a->c", "<?py= <?php= ".repeat(200), " ?>".repeat(400))),
        ("a.php", format!("<?php {} $a->c", "<?py\n".repeat(2000))),
        (
            "a.py",
            "class A(A.B): pass\ndef f(): return f()\nfrom a import *\nfrom a import x\nx = y\ny = x or f()\nx.c"
                .into(),
        ),
        ("a.py", format!("{}a.c", "(".repeat(20_000))),
        ("a.py", format!("a{}.c", ".b()".repeat(1000))),
        ("a.py", "\0 a.c".into()),
    ] {
        editor.open(name, &text);
        METHODS.iter().for_each(|method| _ = editor.ask_at(method, name, text.len()));
        assert_eq!(editor.hover(name, &format!("{text}‸")), "");
    }
}
