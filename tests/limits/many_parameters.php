<?php
// Only the first parameter is a reference, however many follow it.
function change(&$first, $p1, $p2, $p3, $p4, $p5, $p6, $p7, $p8, $p9, $p10, $p11, $p12, $p13, $p14, $p15, $p16, $p17, $p18, $p19, $p20, $p21, $p22, $p23, $p24, $p25, $p26, $p27, $p28, $p29, $p30, $p31, $p32, $p33) { $first++; $p32 = "changed"; }
function main() {
    [$a, $b] = [0, "kept"];
    $toA = &$a;
    $toB = &$b;
    for ($i = 0; $i < 9; $i++) change($a, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b, $b);
    echo "$a $b\n";
}
main();
