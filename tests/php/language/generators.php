<?php
require __DIR__ . '/../show.inc';

function inner(): Generator
{
    $received = yield 'first' => 1;
    return $received * 2;
}

function outer(): Generator
{
    try {
        yield yield from inner();
    } catch (RangeException $error) {
        yield $error->getMessage();
    } finally {
        echo "cleaned up\n";
    }
}

$generator = outer();
show($generator->key(), $generator->send(21), $generator->throw(new RangeException('thrown in')));
attempt($generator->getReturn(...), $generator->rewind(...));
unset($generator);

// A fiber may suspend from inside a generator.
$fiber = new Fiber(fn () => iterator_to_array((fn () => yield Fiber::suspend('paused'))()));
show($fiber->start(), $fiber->resume('resumed'), $fiber->getReturn());
