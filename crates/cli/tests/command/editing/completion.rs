//! Completion, on text that is not finished.

use super::editor::Editor;

const LIBRARY: &str = "<?php
namespace Shop { class Cart {
    const LIMIT = 1; public static $made; public $items; protected $inner; private $secret;
    function add() {} static function make() {}
} }
namespace { function qx_function() {} $qx_global = 1; }";

fn editor() -> Editor {
    Editor::with(&[
        ("lib.php", LIBRARY),
        ("helpers.py", "def helper(): pass\nclass Tool:\n    def use_it(self): pass\n"),
    ])
}

#[test]
fn exactly_the_names_in_reach_are_offered() {
    let mut editor = editor();
    for (name, text, expected) in [
        ("a.php", "<?php function f($qx_a) { $qx_b = 1; $qx‸ } function g($qx_c) {}", "$qx_a $qx_b"),
        ("a.php", "<?php $qx‸", "$qx_global"),
        ("a.php", "<?php function f($qx_a) {\n  <?py\n  print(qx_‸\n  ?>\n}", "qx_a qx_function qx_global"),
        (
            "a.php",
            "<?php function f($qx_a) {\n  <?py\n  import json as qx_json\n  qx_‸\n}",
            "qx_a qx_json qx_function qx_global",
        ),
        ("a.php", "<?php function f() { <?py import json as qx_json ?> $qx_a = 1; $qx_‸ }", "$qx_a"),
        ("a.py", "qx_a = 1\ndef f(qx_b):\n    return qx_‸\n", "qx_a qx_b"),
        ("a.py", "qx_a = 1\ndef f(qx_b):\n    return <?php= $qx_‸ ?>\n", "$qx_a $qx_b"),
        ("a.py", "qx_a = 1\ndef qx_f():\n    return <?php= qx_‸\n", "qx_f qx_function"),
        ("a.py", "import php\nphp.qx_‸", "qx_function qx_global"),
        ("a.py", "from php.Shop import ‸", "Cart"),
        ("a.py", "from helpers import ‸", "Tool helper"),
        ("a.php", "<?php use Python\\helpers\\‸", "Tool helper"),
        ("a.php", "<?php new Shop\\‸", "Cart"),
        ("a.php", "<?php // qx_‸", ""),
        ("a.py", "'qx_‸'", ""),
        ("a.php", "<?php\n<?py def qx_boxed(): pass ?>\nqx_‸", "qx_boxed qx_function"),
    ] {
        assert_eq!(editor.completions(name, text).join(" "), expected, "in {text}");
    }
}

#[test]
fn members_follow_visibility_and_inheritance() {
    let mut editor = editor();
    for (name, text, expected) in [
        ("a.php", "<?php $c = new Shop\\Cart; $c->‸", "add items make"),
        ("a.php", "<?php function f(Shop\\Cart $c) {\n  if ($c->‸\n  return 1;\n}", "add items make"),
        ("a.php", "<?php function f(Shop\\Cart $c) {\n  $c->‸\n  $other = 1;\n}", "add items make"),
        ("a.php", "<?php $c = new Shop\\Cart; echo \"a $c->i‸ b\";", "items"),
        ("a.php", "<?php Shop\\Cart::‸", "$made LIMIT make"),
        (
            "a.php",
            "<?php class B extends Shop\\Cart { private $own; function f() { $this->‸ } }",
            "add f inner items make own",
        ),
        ("a.php", "<?php class B extends Shop\\Cart {\n <?py\n def f(self): self.i‸\n ?>\n}", "inner items"),
        ("a.php", "<?php (new Python\\helpers\\Tool)->‸", "use_it"),
        ("a.php", "<?php $t = <?py= __import__ ?>; <?py from helpers import Tool; t = Tool() ?> $t->‸", "use_it"),
        (
            "a.py",
            "class A:\n    def f(self):\n        self.x = 1\n        self.‸\n    <?php function g() {} ?>\n",
            "f g x",
        ),
    ] {
        assert_eq!(editor.completions(name, text).join(" "), expected, "in {text}");
    }
}

#[test]
fn builtins_modules_and_keywords_are_offered() {
    let mut editor = editor();
    for (name, text, expected) in [
        ("a.php", "<?php array_ma‸", "array_map"),
        ("a.php", "<?php forea‸", "foreach"),
        ("a.php", "<?php function f() { $_GE‸", "$_GET"),
        ("a.php", "<?php namespace N; new ArrayObj‸", "\\ArrayObject"),
        ("a.php", "<?php use Shop\\Cart; new Cart‸", "Cart"),
        ("a.php", "<?php new Cart‸", "\\Shop\\Cart"),
        ("a.php", "<?php Python\\collections\\Cou‸", "Counter"),
        ("a.php", "<?php <?py= enumer‸ ?>;", "enumerate"),
        ("a.php", "<?php <?py= array_ma‸ ?>;", "array_map"),
        ("a.py", "x = <?php= enumer‸ ?>", "enumerate"),
        ("a.py", "import helpe‸", "helpers"),
        ("a.py", "import itertoo‸", "itertools"),
        ("a.py", "import os\nos.path.joi‸", "join"),
        ("a.py", "import os\nos.getcw‸", "getcwd"),
        ("a.py", "from collections import deque\ndeque().popl‸", "popleft"),
        ("a.py", "words = []\nwords.app‸", "append"),
    ] {
        assert_eq!(editor.completions(name, text).first().map(String::as_str), Some(expected), "in {text}");
    }
}
