<?php
function g($n) { try { for ($i = 0; $i < $n; $i++) { yield $i; if ($i % 3 == 0) yield "k$i" => 1.5; if ($i == 19998) throw new Exception("late"); } } finally { $GLOBALS['ends']++; } }
function total($n, $stop) { $s = 0; foreach (g($n) as $k => $v) { $s += $v + strlen($k); if ($v === $stop) break; } return $s; }
$ends = 0; $t = 0;
for ($r = 0; $r < 3000; $r++) $t += total(7, $r % 9);
try { total(20000, -1); } catch (Exception $e) { echo $e->getTrace()[0]['function'], "\n"; }
echo "$t $ends\n";
