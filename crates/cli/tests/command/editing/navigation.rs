//! Definitions, references, hovers and symbols.

use super::editor::{Editor, list};
use serde_json::{Value, json};

const SHOP: &str = r#"<?php
namespace Shop;
/** Holds *items*. ``` <b>x</b> */
class Cart {
    const LIMIT = 3;
    public static int $made = 0;
    /** @var Item[] */
    public array $items = [];
    public function __construct(public ?Item $first = null) {}
    public function add(Item $item): static { return $this; }
    public static function make() { return new self; }
}
class Item { public function price(): float { return 1.0; } }
enum Size { case Small; public function label() {} }
function checkout(Cart $cart, $express = false) {}
define('CURRENCY', 'EUR');
"#;

const PRICING: &str = r#"from php.Shop import Cart, Item as Article
import php

class Rule:
    """Lowers a price."""
    def __init__(self, rate: float):
        self.rate = rate
    def apply(self, cart: Cart) -> "Rule":
        for item in cart.items:
            item.price()
        return self

def best(articles: list[Article]):
    php.Shop.checkout(Cart(first=articles[0]), express=True)
    articles[0].price()
    return Rule(php.CURRENCY)
"#;

const MAIN: &str = r#"<?php
use Shop\{Cart, Size as S};
use Python\tools\pricing\Rule;
use function Python\tools\pricing\best;
$cart = Cart::make()->add(new Shop\Item);
echo $cart->first->price(), Cart::LIMIT, Cart::$made, S::Small->label(), CURRENCY, "{$cart->items[0]->price()}";
(new Rule(rate: 2))->apply($cart)->rate;
import_py_mod('tools.pricing')->best([])->apply($cart);
best([]);
function untyped($anything) { $anything->label(); }
<?py
import json
from tools import pricing as p
json.dumps(p.best(cart.items))
?>
"#;

fn shop() -> Editor {
    Editor::with(&[
        ("main.php", MAIN),
        ("lib/Shop.php", SHOP),
        ("tools/pricing.py", PRICING),
        ("tools/__init__.py", ""),
    ])
}

#[test]
fn php_reaches_both_languages() {
    let mut editor = shop();
    for (place, expected) in [
        ("{‸Cart,", "lib/Shop.php:4 Cart"),
        ("Cart::‸make", "lib/Shop.php:11 make"),
        ("->‸add", "lib/Shop.php:10 add"),
        ("Shop\\‸Item", "lib/Shop.php:13 Item"),
        ("echo $c‸art", "main.php:5 $cart"),
        ("->‸first", "lib/Shop.php:9 $first"),
        ("first->price‸", "lib/Shop.php:13 price"),
        ("[0]->‸price", "lib/Shop.php:13 price"),
        ("::‸LIMIT", "lib/Shop.php:5 LIMIT"),
        ("::‸$made", "lib/Shop.php:6 $made"),
        ("‸S::Small", "lib/Shop.php:14 Size"),
        ("Small->‸label", "lib/Shop.php:14 label"),
        ("anything->‸label", "lib/Shop.php:14 label"),
        ("‸CURRENCY", "lib/Shop.php:16 CURRENCY"),
        ("new ‸Rule", "tools/pricing.py:4 Rule"),
        ("(‸rate:", "tools/pricing.py:6 rate"),
        (")->‸rate", "tools/pricing.py:7 rate"),
        ("tools.‸pricing", "tools/pricing.py:1"),
        ("[])->‸apply", "tools/pricing.py:8 apply"),
        ("\n‸best(", "tools/pricing.py:13 best"),
        ("p.‸best", "tools/pricing.py:13 best"),
        ("cart.‸items", "lib/Shop.php:8 $items"),
    ] {
        assert_eq!(editor.definition("main.php", place), expected, "at {place}");
    }
    let in_library = editor.definition("main.php", "json.‸dumps");
    assert!(
        in_library.starts_with(".cache/library/json/__init__.py:") && in_library.ends_with(" dumps"),
        "{in_library}"
    );
}

#[test]
fn python_reaches_php_only_through_its_module() {
    let mut editor = shop();
    for (place, expected) in [
        ("cart: ‸Cart", "lib/Shop.php:4 Cart"),
        ("list[‸Article", "lib/Shop.php:13 Item"),
        ("item.‸price", "lib/Shop.php:13 price"),
        ("Shop.‸checkout", "lib/Shop.php:15 checkout"),
        ("‸express=", "lib/Shop.php:15 $express"),
        ("php.‸CURRENCY", "lib/Shop.php:16 CURRENCY"),
    ] {
        assert_eq!(editor.definition("tools/pricing.py", place), expected, "at {place}");
    }
    editor.open("plain.py", "CURRENCY\nx = <?php= CURRENCY ?>\n");
    assert_eq!(editor.definition("plain.py", "‸CURRENCY\n"), "");
    assert_eq!(editor.definition("plain.py", "= ‸CURRENCY"), "lib/Shop.php:16 CURRENCY");
}

#[test]
fn imports_are_followed_through_packages_and_environments() {
    let mut editor = Editor::with(&[
        (
            "app/main.py",
            "from pack import tool, starred, sub, nothing\nimport installed.deep\ntool(starred, sub.y, installed.deep.z, nothing)\n",
        ),
        ("app/pack/__init__.py", "from .tool import tool\nfrom .star import *\nfrom . import sub, nothing\n"),
        ("app/pack/tool.py", "def tool(): pass\n"),
        ("app/pack/star.py", "from . import *\nstarred = 1\n"),
        ("app/pack/sub.py", "y = 1\n"),
        (".venv/lib/python3.14/site-packages/installed/deep.py", "z = 1\n"),
    ]);
    assert_eq!(editor.definition("app/main.py", "\n‸tool("), "app/pack/tool.py:1 tool");
    assert_eq!(editor.definition("app/main.py", "(‸starred"), "app/pack/star.py:2 starred");
    assert_eq!(editor.definition("app/main.py", "sub.‸y"), "app/pack/sub.py:1 y");
    assert_eq!(editor.definition("app/main.py", "deep.‸z"), ".venv/lib/python3.14/site-packages/installed/deep.py:1 z");
    assert_eq!(editor.definition("app/main.py", "‸nothing)"), "app/pack/__init__.py:3 nothing");
}

#[test]
fn references_cross_languages_files_and_aliases() {
    let mut editor = shop();
    assert_eq!(
        editor.references("lib/Shop.php", "function ‸price"),
        "lib/Shop.php:13 price, main.php:6 price, main.php:6 price, tools/pricing.py:10 price, tools/pricing.py:15 price"
    );
    assert_eq!(
        editor.references("tools/pricing.py", "list[‸Article"),
        "lib/Shop.php:7 Item, lib/Shop.php:9 Item, lib/Shop.php:10 Item, lib/Shop.php:13 Item, main.php:5 Shop\\Item, \
         tools/pricing.py:1 Item, tools/pricing.py:1 Article, tools/pricing.py:13 Article"
    );
    assert_eq!(
        editor.references("main.php", "‸$cart ="),
        "main.php:5 $cart, main.php:6 $cart, main.php:6 $cart, main.php:7 $cart, main.php:8 $cart, main.php:14 cart"
    );
    assert_eq!(editor.references("lib/Shop.php", "‸$express"), "lib/Shop.php:15 $express, tools/pricing.py:14 express");
    let place = json!({
        "textDocument": {"uri": editor.uri("lib/Shop.php")},
        "position": {"line": 14, "character": 10},
        "context": {"includeDeclaration": false},
    });
    let uses = editor.request("textDocument/references", place);
    assert_eq!(editor.described(&uses), ["tools/pricing.py:14 checkout"]);
}

#[test]
fn a_class_is_followed_through_long_chains() {
    let classes =
        "<?php class Other { function end() {} }\nclass Query { function next(): static {} function end() {} }";
    let chains = format!("$q = new Query; {} $q{}->end();", "$q = $q->next();".repeat(30), "->next()".repeat(30));
    let mut editor = Editor::with(&[("a.php", &format!("{classes}\n{chains}"))]);
    assert_eq!(editor.definition("a.php", "->‸end"), "a.php:2 end");
}

#[test]
fn a_hover_shows_the_heading_and_keeps_the_doc_as_text() {
    let mut editor = shop();
    assert_eq!(
        editor.hover("tools/pricing.py", "cart: ‸Cart"),
        "```php\nclass Cart\n```\n\n````text\nShop\\Cart\n\nHolds *items*. ``` <b>x</b>\n````"
    );
    assert_eq!(editor.hover("main.php", "new ‸Rule"), "```python\nclass Rule\n```\n\n```text\nLowers a price.\n```");
    assert!(editor.hover("main.php", "(‸cart.items").contains("Holds Shop\\Cart"));
    assert!(editor.hover("main.php", "->‸apply").contains("def apply(self, cart: Cart) -> \"Rule\""));
}

#[test]
fn builtins_have_hovers() {
    let source = "<?php\n(new PDO(''))->prepare('')->fetch(PHP_EOL); Python\\math\\sqrt(1);\n<?py str_replace(len(''.split())) ?>";
    let mut editor = Editor::with(&[("a.php", source)]);
    for (place, expected) in [
        ("‸fetch", "In PDOStatement"),
        ("‸PHP_EOL", r#"const PHP_EOL = "\n""#),
        ("‸str_replace", "function str_replace($search, $replace, $subject, &$count = …)"),
        ("‸sqrt", "def sqrt(x)"),
        ("‸len", "def len(object)"),
        ("‸split", "In str"),
    ] {
        let hover = editor.hover("a.php", place);
        assert!(hover.contains(expected), "at {place}: {hover}");
    }
}

#[test]
fn positions_count_utf16_units_and_any_line_end() {
    let php = "<?php\n/* é😀 */ $größe = '😀'; function 名前() {}\n<?py\n  s = f'''😀\n  é{größe}''' + \\\n '😀' + 名前()\n?>\necho '😀', $s;\n";
    for line_end in ["\n", "\r\n"] {
        let mut editor = Editor::with(&[("a.php", &php.replace('\n', line_end)), ("b.py", "\u{feff}é = 1\n")]);
        assert_eq!(editor.references("a.php", "{grö‸ße"), "a.php:2 $größe, a.php:5 größe");
        assert_eq!(editor.references("a.php", "+ 名‸前"), "a.php:2 名前, a.php:6 名前");
        editor.edit("a.php", "'😀', $s", "'😀😀', $s, Python\\b\\é()");
        assert_eq!(editor.references("a.php", "‸$s,"), "a.php:4 s, a.php:8 $s");
        assert_eq!(editor.ask("definition", "a.php", "b\\‸é")[0]["range"]["start"], json!({"line": 0, "character": 0}));
    }
}

fn tree(symbols: &Value) -> String {
    let branch = |symbol: &Value| match tree(&symbol["children"]) {
        children if children.is_empty() => symbol["name"].as_str().unwrap().to_owned(),
        children => format!("{}({children})", symbol["name"].as_str().unwrap()),
    };
    list(symbols).iter().map(branch).collect::<Vec<_>>().join(" ")
}

#[test]
fn symbols_nest_through_boxes() {
    let source = "<?php\nconst K = 1;\n$v = 1; $v = 2;\nclass A {\n  function __construct(public $p) { $local = 1; }\n  \
        <?py\n  def m(self): pass\n  ?>\n}\n<?py\nclass B:\n  def __init__(self): self.q = 1\n  <?php function n() {} ?>\n?>\n";
    let mut editor = Editor::with(&[("a.php", source)]);
    let symbols = editor.ask_at("documentSymbol", "a.php", 0);
    assert_eq!(tree(&symbols), "K $v A(__construct $p m) B(__init__ q n)");
    assert_eq!(symbols[2]["children"][2]["kind"], 6, "a def in a class is a method");
}

#[test]
fn the_index_follows_edits_and_the_disk() {
    let mut editor = Editor::with(&[("a.php", "<?php f();"), ("old/b.php", "<?php function f() {}")]);
    editor.open("old/b.php", "<?php\nfunction f() {}");
    assert_eq!(editor.definition("a.php", "‸f("), "old/b.php:2 f");
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("old/b.php")}}));
    std::fs::remove_dir_all(editor.folder.join("old")).unwrap();
    editor.write("new/c.php", "<?php function f() {}");
    let changes = json!([{"uri": editor.uri("old"), "type": 3}, {"uri": editor.uri("new"), "type": 1}]);
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": changes}));
    assert!((0..1000).any(|_| editor.definition("a.php", "‸f(") == "new/c.php:1 f"));
    editor.open("untitled:One", "<?php f();");
    assert_eq!(editor.references("a.php", "‸f("), "untitled:One:1 f, a.php:1 f, new/c.php:1 f");
}
