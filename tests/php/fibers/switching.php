<?php
function depth(int $n): int
{
    return $n === 0 ? Fiber::suspend('bottom') : 1 + depth($n - 1);
}

$fiber = new Fiber(function (int $turns, int $step) {
    for ($total = $i = 0; $i < $turns; $i += $step) {
        $total += Fiber::suspend($i);
    }
    try {
        array_map(fn($item) => Fiber::suspend($item), ['inside a builtin']);
    } catch (RangeError $error) {
        echo "caught {$error->getMessage()}\n";
    }
    return $total + depth(5000);
});
class RangeError extends Error {}

for ($value = $fiber->start(5000, step: 1); is_int($value); $value = $fiber->resume($value * 2)) {
}
echo $value, "\n", $fiber->throw(new RangeError('thrown in')), "\n";
var_dump($fiber->isSuspended(), $fiber->resume(1), $fiber->isTerminated(), $fiber->getReturn());

foreach ([fn() => $fiber->resume(), fn() => $fiber->start(), fn() => Fiber::suspend()] as $mistake) {
    try {
        $mistake();
    } catch (FiberError $error) {
        echo $error->getMessage(), "\n";
    }
}

$abandoned = new Fiber(function () {
    try {
        (new Fiber(fn() => print Fiber::getCurrent()->isRunning() . "\n"))->start();
        Fiber::suspend();
    } catch (Throwable) {
        echo "never\n";
    } finally {
        echo "finally\n";
    }
});
$abandoned->start();
$abandoned = null;
echo "end\n";
