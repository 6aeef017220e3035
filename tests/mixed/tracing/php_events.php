<?php
<?py
import sys

def trace(frame, event, argument):
    shown = argument[1] if event == "exception" else argument
    print(frame.f_code.co_name, event, frame.f_lineno, "" if shown is None else shown)
    if event == "line" and frame.f_code.co_name == "halve":
        frame.f_locals["n"] = 40
    return trace

def through(n):
    return halve(n)
?>
function halve(int $n, int $by = 2) {
    return [$n / $by];
}
function count_down($n) {
    do {
        $n--;
    } while ($n > 0);
}
function numbers() {
    yield 1;
}
function fail() {
    throw new LogicException('no');
}
function work() {
    through(8);
    count_down(2);
    foreach (numbers() as $number) {
        continue;
    }
    try {
        fail();
    } catch (LogicException) {
        return 'done';
    }
}
$sys = import_py_mod('sys');
$sys->settrace(trace(...));
work();
$sys->settrace(null);
