<?php
require __DIR__ . '/../show.inc';

function box(int $width, int $height = 2, int $depth = 3): array { return func_get_args(); }
function rest($first, ...$others): array { return $others; }
function fill($value = 1, &$target = null): void { $target = $value; }

class Proxy
{
    public function __call(string $name, array $arguments): array { return $arguments; }
}

fill(target: $filled);
attempt(
    fn () => $filled,
    fn () => box(depth: 9, width: 1),
    fn () => box(...[1], ...['depth' => 5]),
    fn () => call_user_func_array('box', ['height' => 7, 'width' => 6]),
    fn () => rest(1, 2, colour: 'red'),
    fn () => new Proxy()->anything(1, key: 2),
    fn () => str_pad('x', pad_type: STR_PAD_LEFT, length: 3),
    fn () => box(1, width: 2),
    fn () => box(1, weight: 2),
    fn () => box(height: 2),
    fn () => box(...['width' => 1, 2]),
    fn () => array_merge([1], extra: [2]),
);
