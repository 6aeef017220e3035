use super::assert_finds;

const LIBRARY: (&str, &str) = (
    "lib.php",
    r"<?php
function twice(int $n): int { return 2 * $n; }
function total(array $items, float ...$more) {}
function fill(&$out) {}
function draw(Shape $shape) {}
interface Shape { function scale(float $by); }
final class Name { function __construct(public string $text) {} static function of(string $text): self {} }
class Account { function pay(int $cents) {} function close(int $day) {} }
class Savings extends Account { function close(int|array $day = 0) {} }
enum Suit { case Hearts; }
",
);

#[test]
fn php_calls_must_have_their_arguments() {
    let own = r"<?php
twice(); #> arity: Too few arguments to function twice(), 0 passed and exactly 1 expected
twice(1, 2); twice(n: 1); twice(...$all);
twice(m: 1); #> arity: Unknown named parameter $m
strlen('a', 'b'); #> arity: strlen() expects exactly 1 argument, 2 given
new Name; #> arity: Too few arguments to function Name::__construct(), 0 passed and exactly 1 expected
Name::of(); #> arity: Too few arguments to function Name::of(), 0 passed and exactly 1 expected
$account = new Account;
$account->close(); #> arity: Too few arguments to function Account::close(), 0 passed and exactly 1 expected
function visit(Account $account, ?Shape $shape, $untyped) {
    $account->pay(); #> arity: Too few arguments to function Account::pay(), 0 passed and exactly 1 expected
    $account->close();
    $shape?->scale(); #> arity: Too few arguments to function Shape::scale(), 0 passed and exactly 1 expected
    $untyped->pay();
}
class Loan extends Account {
    function pay(int $cents) {
        parent::pay(); #> arity: Too few arguments to function Account::pay(), 0 passed and exactly 1 expected
        $this->pay(); #> arity: Too few arguments to function Loan::pay(), 0 passed and exactly 1 expected
    }
}
";
    assert_finds(&[LIBRARY, ("own.php", own)]);
}

#[test]
fn php_calls_must_pass_declared_types() {
    let weak = r"<?php
twice('12'); twice(1.0); twice(true);
twice('many'); #> type: twice(): Argument #1 ($n) must be of type int, string given
twice(null); #> type: twice(): Argument #1 ($n) must be of type int, null given
total([], 1, [2]); #> type: total(): Argument #3 must be of type float, array given
total(items: twice(1)); #> type: total(): Argument #1 ($items) must be of type array, int given
draw(new Account); #> type: draw(): Argument #1 ($shape) must be of type Shape, Account given
draw(Suit::Hearts); #> type: draw(): Argument #1 ($shape) must be of type Shape, Suit given
total(Name::of('a')->text); #> type: total(): Argument #1 ($items) must be of type array, string given
function typed(string $text, Account $account, ?Name $name, array $rows) {
    twice($text); draw($account);
    draw($name); #> type: draw(): Argument #1 ($shape) must be of type Shape, Name|null given
    foreach ($rows as $row) {
        total($text); #> type: total(): Argument #1 ($items) must be of type array, string given
    }
    $account->close([]);
    $local = function (array $items) {};
    $local(1); #> type: {closure:typed():17}(): Argument #1 ($items) must be of type array, int given
}
";
    let strict = r"<?php declare(strict_types=1);
twice('12'); #> type: twice(): Argument #1 ($n) must be of type int, string given
total([], 1);
new Exception([]); #> type: Exception::__construct(): Argument #1 ($message) must be of type string, array given
";
    assert_finds(&[LIBRARY, ("strict.php", strict), ("weak.php", weak)]);
}

#[test]
fn a_variable_that_may_have_changed_is_unknown() {
    let own = r"<?php
function by_reference() { $a = null; fill($a); total($a); }
function by_builtin() { $a = null; preg_match('/a/', 'a', $a); total($a); }
function by_stranger() { $a = null; absent($a); total($a); }
function by_element() { $a = null; $a[] = 1; total($a); }
function by_branch($c) { $a = 1; if ($c) { $a = []; } total($a); }
function by_loop($rows) { $a = 1; foreach ($rows as $i => $row) { if ($i) { total($a); } $a = []; } }
function by_goto($c) { $a = 1; start: if ($c--) { total($a); } $a = []; goto start; }
function by_handler() { $a = 1; try { $a = []; absent(); $a = 1; } catch (Absent) { total($a); } }
function by_closure() { $a = 1; (function () use (&$a) { $a = []; })(); total($a); }
function by_table($all) { $a = 1; extract($all); total($a); $b = 1; include $all; total($b); }
function by_name($n) { $a = 1; $$n = []; total($a); }
function by_box() { $a = 1; <?py a = [] ?> total($a); }
function guarded(string $a) { $b = null; if (is_array($a)) { total($a); } if ($b) { total($b); } }
function change() { global $shared; $shared = []; }
$shared = 1; change(); total($shared);
";
    assert_finds(&[LIBRARY, ("own.php", own)]);
}

#[test]
fn a_failure_that_may_be_caught_or_avoided_is_no_finding() {
    let php = r"<?php
try { twice(); } catch (ValueError | TypeError) {}
try { twice(); } catch (ValueError) {} finally {} #> arity: Too few arguments to function twice(), 0 passed and exactly 1 expected
function old() { if (PHP_VERSION_ID < 80000) { strlen(); } }
if (!function_exists('maybe')) { function maybe($a) {} }
maybe();
";
    let python = r"def f(a): pass
try: f()
except (ValueError, TypeError): pass
try: f()
except: pass
with raises(TypeError): f()
raises(TypeError, lambda: f())
try: f() #> arity: f() missing 1 required positional argument: 'a'
except KeyError as error: pass
with open('a'): f() #> arity: f() missing 1 required positional argument: 'a'
";
    assert_finds(&[LIBRARY, ("own.php", php), ("own.py", python)]);
}

#[test]
fn python_calls_are_judged_across_modules() {
    let tools = r"def add(a: int, b=0, *, exact=False): pass
class Point:
    def __init__(self, x, y): pass
    def move(self, by):
        self.move() #> arity: Point.move() missing 1 required positional argument: 'by'
    @staticmethod
    def origin(): pass
    @classmethod
    def parse(cls, text):
        cls(text) #> arity: Point.__init__() missing 1 required positional argument: 'y'
class Empty: pass
";
    let own = r"import pack.tools
from pack import add, tools as t
add('annotations are hints')
add() #> arity: add() missing 1 required positional argument: 'a'
pack.tools.add(1, 2, 3) #> arity: add() takes from 1 to 2 positional arguments but 3 were given
t.add(1, exakt=True) #> arity: add() got an unexpected keyword argument 'exakt'
t.Point.origin(1) #> arity: Point.origin() takes 0 positional arguments but 1 was given
t.Point.parse() #> arity: Point.parse() missing 1 required positional argument: 'text'
t.Empty(1) #> arity: Empty() takes no arguments
len() #> arity: len() takes exactly one argument (0 given)
class Refusal(Exception):
    def __init__(self, why): pass
Refusal() #> arity: Refusal.__init__() missing 1 required positional argument: 'why'
class Pixel(t.Point):
    def __init__(self, x, y):
        super().__init__(x) #> arity: Point.__init__() missing 1 required positional argument: 'y'
        t.Point.__init__(self, x, y)
def main():
    def inner(a): pass
    def later():
        inner() #> arity: main.<locals>.inner() missing 1 required positional argument: 'a'
    point = t.Point(1, 2)
    point.move(1, by=2) #> arity: Point.move() got multiple values for argument 'by'
";
    assert_finds(&[("own.py", own), ("pack/__init__.py", "from .tools import add"), ("pack/tools.py", tools)]);
}

#[test]
fn python_that_may_be_rebound_is_unknown() {
    let own = r"import json, absent
@absent.wrap
def decorated(a): pass
def rebound(a): pass
rebound = absent.wrap(rebound)
def changed(a): pass
def change():
    global changed
    changed = print
if absent.flag:
    def sometimes(a): pass
earlier = len
def len(): pass
class Base:
    def __init__(self): self.hook = print
    def hook(self): pass
    def step(self): pass
    def patched(self): pass
    def run(self): self.hook(1), self.step(1), self.patched(1)
class Child(Base):
    def step(self, a): pass
class Made:
    def __new__(cls, *all): pass
class Governed(metaclass=absent.Meta): pass
@absent.dataclass
class Record: pass
Base.patched = print
def defaulted(a):
    def inner(b): pass
    inner.__defaults__ = (1,)
    inner()
defaulted.__defaults__ = (1,)
defaulted()
class Count(int): pass
Count(1)
decorated(), rebound(), changed(), sometimes(), earlier([]), Made(1), Governed(1), Record(1), json.dumps(1)
";
    assert_finds(&[("json.py", "def dumps(): pass"), ("own.py", own), ("star.py", "from absent import *\nlen()")]);
}

#[test]
fn calls_are_judged_across_the_line() {
    let python = r"import php
from php import Account
def greet(name): pass
class Greeter:
    def __init__(self, name): pass
    <?php function wave(int $times) {} ?>
php.twice() #> arity: Too few arguments to function twice(), 0 passed and exactly 1 expected
php.twice('12'), php.total((1, 2)), php.total(dict())
php.twice([1]) #> type: twice(): Argument #1 ($n) must be of type int, array given
Account().pay(None) #> type: Account::pay(): Argument #1 ($cents) must be of type int, null given
php.draw(Greeter('a')) #> type: draw(): Argument #1 ($shape) must be of type Shape, Python\tools\Greeter given
Greeter('a').wave('many') #> type: wave(): Argument #1 ($times) must be of type int, string given
<?php greet(); ?> #> arity: greet() missing 1 required positional argument: 'name'
";
    let php = r"<?php use function Python\tools\greet;
greet(1, 2); #> arity: greet() takes 1 positional argument but 2 were given
new Python\tools\Greeter; #> arity: Greeter.__init__() missing 1 required positional argument: 'name'
class Till {
    <?py
    def add(self, cents: int, to: Account):
        to.pay() #> arity: Too few arguments to function Account::pay(), 0 passed and exactly 1 expected
    ?>
}
(new Till)->add([], new Account); #> type: Till::add(): Argument #1 ($cents) must be of type int, array given
<?py
def hinted(n: int): pass
?>
hinted('a hint', 'surplus');
hinted(); #> arity: hinted() missing 1 required positional argument: 'n'
function boxed(array $rows) {
    return <?py= twice(rows) ?>; #> type: twice(): Argument #1 ($n) must be of type int, array given
}
$tools = import_py_mod('tools');
$tools->greet(); #> arity: greet() missing 1 required positional argument: 'name'
";
    assert_finds(&[LIBRARY, ("own.php", php), ("tools.py", python)]);
}
