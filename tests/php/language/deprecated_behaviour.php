<?php
require __DIR__ . '/../show.inc';

class Quiet
{
    public function __debugInfo() { return null; }
}

$nothing = null;
$table = ['' => 'empty'];
attempt(
    fn () => $table[$nothing],
    fn () => array_key_exists($nothing, $table),
    function () { $code = 'az'; return ++$code; },
    fn () => print_r(new Quiet(), true),
    fn () => chr(321),
    fn () => ord('ab'),
    fn () => new ReflectionMethod(Quiet::class, '__debugInfo')->setAccessible(true),
    fn () => new SplObjectStorage()->contains(new Quiet()),
    fn () => count(new ArrayObject(new Quiet())),
    fn () => (static fn () => 1)->bindTo(new Quiet()),
    fn () => define('TWICE', 1) && define('TWICE', 2),
);

echo "new warnings:\n";
[$huge, $nan, $number] = [1e30, NAN, 5];
attempt(
    fn () => (int) $huge,
    fn () => (int) $nan,
    fn () => (string) $nan,
    function () use ($number) { [$first] = $number; return $first; },
    function () use ($nothing) { [$first] = $nothing; return $first; },
);
