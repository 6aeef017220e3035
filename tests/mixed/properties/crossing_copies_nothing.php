<?php
// A copy would show in the peak of memory, and a leak in what is left.

<?py
def same(value):
    return value

def first(items: list):
    return items[0]
?>

$count = 50_000;
$large = [
    'array' => range(1, $count),
    'text' => str_repeat('é', 10 * $count),
    'bytes' => py_bytes(str_repeat("\xFF", 10 * $count)),
    'list' => <?py= [0] * count ?>,
    'dict' => <?py= dict.fromkeys(range(count)) ?>,
];
foreach ($large as $kind => $value) {
    memory_reset_peak_usage();
    $before = memory_get_usage();
    for ($turn = 0; $turn < 5000; $turn++) {
        $back = same($value);
        $size = is_array($back) ? count($back) : strlen($back);
        $kind === 'array' && first($value);
    }
    echo "$kind of $size: ", memory_get_peak_usage() - $before < 200_000 ? 'flat' : 'grew', "\n";
}
