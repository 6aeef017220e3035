<?php
require __DIR__ . '/../show.inc';

$texts = [
    '', ' ', ' 2 k ', '-1', '+3M', '0x1Fk', '0o17', '017', '0b11', '0K', '08', '0z', '0x', '0x-1', '0b2', '0x0x1',
    '0x0b1', 'abc', '- 1', '1.5M', ' 1KB ', ' 1 XK', "1\0\n\xffq", '9223372036854775808', '-9223372036854775808',
    '-9223372036854775809', '-99999999999999999999', '9999999999G', '9999999999 xG',
];
foreach ($texts as $text) {
    show(ini_parse_quantity($text));
}
show((bool) preg_match('/^[A-Z][a-z]{2} [ \d]\d \d{4} \d\d:\d\d:\d\d$/', PHP_BUILD_DATE));
