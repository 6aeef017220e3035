<?php
require __DIR__ . '/../show.inc';

preg_match('/(?<year>\d{4})(x)?-(\d\d)/', 'in 2024-05', $groups, PREG_OFFSET_CAPTURE | PREG_UNMATCHED_AS_NULL);
preg_match_all('/(\w)(\d)?/', 'a1 b', $all, PREG_SET_ORDER);
show($groups, $all, preg_replace('/(a)(b)?/', '${1}0\2', 'ab a'), preg_split('//u', 'añb', -1, PREG_SPLIT_NO_EMPTY));
show(preg_replace_callback('/\d+/', fn ($found) => $found[0] * 2, '1 20 3', 2, $count), $count, preg_quote('a.b#c/', '/'));
attempt(fn () => preg_match('abc', ''), fn () => preg_match('/(/', ''), fn () => [preg_match('/./u', "\xFF"), preg_last_error_msg()]);
