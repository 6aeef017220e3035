<?php
require __DIR__ . '/../show.inc';

show(ini_set('precision', 4), (string) M_PI, ini_get('precision'));
ini_restore('precision');
show((string) M_PI);

ini_set('serialize_precision', '17');
show(var_export(0.1, true));
ini_restore('serialize_precision');

show(ini_get('no.such'), ini_set('no.such', '1'), ini_set('short_open_tag', '0'), ini_set('precision', '-5'));
show(ini_parse_quantity('2K'), ini_get_all(details: true)['precision']);

error_reporting(E_ALL & ~E_WARNING);
show(ini_get('error_reporting'), $undefined);

attempt(fn () => assert(1 + 1 === 3));
ini_set('zend.assertions', '0');
attempt(fn () => assert(print 'not evaluated'));
