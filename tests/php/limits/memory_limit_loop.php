<?php
ini_set('memory_limit', '8M');
register_shutdown_function(fn () => print("shutdown ran\n"));
for ($kept = []; ;) {
    $kept[] = str_repeat('x', 1000 + count($kept) % 7);
}
