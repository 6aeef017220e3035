<?php
// Each function must do with a Python list, tuple and dict what it does with the array that has the same entries.

function outcome(Closure $call, $items): string
{
    mt_srand(1);
    try {
        return json_encode([$call($items), $items]);
    } catch (Throwable $error) {
        return $error::class . ': ' . $error->getMessage();
    }
}

$order = fn($left, $right) => $left <=> $right;
$other = ['b' => 1, 0 => 3, 7 => 9];
$rest = [
    'array_all' => [fn($it) => $it > 0], 'array_any' => [fn($it) => $it > 2], 'array_change_key_case' => [CASE_UPPER],
    'array_chunk' => [2, true], 'array_column' => [null], 'array_count_values' => [], 'array_diff' => [$other],
    'array_diff_assoc' => [$other], 'array_diff_key' => [$other], 'array_diff_uassoc' => [$other, $order],
    'array_diff_ukey' => [$other, $order], 'array_fill_keys' => [0], 'array_filter' => [fn($it) => $it > 1],
    'array_find' => [fn($it) => $it < 3], 'array_find_key' => [fn($it) => $it < 3], 'array_first' => [],
    'array_flip' => [], 'array_intersect' => [$other], 'array_intersect_assoc' => [$other],
    'array_intersect_key' => [$other], 'array_intersect_uassoc' => [$other, $order],
    'array_intersect_ukey' => [$other, $order], 'array_is_list' => [], 'array_key_first' => [], 'array_key_last' => [],
    'array_keys' => [], 'array_last' => [], 'array_merge' => [$other], 'array_merge_recursive' => [$other],
    'array_multisort' => [], 'array_pad' => [5, 0], 'array_pop' => [], 'array_product' => [], 'array_push' => [4],
    'array_rand' => [], 'array_reduce' => [fn($sum, $it) => $sum . $it], 'array_replace' => [$other],
    'array_replace_recursive' => [$other], 'array_reverse' => [], 'array_shift' => [], 'array_slice' => [1],
    'array_splice' => [1, 1, [8, 9]], 'array_sum' => [], 'array_udiff' => [$other, $order],
    'array_udiff_assoc' => [$other, $order], 'array_udiff_uassoc' => [$other, $order, $order],
    'array_uintersect' => [$other, $order], 'array_uintersect_assoc' => [$other, $order],
    'array_uintersect_uassoc' => [$other, $order, $order], 'array_unique' => [], 'array_unshift' => [0],
    'array_values' => [], 'array_walk' => [fn(&$it) => $it++], 'array_walk_recursive' => [fn(&$it) => $it++],
    'arsort' => [], 'asort' => [], 'count' => [COUNT_RECURSIVE], 'current' => [], 'end' => [], 'extract' => [],
    'get_debug_type' => [], 'gettype' => [], 'http_build_query' => [], 'implode' => [], 'is_array' => [],
    'is_countable' => [], 'is_iterable' => [], 'is_object' => [], 'iterator_count' => [], 'iterator_to_array' => [],
    'key' => [], 'krsort' => [], 'ksort' => [], 'max' => [], 'min' => [], 'natcasesort' => [], 'natsort' => [],
    'next' => [], 'prev' => [], 'print_r' => [true], 'reset' => [], 'rsort' => [], 'serialize' => [], 'shuffle' => [],
    'sort' => [], 'uasort' => [$order], 'uksort' => [$order], 'usort' => [$order], 'var_export' => [true],
];
$calls = [];
foreach ($rest as $name => $arguments) {
    $calls[$name] = $name === 'extract' ? fn($items) => extract($items) : fn($items) => [$name($items, ...$arguments), $items];
}
$calls += [
    'array_combine' => fn($items) => array_combine($items, $items),
    'array_fill' => fn($items) => array_fill(0, 2, $items),
    'array_key_exists' => fn($items) => [array_key_exists(1, $items), array_key_exists('b', $items)],
    'array_map' => fn($items) => [array_map(abs(...), $items), array_map(null, $items, $items)],
    'array_search' => fn($items) => [array_search(1, $items), in_array(2, $items, true)],
    'as a later argument' => fn($items) => [array_merge($other, $items), array_diff($other, $items), array_replace($other, $items)],
    'nested' => fn($items) => [array_column([$items], 1), count([$items], COUNT_RECURSIVE), array_merge_recursive(['k' => $items], ['k' => $items])],
    'nested walk' => function ($items) { $all = [$items]; array_walk_recursive($all, fn(&$it) => $it++); return $all; },
    'nested replace' => fn($items) => array_replace_recursive([$items], [[1 => 'x']]),
    'text' => fn($items) => [vsprintf('%d%d', $items), str_replace($items, '-', '123'), strtr('0b', $items), preg_grep('/1/', $items)],
    'spread' => fn($items) => [[0, ...$items], (fn(...$all) => $all)(...$items), call_user_func_array(fn(...$all) => $all, $items)],
    'operators' => fn($items) => [$items + $other, $items == [3, 1, 2], $items === [3, 1, 2], $items <=> [3], (bool) $items, (int) $items],
    'casts' => fn($items) => [(array) $items, (object) $items, empty($items), isset($items[1], $items['b'])],
    'classes' => fn($items) => [iterator_to_array(new ArrayIterator($items)), (new ArrayObject($items))->getArrayCopy(), SplFixedArray::fromArray($items, false)],
    'yield from' => fn($items) => iterator_to_array((fn() => yield from $items)()),
    'foreach by reference' => function ($items) { foreach ($items as &$item) $item++; return $items; },
    'var_dump' => function ($items) { ob_start(); var_dump($items); return ob_get_clean(); },
    'filter' => fn($items) => [filter_var_array($items), filter_var($items, FILTER_VALIDATE_INT, FILTER_REQUIRE_ARRAY)],
];

$kinds = [
    'list' => [[3, 1, 2], <?py= [3, 1, 2] ?>],
    'tuple' => [[3, 1, 2], <?py= (3, 1, 2) ?>],
    'dict' => [['c' => 3, 'b' => 1, 1 => 2], <?py= {"c": 3, "b": 1, 1: 2} ?>],
    'empty list' => [[], <?py= [] ?>],
];
foreach ($calls as $name => $call) {
    foreach ($kinds as $kind => [$array, $foreign]) {
        [$expected, $actual] = [outcome($call, $array), outcome($call, $foreign)];
        $expected === $actual or print("$name on a $kind: $actual, not $expected\n");
    }
}
echo 'untried: ', json_encode(array_values(array_diff(preg_grep('/^array_/', get_defined_functions()['internal']), array_keys($calls)))), "\n";
