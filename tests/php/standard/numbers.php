<?php
require __DIR__ . '/../show.inc';

show(round(1.955, 2), round(2.5, 0, RoundingMode::HalfEven), round(1234.5, -2), fmod(-7, 3), intdiv(-7, 2));
show(base_convert('ff', 16, 2), hexdec('ffffffffffffffff'), intval('0x1A', 0), is_numeric('1e5 '), (string) fdiv(1, 0));
attempt(fn () => intdiv(PHP_INT_MIN, -1), fn () => bindec('12'), fn () => log(2, 0));
