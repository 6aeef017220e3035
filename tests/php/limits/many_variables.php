<?php
require __DIR__ . '/../show.inc';

$source = implode(array_map(fn (int $number) => "\$v$number = $number;\n", range(1, 40_000)));
eval($source . <<<'END'
    $v40000++;
    $v39999 .= 'x';
    $alias = &$v39998;
    $alias = $v1 + $v39997;
    $list[] = 2;
    $list[] = 1;
    sort($list);
    foreach ($list as $key => $item) $sum = ($sum ?? 0) + $item;
    unset($v39996);
    static $kept = 5;
    try { throw new Error('caught'); } catch (Error $error) {}
    show($v40000, $v39999, $v39998, $list, $key, $sum, isset($v39996), $v39996, $kept, $error->getMessage());
    show((fn () => $v39995)(), (function () use (&$v39994) { return ++$v39994; })(), $v39994, "$v39993");
    END);
show($GLOBALS['v39992'], compact('v39991'));
