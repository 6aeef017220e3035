<?php
require __DIR__ . '/../show.inc';

function dynamic(): array
{
    $name = 'colour';
    $$name = 'red';
    ${'two words'} = 2;
    extract(['size' => 3, 'name' => 'ignored'], EXTR_SKIP);
    show($colour, "{$$name}", compact('size', 'absent'));
    unset($$name);
    show(isset($colour), $$name);
    return get_defined_vars();
}
show(dynamic());

function start(): int { echo "initialised once\n"; return 10; }
class Serial
{
    public static function next(): int { static $last = start(); return ++$last; }
}
class SubSerial extends Serial {}
show([Serial::next(), SubSerial::next(), Serial::next()]);

$makeCounter = fn () => function () { static $count = 0; return ++$count; };
[$one, $other] = [$makeCounter(), $makeCounter()];
show([$one(), $one(), $other()]);

function touchGlobals(): void
{
    global $shared, $created;
    $shared++;
    $created = 'made';
    $GLOBALS['through'] = $shared;
    unset($shared, $GLOBALS['doomed']);
}
$shared = $doomed = 1;
touchGlobals();
show([$shared, $created, $through, isset($doomed)]);
