<?php
function mix($a, $b, $n = 2) { return $n ? mix($b, $a * $b + $a / 2, $n - 1) : $a - $b; }
$vs = [1, 2.5, "3", PHP_INT_MAX, true, null, -0.0]; $h = '';
for ($i = 0; $i < 30000; $i++) { $k = $i < 20000 ? 2 : 7; $h = md5($h . var_export(call_user_func('mix', $vs[$i % $k], $vs[($i >> 1) % $k]), true)); }
echo $h, "\n";
