<?php
require __DIR__ . '/../show.inc';

$arms = array_map(fn (int $arm) => "if (\$n === $arm) { return 'arm $arm'; }", range(1, 2000));
$choose = eval('return function (int $n) { ' . implode(' else ', $arms) . ' return "none"; };');
show($choose(1), $choose(2000), $choose(0));

$piece = 'ab';
show(strlen(eval('return ' . implode(' . ', array_fill(0, 10000, '$piece')) . ';')));
