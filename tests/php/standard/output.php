<?php
require __DIR__ . '/../show.inc';

ob_start(fn (string $text) => strtoupper($text));
echo "outer\n";
ob_start();
echo 'inner';
show(ob_get_level(), ob_get_clean());
ob_end_flush();
attempt(ob_end_clean(...));

$list = [1, 'a' => [0.1 + 0.2, null]];
$list['same'] = &$list[0];
var_dump($list);
print_r((object) $list);
var_export([$list, "it's\0", PHP_INT_MIN, (object) ['a' => 1]]);
