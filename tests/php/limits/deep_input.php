<?php
require __DIR__ . '/../show.inc';

$nested = fn (string $open, string $middle, string $close, int $depth) => str_repeat($open, $depth) . $middle . str_repeat($close, $depth);

attempt(
    fn () => is_array(json_decode($nested('[', '', ']', 511))),
    fn () => json_decode($nested('[', '', ']', 100000), flags: JSON_THROW_ON_ERROR),
    fn () => unserialize($nested('a:1:{i:0;', 'N;', '}', 3), ['max_depth' => 2]),
    fn () => unserialize($nested('a:1:{i:0;', 'N;', '}', 5000)),
    fn () => unserialize('a:1000000000:{}'),
    fn () => unserialize('s:2000000000:"a";'),
    fn () => preg_match($nested('/', $nested('(', 'a', ')', 300), '/', 1), 'a'),
    fn () => [preg_match('/^(a+)+$/', str_repeat('a', 40) . 'b'), preg_last_error_msg()],
    fn () => new DateInterval('P99999999999999999999Y'),
);
