<?php
<?py
import sys

def trace(frame, event, argument):
    print(frame.f_code.co_name, event, frame.f_lineno)
    return trace

def start():
    sys._getframe(2).f_trace = trace
    sys.settrace(lambda *_: None)
?>
function visit($n) {
    $n === 19999 && start();
}
function turns() {
    for ($n = 0; $n < 20000; $n++) {
        array_map('visit', [$n]);
    }
    return $n;
}
turns();
