<?php
require __DIR__ . '/../show.inc';

// Compiled late, so that the error handler sees what the compiler says.
$sources = [
    'return [(integer) "1", (boolean) 1, (double) "2", (binary) 3];',
    'switch (1) { case 1; return "case"; }',
    'return `echo backticks`;',
    '$word = "two words"; return `echo $word`;',
    'function implicit(int $n = null) {}',
    '$name = "x"; return "${name}";',
];
foreach ($sources as $source) {
    show(eval($source));
}
