<?php
require __DIR__ . '/../show.inc';

$_SERVER['argv'] = ['tool', '-vv', '-fa.txt', '-o', '--name=x', '--level', '3', '--', '-q', 'rest'];
show(getopt('vf:o::q', ['name:', 'level:', 'quiet'], $rest), $rest);
show(is_executable(PHP_BINARY), dirname(PHP_BINARY) === PHP_BINDIR, ini_set('precision', '5'), (string) M_PI, ini_set('no.such', '1'));
