//! Programs that are missing, malformed or excessive.

use crate::{Ended, creole, in_every_mode};

#[test]
fn a_missing_file_gets_one_line() {
    let php = Ended::new(1, "", "Could not open input file: gone.php\n");
    assert_eq!(creole("a", "", &["gone.php"]), php);
    assert_eq!(creole("a", "", &["php", "gone.php"]), php);
    let Ended { status, output, errors } = creole("a", "", &["gone.py"]);
    assert_eq!((status, output.as_str(), errors.lines().count()), (Some(2), "", 1));
    assert!(errors.contains("gone.py") && errors.contains("No such file or directory"), "{errors}");
}

/// The source becomes the file's third line and those after it.
fn assert_php_error(source: &str, line: usize, column: usize) {
    let ended = creole("bad.php", &format!("<?php\necho 'has run';\n{source}\n"), &["bad.php"]);
    let report = [ended.output, ended.errors].concat();
    assert!(report.contains(&format!("bad.php:{line}:{column}: ")), "{report}");
    assert!(ended.status == Some(255) && !report.contains("has run"), "{report}");
}

/// The source becomes the file's second line and those after it.
fn assert_python_error(source: &str, line: usize, column: usize) {
    let Ended { status, output, errors } = creole("bad.py", &format!("print('has run')\n{source}\n"), &["bad.py"]);
    assert!(errors.contains(&format!("bad.py\", line {line}\n")) && errors.contains("SyntaxError: "), "{errors}");
    let caret = errors.lines().find_map(|line| line.strip_prefix("    ")?.find('^'));
    assert_eq!((status, output.as_str(), caret), (Some(1), "", Some(column - 1)), "{errors}");
}

#[test]
fn a_syntax_error_in_a_php_file_gives_its_place() {
    assert_php_error("$x = 1 + ;", 3, 10);
    assert_php_error("<?py\ndef f():\n    return 1 $ 2\n?>", 5, 14);
    assert_php_error("$x = <?py= [<?php= 'é' + ; ?>] ?>;", 3, 26);
    assert_php_error("$x = <?py= 1 + 2;", 3, 6);
}

#[test]
fn a_syntax_error_in_a_python_file_gives_its_place() {
    assert_python_error("x = 1 $ 2", 2, 7);
    assert_python_error("<?php\n$x = 1;\n$y = 1 + ;\n?>", 4, 10);
    assert_python_error("x = <?php= 1 + 2", 2, 5);
}

#[test]
fn disasm_gives_the_place_of_a_syntax_error() {
    let Ended { status, output, errors } = creole("bad.py", "\nx = 1 $ 2\n", &["disasm", "bad.py"]);
    assert!(status == Some(1) && output.is_empty() && errors.starts_with("bad.py:2:7: "), "{errors}");
}

#[test]
fn boxes_nest_a_hundred_deep_and_no_deeper() {
    let nested = |innermost| format!("<?php echo {}{innermost}{};", "<?py= <?php= ".repeat(50), " ?>".repeat(100));
    assert_eq!(creole("a.php", &nested("7"), &["a.php"]), Ended::new(0, "7", ""));
    let ended = creole("a.php", &nested("<?py= 7 ?>"), &["a.php"]);
    assert!(ended.status == Some(255) && ended.output.contains("boxes may nest at most 100 deep"), "{ended:?}");
}

#[test]
fn a_function_with_too_many_variables_is_refused() {
    let body: String = (0..32768).map(|number| format!(" v{number} = 0\n")).collect();
    let ended = creole("a.py", &format!("def f():\n{body}"), &["a.py"]);
    assert!(ended.status == Some(1) && ended.errors.contains("at most 32767 variables"), "{ended:?}");
}

#[test]
fn endless_recursion_in_python_is_a_recursion_error() {
    for call in ["f(n + 1)", "list(map(f, [n]))", "<?php= f($n) ?>"] {
        let ended = in_every_mode("a.py", &format!("def f(n):\n    return {call}\nf(0)\n"));
        let last = ended.errors.lines().last().unwrap_or_default();
        assert!(ended.status == Some(1) && last.starts_with("RecursionError: maximum recursion depth"), "{ended:?}");
    }
}

#[test]
fn endless_recursion_in_php_meets_the_memory_limit() {
    // The depth that is reached differs between the modes, so the report must leave the stack out.
    let source = "<?php ini_set('memory_limit', '8M'); ini_set('fatal_error_backtraces', 0);\nfunction f($n) { return f($n + 1) + 1; }\nf(0);";
    let ended = in_every_mode("a.php", source);
    let is_reported = ended.output.contains("Fatal error: Allowed memory size of 8388608 bytes exhausted");
    assert!(ended.status == Some(255) && is_reported, "{ended:?}");
}

// A fiber's native stack is small, so freeing by recursion would overflow it at a depth that is quick to build.
#[test]
fn deeply_nested_data_is_freed() {
    let source = r#"<?php
class Link { public function __construct(public $next) {} }
class Last { public function __destruct() { echo "freed "; } }
<?py
class Node:
    def __init__(self, next): self.next = next
?>
$wrappers = [fn($x) => [$x], fn($x) => new Link($x), <?py= lambda x: [x] ?>, <?py= lambda x: {1: (x,)} ?>, fn($x) => new Node($x)];
foreach ($wrappers as $wrap) {
    for ($i = 0, $nest = new Last; $i < 200000; $i++) { $nest = $wrap($nest); }
    (new Fiber(function () use (&$nest) { $nest = null; echo "at once\n"; }))->start();
}"#;
    assert_eq!(creole("a.php", source, &["a.php"]), Ended::new(0, &"freed at once\n".repeat(5), ""));
}
