<?php
// Nesting past each stated limit is refused.
require __DIR__ . '/../show.inc';

$depth = 100_000;
show(@unserialize(str_repeat('a:1:{i:0;', $depth) . 'N;' . str_repeat('}', $depth)));
show(json_decode(str_repeat('[', $depth) . str_repeat(']', $depth)), json_last_error_msg());
show(@preg_match('/' . str_repeat('(', $depth) . str_repeat(')', $depth) . '/', ''));
show(preg_match('/(?:\D+|<\d+>)*[!?]/', 'foobar foobar foobar'), preg_last_error_msg());
@parse_str('a' . str_repeat('[]', $depth) . '=1', $variables);
show($variables, strtotime(str_repeat('x', 10_000)));
