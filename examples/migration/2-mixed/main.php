<?php

use Split\{BadSheet, Ledger, Report};

spl_autoload_register(function (string $class): void {
    if (str_starts_with($class, 'Split\\')) {
        require __DIR__ . '/src/' . substr($class, strlen('Split\\')) . '.php';
    }
});

if ($argc !== 2 || !is_file($argv[1])) {
    fwrite(STDERR, "usage: split EXPENSES.csv\n");
    exit(2);
}
try {
    echo Report::render(new Ledger(Python\sheet\read($argv[1])));
} catch (BadSheet $error) {
    fwrite(STDERR, $error->getMessage() . "\n");
    exit(1);
}
