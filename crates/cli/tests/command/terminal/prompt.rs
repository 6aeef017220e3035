use super::{CTRL_C, CTRL_D, Terminal, piped};
use crate::{Ended, folder_with};
use std::os::unix::fs::PermissionsExt;

const PHP: &str = "php > ";
const PYTHON: &str = ">>> ";
const MORE: &str = "... ";

fn session(words: &[&str], prompt: &str) -> Terminal {
    let mut terminal = Terminal::start(&folder_with("start.py", "begun = 6\n"), words);
    terminal.until(prompt);
    terminal
}

#[test]
fn every_way_in_leads_to_both_languages() {
    for words in [&[][..], &["repl"], &["php", "-a"]] {
        let mut terminal = session(words, PHP);
        assert_eq!(terminal.answer("$n = 6", PHP), "");
        terminal.answer(":py", PYTHON);
        assert_eq!(terminal.answer("n * 7", PYTHON), "42");
        terminal.press(CTRL_D);
        assert_eq!(terminal.status(), Some(0));
    }
    for words in [&["repl", "py"][..], &["python"], &["python", "-i"]] {
        let mut terminal = session(words, PYTHON);
        terminal.answer("n = 6", PYTHON);
        terminal.answer(":php", PHP);
        assert_eq!(terminal.answer("echo $n * 7;", PHP), "42");
        terminal.press("exit(3);\r");
        assert_eq!(terminal.status(), Some(3));
    }
    assert_eq!(session(&["python", "-i", "start.py"], PYTHON).answer(":php $begun + 1", PYTHON), "7");
}

#[test]
fn an_input_may_have_many_lines() {
    let mut terminal = session(&[], PHP);
    for line in ["function twice($n)", "{", "    return $n * 2;"] {
        terminal.answer(line, MORE);
    }
    terminal.answer("}", PHP);
    terminal.answer(":py", PYTHON);
    for line in ["def more(n):", "\tn += 1", "\treturn twice(n)"] {
        terminal.answer(line, MORE);
    }
    terminal.answer("", PYTHON);
    assert_eq!(terminal.answer("more(20)", PYTHON), "42");
    terminal.press("\x1b[200~a = 1\n\nb = 2\na + b + 96\x1b[201~\r").until("\n99\r\n");
}

#[test]
fn ctrl_c_stops_a_loop_or_drops_a_line_and_loses_nothing_else() {
    let mut terminal = session(&[], PHP);
    terminal.answer("$kept = 41; $turns = 0;", PHP);
    terminal.press("while (true) try { if (++$turns == 300000) echo 'run', \"ning\\n\"; } catch (Throwable) {}\r");
    terminal.until("running");
    terminal.press(CTRL_C).until("Interrupted");
    terminal.until(PHP);
    assert_eq!(terminal.answer("$turns >= 300000", PHP), "true");
    terminal.answer("if (true) { $kept = 0;", MORE);
    terminal.press(CTRL_C).until(PHP);
    terminal.answer(":py", PYTHON);
    terminal.answer("while True: kept = 42 if kept == 42 else print('run' + 'ning') or 42", MORE);
    terminal.press("\r").until("running");
    terminal.press(CTRL_C).until("KeyboardInterrupt");
    terminal.until(PYTHON);
    assert_eq!(terminal.answer(":php $kept", PYTHON), "42");
}

#[test]
fn tab_completes_the_names_of_both_languages() {
    let mut terminal = session(&[], PHP);
    terminal.answer("class Basket { const LIMIT = 3; function weight() { return 12; } } $basket = new Basket;", PHP);
    for (keys, answer) in [("$bas\t->wei\t()", "12"), ("Baske\t::LI\t", "3"), ("strre\t('ab')", "'ba'")] {
        assert_eq!(terminal.answer(keys, PHP), answer);
    }
    terminal.answer(":py", PYTHON);
    terminal.answer("import colors\t", PYTHON);
    for (keys, answer) in [("baske\t.wei\t()", "12"), ("colors\t.rgb_to_y\t(0, 0, 0)[0]", "0.0")] {
        assert_eq!(terminal.answer(keys, PYTHON), answer);
    }
}

#[test]
fn history_lasts_and_is_its_owners_alone() {
    let folder = folder_with("empty", "");
    for keys in ["6 * 7", "\x1b[A"] {
        let mut terminal = Terminal::start(&folder, &[]);
        terminal.until(PHP);
        assert_eq!(terminal.answer(keys, PHP), "42");
    }
    assert_eq!(folder.join("creole/history").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

const SHARING: &str = r#"$rate = 2; $prices = ['a' => 1];
function charge($n) { global $rate; return $n * $rate; }
use Python\collections\Counter;
use function Python\math\hypot as length;
$text = "two
lines";
:py
import math
prices['b'] = 5
rate = 3; charge(2)
Counter('aab')['a'], length(3, 4), text
def bump():
    global rate
    rate += 1
    return rate

class Point:
    x = 7

try:
    1 / 0
except ZeroDivisionError:
    print('caught')

del text
:php
count($prices) . ' ' . $math->floor(2.5) . ' ' . (new Point)->x
$rate = 10; bump(); echo $rate;
for ($rate = $sum = 0; $rate < 3000;) $sum += bump();
$sum
isset($text)
length(6, 8)
<?py
def boxed(): return 'box'
?>
:py boxed(), rate
namespace Shop;
function place() { return __NAMESPACE__; }
place()
"#;

#[test]
fn the_languages_share_variables_imports_and_definitions() {
    let output = "6\n(2, 5.0, 'two\\nlines')\ncaught\n'2 2 7'\n11\n4501500\nfalse\n10.0\n('box', 3000)\n'Shop'\n";
    for mode in ["off", "on", "eager", "stress"] {
        assert_eq!(piped(&["repl"], SHARING, mode), Ended::new(0, output, ""), "with CREOLE_JIT={mode}");
    }
}

#[test]
fn no_error_ends_the_session() {
    let errors = [
        ("throw new Exception('thrown');", "Uncaught Exception: thrown"),
        ("function f() {} function f() {}", "Cannot redeclare function f()"),
        ("str_repeat('x', 1 << 30);", "Allowed memory size"),
        ("function deep() { deep(); } deep();", "Allowed memory size"),
        ("1 +* 2", "Parse error"),
        (":py 1 / 0", "ZeroDivisionError"),
        (":py 1 +", "SyntaxError"),
        (":nothing", "unknown command"),
    ];
    let start = "class Noisy { function __destruct() { echo 'freed'; } } $kept = new Noisy;\n";
    for (input, words) in errors {
        let ended = piped(&["repl"], &format!("{start}{input}\n$kept = null;\n6 * 7"), "on");
        assert!(ended.output.ends_with("freed\n42\n") && ended.status == Some(0), "{ended:?}");
        assert!(ended.output.contains(words) || ended.errors.contains(words), "{ended:?}");
    }
    let twice = "$all = []; while (true) $all[] = str_repeat('x', 1 << 20);\nstrlen(str_repeat('x', 400 << 20))";
    assert_eq!(piped(&["repl"], twice, "on").output.matches("Allowed memory size").count(), 2);
}

#[test]
fn php_keeps_its_options_and_arguments() {
    let ended = piped(&["php", "-d", "precision=3", "-a", "--", "word"], "echo $argv[1], 1 / 3;", "on");
    assert_eq!(ended, Ended::new(0, "word0.333\n", ""));
}

#[test]
fn python_with_piped_input_prompts_as_cpython_does() {
    let input = "def f(x):\n    return [x,\n        2]\n\nf(1)\n_\n";
    assert_eq!(
        piped(&["python", "-i"], input, "on"),
        Ended::new(0, "[1, 2]\n[1, 2]\n", ">>> ... ... ... >>> >>> >>> \n")
    );
    assert_eq!(piped(&["python", "-i"], "n = 6\n:php\n$n * 7\n", "on").output, "42\n");
}
