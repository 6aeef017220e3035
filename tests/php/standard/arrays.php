<?php
require __DIR__ . '/../show.inc';

$rows = [['id' => 3, 'name' => 'c'], ['id' => 1, 'name' => 'a'], ['id' => 3, 'name' => 'b']];
usort($rows, fn ($left, $right) => $left['id'] <=> $right['id']);
show(array_column($rows, 'name'), array_column($rows, 'name', 'id'), array_chunk(range('a', 'e'), 2, true));
$numbers = [5 => 1, 2, 3, 'k' => 4];
show(array_splice($numbers, 1, 2, ['x', 'y', 'z']), $numbers, array_slice($numbers, -2, 1, true));
show(array_merge_recursive(['a' => [1], 'b' => 2], ['a' => [2], 'b' => 3]), array_map(null, [1, 2], ['a']));
show(array_unique([1, '1', 1.0, 'a', 'A']), array_udiff(['a', 'B'], ['b'], strcasecmp(...)), range(0, 1, 0.25));
[$keys, $values] = [['b10', 'b9', 'A1'], [1, 2, 3]];
array_multisort($keys, SORT_NATURAL | SORT_FLAG_CASE, $values);
show($keys, $values, array_find_key([1, 4], fn ($it) => $it > 2), array_sum([1, '2.5']), max('apple', 0));
attempt(
    fn () => array_combine([1], [1, 2]),
    fn () => array_map('no_such_function', []),
    fn () => range(0, PHP_INT_MAX - 1) && false,
    fn () => array_flip([1.5]),
);
