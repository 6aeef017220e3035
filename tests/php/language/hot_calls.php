<?php
// The common cases of operators and functions are shortcuts, which must agree with the rare ones.
set_error_handler(function ($level, $message) { $GLOBALS['warnings'][$message] = true; });
function inner(int $count) { yield from range(1, $count); return (yield 'last') ?? 'nothing'; }
function outer(int $count) { yield 'got' => yield from inner($count); }
function turn($value, int $number) {
    $relay = outer(1);
    $relay->next();
    $shared = 1;
    return [
        $relay->send($number), iterator_to_array(outer(2)), $value ? 'y' : 'n', !$value, empty($value),
        $value == '1e1', $value <=> null, in_array($value, [10, '10', &$shared], true), max($number, 7), min($number, 7.5),
        trim('abcxa', $number % 2 ? 'a..c' : 'ac'), strpos('abcabc', 'b', $number % 2 ? -2 : 0),
        array_merge(['k' => 1, 5 => 2], [3], ['k' => 4]), array_key_exists('5', [5 => null]), get_class($relay), $relay::class,
    ];
}
$values = [10, '10', 1, NAN, 0.0, 'word', null];
for ($number = 0; $number < 300; $number++) {
    $result = turn($values[$number < 293 ? 0 : $number - 293], $number);
    if ($number >= 293) echo json_encode($result), "\n";
}
print_r(array_keys($warnings));
