<?php
declare(strict_types=1);

require __DIR__ . '/../show.inc';

function half(float $n): float { return $n / 2; }
function whole($value): int { return $value; }

try {
    half('4');
} catch (TypeError $error) {
    echo strstr($error->getMessage(), ', called in', true), "\n";
}

$holder = new class { public int $count = 0; };
attempt(
    fn () => half(3),
    fn () => whole(1.0),
    fn () => strlen(12),
    fn () => strlen(null),
    fn () => $holder->count = '1',
    // Calls made by builtins, and code in eval, are not strict.
    fn () => array_map(half(...), ['4']),
    fn () => eval('return half("6");'),
);
