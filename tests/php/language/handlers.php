<?php
require __DIR__ . '/../show.inc';

set_error_handler(fn (int $level, string $message) => throw new ErrorException($message, 0, $level));
attempt(fn () => $undefined, fn () => [] . '');
restore_error_handler();
show([][0], @[][1], trigger_error('my own', E_USER_NOTICE));

// What a handler declines goes to PHP's own, which remembers it.
set_error_handler(fn () => false);
@trigger_error('declined', E_USER_WARNING);
show(error_get_last()['message']);
error_clear_last();
show(error_get_last());

register_shutdown_function(function () {
    echo "first shutdown\n";
    register_shutdown_function(fn () => print("late shutdown\n"));
});
set_exception_handler(function (Throwable $error) {
    show([$error->getMessage(), $error->getPrevious()->getMessage()]);
    exit(0);
});
try {
    throw new LogicException('earlier');
} finally {
    throw new RuntimeException('later');
}
