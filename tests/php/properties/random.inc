<?php
// Seeded inputs, and a runner that prints the first input for which a property fails.

const CASES = 150;
mt_srand(20260101);

function pick(array $choices): mixed { return $choices[mt_rand(0, count($choices) - 1)]; }
function several(int $most, Closure $make): array { return array_map($make, array_fill(0, mt_rand(0, $most), null)); }
function bytes(): string { return implode(several(12, fn () => chr(mt_rand(0, 255)))); }
function text(): string { return implode(several(8, fn () => pick(['a', 'Z', '0', ' ', '"', "'", '\\', ',', ';', '&', '=', '%', '+', '<', "\n", 'é', '日', '😀']))); }

function value(int $depth = 3): mixed
{
    return match (mt_rand(0, $depth > 0 ? 6 : 4)) {
        0 => pick([null, true, false, PHP_INT_MAX, -PHP_INT_MAX]),
        1 => mt_rand() - mt_rand(),
        2 => (mt_rand() - mt_rand()) * 10.0 ** mt_rand(-30, 30),
        3, 4 => text(),
        5 => several(4, fn () => value($depth - 1)),
        6 => array_column(several(4, fn () => ['k' . text(), value($depth - 1)]), 1, 0),
    };
}

/** The text with a few bytes cut out, repeated or replaced by troublesome ones. */
function damaged(string $text): string
{
    for ($count = mt_rand(1, 3); $count > 0; $count--) {
        $piece = pick(['', substr($text, mt_rand(0, strlen($text)), 6), chr(mt_rand(0, 255)), '-', '9223372036854775807', '99999999999999999999']);
        $text = substr_replace($text, $piece, mt_rand(0, strlen($text)), mt_rand(0, 3));
    }
    return $text;
}

function check(string $property, Closure $make, Closure $holds): void
{
    for ($count = 0; $count < CASES; $count++) {
        if (!$holds($input = $make())) {
            exit("$property fails for " . var_export($input, true));
        }
    }
    echo "$property\n";
}
