<?php
require __DIR__ . '/../show.inc';

$cases = [
    FILTER_VALIDATE_INT => [' 12 ', '012', '9223372036854775808'],
    FILTER_VALIDATE_FLOAT => ['1e3', '1,5'],
    FILTER_VALIDATE_BOOL => ['Yes', 'off', 'maybe'],
    FILTER_VALIDATE_EMAIL => ['a.b@example.test', 'a..b@example.test', 'a@b'],
    FILTER_VALIDATE_URL => ['https://example.test/a?b', 'http://-a/', 'example.test'],
    FILTER_VALIDATE_IP => ['192.0.2.1', '192.0.2.01', '2001:db8::1'],
    FILTER_SANITIZE_SPECIAL_CHARS => ["<a b='c'>"],
];
foreach ($cases as $filter => $texts) show(filter_var($texts, $filter, FILTER_REQUIRE_ARRAY | FILTER_NULL_ON_FAILURE));
show(filter_var_array(['age' => '200'], ['age' => ['filter' => FILTER_VALIDATE_INT, 'options' => ['max_range' => 150]], 'name' => FILTER_DEFAULT]));
