<?php
// Times each line of standard input as the body of a loop over $i, and prints the nanoseconds of one turn.
// The argument is the number of turns. The definitions here are for those lines to use, and most declare no types,
// because PHP would check them and that would be timed too.

interface Marker {}

class Item implements Marker, Countable, IteratorAggregate, ArrayAccess
{
    const CONSTANT = 3;
    static $counter = 1;
    static array $table = [];
    public $x = 1;
    public array $list = [];
    public array $nested = ['a' => ['b' => 1]];
    public string $text = '';

    function __construct(public $y = 2) {}
    function method($value) { return $value; }
    function defaults($value, $list = [], $extra = null) { return $value; }
    function typed(Item $item, ?string $text, iterable $list, callable $call): static { return $this; }
    function closure() { return function () { return $this->x; }; }
    function push($i) { $this->list[$i & 7] = $i; }
    function pushAndPop() { $this->list[] = 1; array_pop($this->list); }
    function setNested($i) { $this->nested['a']['b'] = $i; }
    function append() { $this->text .= 'x'; }

    static function staticMethod($value) { return $value; }
    static function lateConstant() { return static::CONSTANT; }
    static function make() { return new static; }

    function __get($name) { return 1; }
    function __call($name, $arguments) { return 1; }
    function __toString() { return 'a'; }
    function __invoke($value) { return $value; }
    function count(): int { return 1; }
    function getIterator(): Iterator { return new ArrayIterator([1, 2, 3]); }
    function offsetGet($key): mixed { return $key; }
    function offsetSet($key, $value): void {}
    function offsetExists($key): bool { return true; }
    function offsetUnset($key): void {}
}

class Child extends Item
{
    function __construct() { parent::__construct(); }
    function method($value) { return parent::method($value); }
}

enum Choice: int
{
    case X = 1;
    case Y = 2;
}

function identity($value) { return $value; }
function variadic(...$values) { return $values; }
function allArguments() { return func_get_args(); }
function byReference(&$value) { $value = 1; }
function staticCounter() { static $count = 0; return ++$count; }
function fail() { throw new RuntimeException('x'); }
function countTo($limit) { for ($i = 0; $i < $limit; $i++) yield $i; }
function delegate($limit) { yield from countTo($limit); }
function delegateTwice($limit) { yield from delegate($limit); }
function yieldOnce() { yield from []; yield 'a'; }

// identity() keeps a compiler from treating a value as a constant.
const LOCALS = <<<'PHP'
    $item = new Item;
    $child = new Child;
    $className = 'Item';
    $propertyName = 'x';
    $methodName = 'method';
    $functionName = 'identity';
    $closure = fn($value) => $value;
    $text = identity('hello wonderful world');
    $accented = identity('héllo wonderful world');
    $numbers = identity([3, 1, 4, 1, 5, 9, 2, 6]);
    $words = explode(' ', $text);
    $map = identity(['a' => 1, 'b' => 2, 'c' => 3]);
    $otherMap = identity(['a' => 1, 'd' => 2]);
    $replacements = ['o' => '0', '&' => 'x'];
    $nested = ['a' => ['b' => 1]];
    PHP;

function nanoseconds(string $operation, int $turns): float
{
    // The value of an expression is kept, so that the expression is not dropped.
    $body = preg_match('/[;{]|^if/', $operation) ? $operation : "\$kept = $operation";
    $loop = eval('return function ($turns) {' . LOCALS . 'for ($i = 0; $i < $turns; $i++) {' . $body . '; } };');
    // Warm up, with a pause for a JIT that compiles in the background.
    $loop(2 * $turns);
    usleep(3000);
    $loop(intdiv($turns, 10));
    $best = INF;
    for ($round = 0; $round < 2; $round++) {
        $start = hrtime(true);
        $loop($turns);
        $best = min($best, hrtime(true) - $start);
    }
    return $best / $turns;
}

foreach (file('php://stdin', FILE_IGNORE_NEW_LINES) as $line) {
    echo 'ns ', nanoseconds($line, (int) $argv[1]), "\n";
}
