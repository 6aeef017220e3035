<?php
ini_set('memory_limit', '8M');
ini_set('fatal_error_backtraces', '0');
register_shutdown_function(fn () => print("shutdown ran\n"));
function descend(int $depth): int
{
    return descend($depth + 1) + 1;
}
descend(0);
