<?php
// What small blocks or deep calls have given back can hold something else.
ini_set('memory_limit', '24M');
$line = str_repeat('y', 400);
for ($i = 0, $lines = []; $i < 30000; $i++) {
    $lines[] = $line . $i;
}
$lines = null;
echo strlen(str_repeat('x', 16 << 20)), "\n";

function depth($n) { return $n ? depth($n - 1) + 1 : 0; }
echo depth(100000), "\n";
for ($i = 0, $lines = []; $i < 36000; $i++) {
    $lines[] = $line . $i;
}
echo count($lines), "\n";
