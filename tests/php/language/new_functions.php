<?php
require __DIR__ . '/../show.inc';

$queue = ['z' => 1, 5 => 2, 'a' => 3];
unset($queue['z']);
next($queue);
show(array_first($queue), array_last($queue), key($queue), array_first([]), array_last([]));
attempt(fn () => array_first('text'));

show(get_exception_handler());
set_exception_handler('var_dump');
set_error_handler([new ArrayObject(), 'append']);
show(get_exception_handler(), get_error_handler()[1]);
restore_error_handler();

$factorial = fn (int $n) => $n < 2 ? 1 : $n * Closure::getCurrent()($n - 1);
function outsideClosure() { return Closure::getCurrent(); }
show($factorial(5));
attempt(outsideClosure(...));
