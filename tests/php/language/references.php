<?php
require __DIR__ . '/../show.inc';

function &slot(array &$table, string $key): mixed { return $table[$key]; }
function bump(&...$numbers): void { foreach ($numbers as &$number) { $number++; } }

// A copy of an array shares the elements that are references.
$original = [1, 2];
$alias = &$original[0];
$copy = $original;
$copy[0] = $copy[1] = 9;
show($original);
unset($alias);

$items = [1, 2, 3];
foreach ($items as &$item) {
    $item *= 2;
}
foreach ($items as $item) {
}
show($items);

$table = [];
$made = &slot($table, 'made');
$made = 1;
['made' => &$again] = $table;
bump($again, $table['fresh'], $made);
show($table);

$total = 0;
$add = function (int $n) use (&$total) { $total += $n; };
for ($i = 0; $i < 3000; $i++) {
    $add($i);
}
show($total);
attempt(fn () => array_pop(explode(',', 'a,b')), fn () => ('bump')(1));
