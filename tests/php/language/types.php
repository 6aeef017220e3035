<?php
require __DIR__ . '/../show.inc';

class Holder
{
    const int|string KEY = 1;
    public int $count = PHP_INT_MAX;
    public ?float $ratio = null;
    public int|float|bool $number;
    public (Countable&ArrayAccess)|null $items = null;
}

function whole($value): int { return $value; }
function stop(): never {}

$holder = new Holder();
attempt(
    fn () => array_map(whole(...), ['12', ' 12', 12.0, true, 1.5]),
    fn () => whole('12 apples'),
    fn () => whole(null),
    fn () => stop(),
    fn () => $holder->ratio = 3,
    fn () => [$holder->number = '7', $holder->number = '7.5', $holder->number = 'seven'],
    fn () => $holder->items = new ArrayObject([1]),
    fn () => $holder->items = new SplStack(),
    fn () => $holder->items = new SplMinHeap(),
    fn () => $holder->count++,
    function () use ($holder) { $alias = &$holder->count; $alias = 'many'; },
    fn () => strlen(null),
);
