use super::Terminal;
use crate::folder_with;

const PROGRAM: &str = "<?php
<?py
def scale(n):
    return twice(n) * 10
?>
function twice(int $n, int $by = 2) {
    $result = $n * $by;
    return $result;
}
$sizes = ['small' => 1];
Python\\breakpoint();
$total = scale($sizes['small']);
echo \"total $total\\n\";
";

#[test]
fn pdb_steps_through_both_languages() {
    let mut terminal = Terminal::start(&folder_with("shop.php", PROGRAM), &["shop.php"]);
    assert!(terminal.until("(Pdb) ").contains("shop.php(11){main}()"));
    let dialogue: [(&str, &[&str]); 13] = [
        ("p sizes", &["{'small': 1}"]),
        ("sizes['small'] = 2", &[]),
        ("next", &["shop.php(12){main}()", "-> $total = scale($sizes['small']);"]),
        ("step", &["--Call--", "shop.php(3)scale()"]),
        ("break shop.php:8", &["Breakpoint 1 at "]),
        ("tbreak twice", &["Breakpoint 2 at "]),
        ("continue", &["shop.php(7)twice()"]),
        ("continue", &["shop.php(8)twice()"]),
        ("where", &["(12){main}()", "(4)scale()", "(8)twice()"]),
        ("longlist", &["function twice", "B->", "  9"]),
        ("p $result + n", &["6"]),
        ("result = 7", &[]),
        ("up", &["-> return twice(n) * 10"]),
    ];
    for (command, parts) in dialogue {
        let answer = terminal.answer(command, "(Pdb) ");
        let rest = parts.iter().try_fold(answer.as_str(), |rest, part| Some(rest.split_once(part)?.1));
        assert!(rest.is_some() && !answer.contains("***"), "{command}: {answer}");
    }
    terminal.press("continue\r").until("total 70");
    assert_eq!(terminal.status(), Some(0));
}

#[test]
fn pdb_knows_namespaces_private_properties_and_ctrl_c() {
    let program = "<?php namespace Shop;
class Cart {
    private array $items = ['tea'];
    function add() { return total($this->items); }
}
function total($items) { return count($items); }
\\Python\\breakpoint();
echo 'total ' . (new Cart)->add();
";
    let mut terminal = Terminal::start(&folder_with("shop.php", program), &["shop.php"]);
    terminal.until("(Pdb) ");
    terminal.press("\x03").until("--KeyboardInterrupt--");
    terminal.until("(Pdb) ");
    let dialogue = [
        ("break total", "shop.php:6"),
        ("break Cart::add", "shop.php:4"),
        ("clear 1", "Deleted"),
        ("continue", "add()"),
        ("p $this->items[0]", "'tea'"),
        ("p count($this->items) + total([1, 2]) + 40", "43"),
        ("p self is this", "True"),
    ];
    for (command, part) in dialogue {
        let answer = terminal.answer(command, "(Pdb) ");
        assert!(answer.contains(part) && !answer.contains("***"), "{command}: {answer}");
    }
    terminal.press("continue\r").until("total 1");
}
