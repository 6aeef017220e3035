<?php
require __DIR__ . '/../show.inc';

if ($argc === 1) {
    passthru(implode(' ', array_map(escapeshellarg(...), [PHP_BINARY, '-d', 'precision=5', __FILE__])) . ' -vv -fa.txt -o --name=x --level 3 -- -q');
} else {
    show(getopt('vf:o::q', ['name:', 'level:', 'quiet'], $rest), $rest, (string) M_PI, ini_set('no.such', '1'));
}
