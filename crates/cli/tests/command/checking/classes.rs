use super::{assert_finds, findings, run_in, tree};

const BASES: (&str, &str) = (
    "lib/bases.php",
    r"<?php namespace Lib;
final class Sealed {}
interface Shape { function area(int $scale): float; }
abstract class Base { abstract function name(): string; final function id() {} function pick(Base $one): Base {} }
class Other {}
trait Loud { function speak() {} public $level = 1; const SIZE = PHP_INT_SIZE; }
trait Soft { function speak() {} }
",
);

#[test]
fn php_classes_are_judged_across_files() {
    let own = r"<?php use Lib\{Sealed, Shape, Base, Other, Loud, Soft};
class A extends Sealed {} #> final: Class A cannot extend final class Lib\Sealed
class B implements Shape {} #> abstract: Class B contains 1 abstract method and must therefore be declared abstract or implement the remaining method (Lib\Shape::area)
class C { use Loud, Soft; } #> trait: Trait method Lib\Soft::speak has not been applied as C::speak, because of collision with Lib\Loud::speak
class D { use Loud, Soft { Loud::speak insteadof Soft; } const SIZE = 8; }
class E { use Loud; public $level = 2; } #> trait: E and Lib\Loud define the same property ($level) in the composition of E. However, the definition differs and is considered incompatible. Class was composed
class F extends Base {
    function name(): int {} #> override: Declaration of F::name(): int must be compatible with Lib\Base::name(): string
    function pick(Base $one): Other {} #> override: Declaration of F::pick(Lib\Base $one): Lib\Other must be compatible with Lib\Base::pick(Lib\Base $one): Lib\Base
}
abstract class G extends Base {
    function id() {} #> final: Cannot override final method Lib\Base::id()
}
class H implements Countable {
    private function count(): int {} #> override: Access level to H::count() must be public (as in class Countable)
}
class I extends Shape {} #> inheritance: Class I cannot extend interface Lib\Shape
function make() {
    return new class extends Sealed {}; #> final: Class Lib\Sealed@anonymous cannot extend final class Lib\Sealed
}
";
    assert_finds(&[BASES, ("own.php", own)]);
}

#[test]
fn one_fault_neither_cascades_nor_hides_others() {
    let own = r"<?php
class A extends Lib\Sealed {} #> final: Class A cannot extend final class Lib\Sealed
class AChild extends A {}
class B extends Lib\Base {} #> abstract: Class B contains 1 abstract method and must therefore be declared abstract or implement the remaining method (Lib\Base::name)
class BChild extends B {
    function pick(int $one): Lib\Base {} #> override: Declaration of BChild::pick(int $one): Lib\Base must be compatible with Lib\Base::pick(Lib\Base $one): Lib\Base
}
class C implements Lib\Shape {
    function area(): float {} #> override: Declaration of C::area(): float must be compatible with Lib\Shape::area(int $scale): float
}
class CChild extends C implements Lib\Shape {}
";
    let broken = "<?php\nclass { #> syntax: syntax error, unexpected token \"{\", expecting identifier\n";
    assert_finds(&[BASES, ("broken.php", broken), ("own.php", own)]);
}

#[test]
fn what_is_unknown_is_no_finding() {
    let own = r"<?php
class A extends Absent implements Lib\Shape {}
class B extends Twice {}
class C extends Sometimes {}
abstract class D extends Lib\Base { function pick(Lib\Base $one): Absent {} }
if (PHP_VERSION_ID < 80000) { class Old extends Lib\Sealed {} }
class Egg extends Hen {}
class Hen extends Egg {}
";
    let one = "<?php final class Twice {} if (rand()) { final class Sometimes {} }";
    assert_finds(&[BASES, ("one.php", one), ("own.php", own), ("two.php", "<?php class Twice {}")]);
}

#[test]
fn a_file_means_its_own_class() {
    let one =
        "<?php final class Base {}\nclass Child extends Base {} #> final: Class Child cannot extend final class Base";
    assert_finds(&[("one.php", one), ("two.php", "<?php class Base {} class Child extends Base {}")]);
}

#[test]
fn classes_are_judged_across_the_line() {
    let python = r"import php
from php.Lib import Base, Sealed, Shape
class A(Sealed): pass #> final: cannot extend final PHP class Lib\Sealed
class B(Shape): pass #> abstract: Can't instantiate abstract class B without an implementation for abstract method 'area'
class C(php.Lib.Shape): #> override: Declaration of Python\shapes\C::area() must be compatible with Lib\Shape::area(), which takes 1 argument
    def area(self): pass
class Partial(Base): pass
class Whole(Partial):
    @decorated
    def name(self): pass
Whole()
Partial() #> abstract: Can't instantiate abstract class Partial without an implementation for abstract method 'name'
class Square:
    def area(self): pass
class Circle:
    def area(self, scale): pass
<?php
class D extends Sealed {} #> final: Class D cannot extend final class Lib\Sealed
?>
";
    let php = r"<?php
class E implements Lib\Shape {
    <?py
    def area(self, scale, unit): pass #> override: Declaration of E::area() must be compatible with Lib\Shape::area(), which takes 1 argument
    ?>
}
class F extends Python\shapes\Square implements Lib\Shape {} #> override: Declaration of Python\shapes\Square::area() must be compatible with Lib\Shape::area(), which takes 1 argument
class G extends Python\shapes\Circle implements Lib\Shape {}
class H extends Python\shapes\Circle implements Countable {} #> abstract: Class H contains 1 abstract method and must therefore be declared abstract or implement the remaining method (Countable::count)
final class Closed {}
<?py
class I(Closed): pass #> final: cannot extend final PHP class Closed
?>
";
    assert_finds(&[BASES, ("own.php", php), ("shapes.py", python)]);
}

#[test]
fn python_classes_are_judged() {
    let own = r"from abc import ABC, abstractmethod
class Truth(bool): pass #> final: type 'bool' is not an acceptable base type
class Top: pass
class Middle(Top): pass
class Knot(Top, Middle): pass #> inheritance: Cannot create a consistent method resolution order (MRO) for bases Top, Middle
class Job(ABC):
    @abstractmethod
    def run(self): pass
class Idle(Job): pass
class Busy(Job):
    def run(self): pass
class Lax:
    @abstractmethod
    def run(self): pass
Idle() #> abstract: Can't instantiate abstract class Idle without an implementation for abstract method 'run'
Busy(), Lax()
";
    assert_finds(&[("own.py", own)]);
}

#[test]
fn a_message_is_the_one_that_running_gives() {
    let programs = [
        ("a.php", "<?php class A { function f(int $a = 1) {} } class B extends A { function f(array $a = []) {} }"),
        ("b.php", "<?php class A { public int $x; } class B extends A { public string $x; }"),
        ("c.php", "<?php interface I { function f(); } enum E implements I {}"),
        ("d.php", "<?php trait T { function f() {} } class A { use T { g as h; } }"),
        ("e.php", "<?php function f(int|float $a) {} f('many');"),
        ("f.php", "<?php str_repeat('a');"),
        ("g.py", "import php\nclass A(php.Countable):\n    def count(self, extra): pass"),
        ("h.py", "def f(a, *, b): pass\nf(1, 2)"),
        ("i.php", "<?php echo <?py= nowhere ?>;"),
    ];
    let folder = tree(&programs);
    for (file, _) in programs {
        let (found, ran) = (findings(&folder, &[file]), run_in(&folder, &[file]));
        let said = (ran.output + &ran.errors).replace("__main__", &file[..1]);
        assert!(found.len() == 1 && said.contains(found[0]["message"].as_str().unwrap()), "{found:#?}\n{said}");
    }
}

#[test]
fn no_guest_code_runs() {
    let php = r"<?php file_put_contents('ran', ''); spl_autoload_register(fn () => touch('ran'));
class Spy { function __construct() { touch('ran'); } function __toString() { touch('ran'); } }
#[Deprecated(new Spy)] trait T { public $a = Absent::X; }
class A { use T; public $a = Absent::Y; <?py import spy ?> }
class B extends Python\spy\Watched {}
function f(string $s = new Spy) {} f(new Spy); f();
";
    let python =
        "open('ran', 'w')\nclass Watched:\n    def __init_subclass__(cls): open('ran', 'w')\nclass C(Watched): pass";
    let files = [("a.php", php), ("spy.py", python), ("encodings/latin_1.py", python), ("b.py", "# coding: koi8-r\n")];
    let folder = tree(&files);
    assert_eq!((findings(&folder, &["."]), folder.join("ran").exists()), (Vec::new(), false));
}
