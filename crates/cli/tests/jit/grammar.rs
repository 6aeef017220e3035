//! The forms of random programs, each in PHP and in Python. A backtick starts a symbol: a small letter is an
//! expression of one kind, and its capital a variable of that kind. `X` is a statement, and `B` a block.

type Form = (&'static str, &'static str);

pub const PRELUDE: &str = r#"<?php
class Base {
    public static int $alive = 0;
    public static $log = 0;
    public $next = null;
    public int $count = 0;
    public function __construct(public $value, public int $name = 1) { self::$alive++; }
    public function __destruct() { self::$alive--; self::$log = (self::$log * 31 + $this->name) & 0xFFFFFF; }
    public function bump(int $by): int { return $this->count = ($this->count + $by) & 0xFFFF; }
}
class Derived extends Base {
    <?py
    def bump(self, by):
        return (self.count ^ by) & 0xFFF
    ?>
}
class Light {
    public $next = null;
    public int $count = 1;
    public function __construct(public $value) {}
    public function bump(int $by): int { return $this->count = ($this->count * 3 + $by) & 0xFFF; }
}
class Oops extends Exception {}
abstract class Kind {
    public int $size = 1;
    public $held = null;
    public function grow(int $by): int { return $this->size = ($this->size + $by) & 0xFFF; }
}
class K0 extends Kind {}
class K1 extends Kind { public $more = 1; }
class K2 extends K1 { public function grow(int $by): int { return $by & 7; } }
class K3 extends Kind { public function grow(int $by): int { return $this->size ^= $by & 0xFF; } }
class K4 extends K3 {}
class K5 extends K2 {}
class K6 extends Kind { public function __set($name, $value) {} }
class K7 extends K4 {}
class K8 extends K0 {}
function kind(int $n): Kind { static $turn = 0; return new ('K' . ($n + $turn++ & 0xFFFF) % 9); }
function weigh(Kind $kind, $held): int { $kind->held = $held; return $kind->grow(3) + $kind->size + ($kind instanceof K3); }
function halve($n, $times) { for ($k = 0; $k < $times; $k++) { $n = $n * 3 - $k; } return $n; }
function odd(array $items) { foreach ($items as $k => $item) { if ($k & 1) yield "k$k" => $item; } }
function swap(&$a, &$b) { $t = $a; $a = $b; $b = $t; }
function put(array &$items, int $at, $item): void { $items[$at] = $item; }
function upto(int $n, $last) { for ($k = 0; $k < $n; $k++) { yield $k; } yield $last; }
function relay(int $n, $last) { $sent = yield from upto($n, $last); yield $sent; }
function named($first, $second = 2, ...$rest) { return count($rest) ? $first : $second; }
function show($v) {
    if (is_object($v)) return 'o';
    if (!is_array($v)) return var_export($v, true);
    $text = '[';
    foreach ($v as $k => $item) $text .= $k . ':' . (is_array($item) ? count($item) : show($item)) . ',';
    return $text . ']';
}
<?py
class Plain:
    def __init__(self, value, name=2):
        self.value = value
        if name > 2:
            self.extra = name
        self.count = 0
        self.next = None

    def bump(self, by):
        self.count = (self.count - by) & 0xFF
        return self.count


class Fancy(Plain):
    def __init__(self, value, *, name=3):
        super().__init__(value, name=name)

    @property
    def twice(self):
        if self.count == 5:
            raise AttributeError('twice')
        return self.count * 2

    def __call__(self, by, *more, **named):
        return super().bump(by + len(more) + len(named))

    def __bool__(self):
        return self.count & 1 == 0


class Shape:
    sides = 0

    def __init__(self, size):
        self.size = size

    def area(self):
        return self.size * self.sides


class Trouble(Exception):
    def __init__(self, level, *, quiet=False):
        if not quiet:
            super().__init__('trouble', level)
        self.level = level


SHAPES = [type(f'S{n}', (Shape,), {'sides': n} if n & 1 else {'area': lambda self: 7}) for n in range(11)]


def measure(n, size):
    SHAPES.append(SHAPES.pop(0))
    shape = SHAPES[n % 11](size)
    if n % 13 == 12:
        SHAPES[0].sides = size & 7
    return shape.area() + shape.sides + isinstance(shape, SHAPES[2])


def twice(function, n):
    total = n

    def add(by):
        nonlocal total
        total += by
        return total

    return add(function(1)) + add(function(2))


def pairs(n, last):
    for k in range(n):
        if k != 2:
            yield k, last
    if last is None:
        raise Trouble(n)


class Countdown:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1
        return self.left


def chained(n, last):
    yield from each(n, last)
    yield from [last]
    return n


def each(n, last):
    try:
        for k in range(n):
            yield k * 2
        yield last
    finally:
        Base.log = (Base.log * 3 + n) & 0xFFFFFF


def first(items: list, default=7):
    return items[0] if items else default
?>
$shared = 3;
"#;

pub const MAIN: &str = r#"
function main() {
    $others = [1, 2, 3, 2.5, 'é', null, true, PHP_INT_MAX, "\xff", [4], -9, '7'];
    for ($turn = 0; $turn < 36; $turn++) {
        [$l, $d, $o] = [[$turn, 1, 2, 3], ['k' => $turn, 'a' => 1], new Base($turn)];
        try {
            echo show(f3($turn, 'ab' . $turn, $l, $d, $o, $others[$turn < 12 ? 0 : $turn % 12]));
        } catch (Throwable $error) {
            echo $error::class, $error->getLine();
        }
        echo show($l), show($d), show($o->value), ' ', Base::$log, ' ', Base::$alive, "\n";
    }
}
main();
$shared = null;
import_py_mod('gc')->collect();
echo 'alive: ', Base::$alive, "\n";
"#;

pub const FUNCTION: Form = (
    "function f`=($a, $s, $l, $d, $o, $v) {\n  global $shared;\n  $b = 5; $x = 1.5; $t = 'k'; $m = [7, 8, 9, 10]; $p = $o; $w = 0;\n  `B\n  `B\n  Base::$log = (Base::$log * 7 + strlen(show([$a, $b, $x, $s, $t, $v, $w]) . show($m))) & 0xFFFFFF;\n  return `v;\n}",
    "<?py\ndef f`=(a, s, l, d, o, v):\n  global shared\n  b = 5; x = 1.5; t = 'k'; m = [7, 8, 9, 10]; p = o; w = 0\n  `B\n  `B\n  Base.log = (Base.log * 7 + len(show([a, b, x, s, t, v, w]) + show(m))) & 0xFFFFFF\n  return `v\n?>",
);

const INTEGERS: &[Form] = &[
    ("`I", "`I"),
    ("`I", "`I"),
    ("3", "3"),
    ("(-2)", "(-2)"),
    ("`O->count", "`O.count"),
    ("(`i + `i)", "(`i + `i)"),
    ("(`i - `i)", "(`i - `i)"),
    ("(`i * `i & 0xFFFF)", "(`i * `i & 0xFFFF)"),
    ("(`i % 7)", "(`i % 7)"),
    ("(`i % (`i | 1))", "(`i // (`i | 1))"),
    ("(`i >> 1 ^ `i)", "(`i >> 1 ^ `i)"),
    ("(`i << (`i & 3))", "(`i << (`i & 3))"),
    ("abs(`i)", "abs(`i)"),
    ("strlen(`s)", "len(`s)"),
    ("count(`L)", "len(`L)"),
    ("ord((`s . 'z')[0])", "ord((`s + 'z')[-1])"),
    ("`O->bump(`i)", "`O.bump(`i)"),
    ("(`c ? `i : `i)", "(`i if `c else `i)"),
    ("(fn($k) => $k + $a)(`i)", "(lambda k, j=2: k + a + j)(`i)"),
    ("[[`i, fn() => $a], fn() => $b][0][0]", "[(`i, lambda: a), lambda: b][0][0]"),
    ("(`O->twice ?? 4)", "getattr(`O, 'twice', 4)"),
    ("(new Fancy(`v))(`i, 1)", "Fancy(`v, name=`i & 3)(`i, *`L, k=`v)"),
    ("min(`i, `i)", "max(`i, `i)"),
    ("weigh(kind(`I), `v)", "measure(`I, `i & 0xFF)"),
    ("measure(`I, `i & 0xFF)", "weigh(kind(`I), `v)"),
    ("twice(fn($k) => $k + $b, `i)", "twice(`O.bump, `i)"),
    ("((int) halve($b & 1 ? $x : `I, 3) & 0xFF)", "(int(halve(x if b & 1 else `I, 3)) & 0xFF)"),
    ("(`i % 1000003 + `i % 16)", "(`i // 3 + `i % 8 + `i // 4)"),
    ("(int) (-$x * abs($x - `I) / 8)", "int(-x * abs(x - `I) / 8)"),
    ("(int) strpos(`s, 'b')", "`s.find('b')"),
    ("array_sum(array_map(fn($k) => $k + $b, [1, `i]))", "sum(k + b for k in range(`i & 3))"),
];

const STRINGS: &[Form] = &[
    ("`S", "`S"),
    ("'a'", "'a'"),
    ("'12'", "'12'"),
    ("(`s . `i)", "f'{`s}{`i}'"),
    ("(`s . `s)", "(`s + `s)"),
    ("chr(97 + (`i & 3))", "chr(97 + (`i & 3))"),
    ("strtoupper(`s)", "`s.upper()"),
    ("(trim(`s, 'a') . 'c')", "(`s.strip('a') + 'c')"),
    ("implode('-', [`s, `i])", "'-'.join(str(k) for k in (`s, `i))"),
];

const VALUES: &[Form] = &[
    ("`V", "`V"),
    ("`I", "`I"),
    ("`S", "`S"),
    ("`O", "`O"),
    ("null", "None"),
    ("$shared", "shared"),
    ("`O->value", "`O.value"),
    ("`i", "`i"),
    ("`s", "`s"),
    ("`c", "`c"),
    ("`o", "`o"),
    ("($x * `i / 4)", "(x * `i / 4)"),
    ("`L[`i & 3]", "`L[`i & 3]"),
    ("($d[`s] ?? `v)", "d.get(`s, `v)"),
    ("[`v, `i]", "(`v, `i)"),
    ("first(`L)", "first(`L)"),
    ("named(second: `v, first: `v)", "first(default=`v, items=`L)"),
    ("named(...[`v, `v], ...`L)", "first(*[`L], **{'default': `v})"),
    ("f`#(`i, `s, `L, $d, `o, `v)", "f`#(`i, `s, `L, d, `o, `v)"),
    ("f`#($b, $t, $m, $d, $p, $w)", "f`#(b, t, m, d, p, w)"),
];

const OBJECTS: &[Form] = &[
    ("`O", "`O"),
    ("new Base($b, 3)", "Base(b, 3)"),
    ("new Light($w)", "Plain(w)"),
    ("new Light(`v)", "Light(`v)"),
    ("new Derived(`v, `i & 7)", "Derived(`v, `i & 7)"),
    ("new Plain(`v)", "Plain(`v, `i & 3)"),
    ("new Fancy(`v, name: `i & 3)", "Fancy(`v)"),
    ("(`O->next ?? `O)", "(`O.next or `O)"),
];

const CONDITIONS: &[Form] = &[
    ("(`I < `I)", "(`I < `I)"),
    ("(`V === null)", "(`V is None)"),
    ("(`i & 1)", "(`i & 1)"),
    ("(`i >= $x)", "(`i >= x)"),
    ("(`s === `s)", "(`s == `s)"),
    ("($x * 2 == `I)", "(x * 2 != `I)"),
    ("(`v !== `v)", "(`v != `v)"),
    ("(!`v)", "(not `v)"),
    ("(`O instanceof Derived)", "isinstance(`O, Derived)"),
    ("isset(`L[`i])", "(`s in d)"),
    ("in_array(`v, `L, true)", "(`i in (1, 2, `v))"),
    ("array_key_exists(`s, $d)", "hasattr(`O, 'extra')"),
    ("(`c && `c)", "(`c or `c)"),
];

const STATEMENTS: &[Form] = &[
    ("`I = `i & 0xFFFFF;", "`I = `i & 0xFFFFF"),
    ("`I++;", "`I += 1"),
    ("$x = $x / 2 + `i;", "x = x / 2 + `i"),
    ("`V = `v;", "`V = `v"),
    ("`O = `o;", "`O = `o"),
    ("`S = substr(`s, -9);", "`S = `s[-9:]"),
    ("if (strlen($t) < 20) $t .= `s;", "if len(t) < 20: t += `s"),
    ("`L[`i & 3] = `v;", "`L[`i & 3] = `v"),
    ("if (count($m) < 8) $m[] = `v;", "if len(m) < 8: m.append(`v)"),
    ("$d[`s[0]] = `v;", "d[`s[0]] = `v"),
    ("`O->value = `v;", "`O.value = `v"),
    ("`O->next = `o;", "`O.next = `o"),
    ("`L = `L;", "`L = `L"),
    ("$shared = `v;", "shared = `v"),
    ("swap(`V, `V);", "v, w = w, v"),
    ("for ($i`^ = 0; $i`^ < 5; $i`^++) {\n  $p = new Light(`v);\n  `X\n}", "for b in range(5):\n  p = Plain(`v)\n  `X"),
    ("[`V, `O] = [`v, `o];", "w = (`v, `o); `V, `O = w"),
    ("put(`L, `i & 3, `v);", "put(`L, `i & 3, `v)"),
    ("if (`c) {\n  `B\n} else {\n  `B\n}", "if `c:\n  `B\nelse:\n  `B"),
    ("if (`c && `c) return `v;", "if `c and `c: return `v"),
    ("for ($i`^ = 0; $i`^ < 4; $i`^++) {\n  $b = $i`^;\n  `B\n}", "for b in range(4):\n  `B"),
    (
        "$i`^ = 3;\ndo {\n  `B\n  if (`c) continue;\n  `X\n} while (--$i`^);",
        "for a in range(6, `i & 3, -2):\n  `B\n  if `c: continue\n  `X",
    ),
    ("foreach (`L as `V) {\n  `B\n  if (`c) break;\n}", "for `V in [`v, `v, `i]:\n  `B\n  if `c: break"),
    ("foreach ($d as $k => `V) {\n  `X\n}", "for k, `V in d.items():\n  `I += 1"),
    ("foreach (each(2, `v) as `V) {\n  `B\n}", "for `V in upto(2, `v):\n  `B"),
    ("foreach (upto(2, `v) as `V) {\n  `B\n}", "for `V in each(2, `v):\n  `B\n  if `c: break"),
    ("foreach (relay(2, `v) as `V) {\n  `B\n}", "for `V in chained(2, `v):\n  `B\n  if `c: break"),
    ("foreach (chained(1, `v) as $k => `V) {\n  `B\n}", "for `I, `V in enumerate([`v, `v], `i & 3):\n  `B"),
    ("foreach (new Countdown(2) as `I) {\n  `B\n}", "for `I, `V in zip(Countdown(3), each(1, `v)):\n  `B"),
    (
        "try {\n  `B\n  $w = `v + `v;\n} catch (Throwable $e) {\n  $e = null;\n  `X\n}",
        "try:\n  `B\n  w = `v * 2 - `v\nexcept Exception:\n  `X",
    ),
    (
        "try {\n  if (`c) throw new Oops();\n  `B\n} catch (Oops) {\n  `X\n} finally {\n  `X\n}",
        "try:\n  if `c: raise Oops()\n  `B\nexcept Oops:\n  `X\nfinally:\n  `I += 2",
    ),
    ("foreach (odd(`L) as $t => `V) {\n  `B\n}", "for `I, `V in pairs(4, `v):\n  `B"),
    (
        "$f = function ($k) use (&$w, $o) { $w = $k; return $o; };\n`O = $f(`v);\n`X",
        "f = `O.bump\n`X\nf = (lambda k: k + b) if `c else `O.bump\n`I = f(`i) & 0xFFFF",
    ),
    (
        "try {\n  foreach (pairs(3, `v) as $w) {\n    `X\n  }\n} catch (Trouble $e) {\n  $w = $e->args;\n  $e = null;\n}",
        "try:\n  if `c: raise Trouble(`i, quiet=`c)\n  `X\nexcept Trouble as e:\n  w = e.args",
    ),
    ("$r = &`V; $r = `v; unset($r);", "w = `v; del w; w = `v"),
];

/// A symbol's forms, and how many of the first ones do not nest.
pub fn forms(symbol: char) -> (&'static [Form], usize) {
    match symbol {
        'I' => (&[("$a", "a"), ("$b", "b")], 2),
        'S' => (&[("$s", "s"), ("$t", "t")], 2),
        'L' => (&[("$l", "l"), ("$m", "m")], 2),
        'O' => (&[("$o", "o"), ("$p", "p")], 2),
        'V' => (&[("$v", "v"), ("$w", "w")], 2),
        'i' => (INTEGERS, 5),
        's' => (STRINGS, 3),
        'v' => (VALUES, 7),
        'o' => (OBJECTS, 2),
        'c' => (CONDITIONS, 2),
        _ => (STATEMENTS, 16),
    }
}
