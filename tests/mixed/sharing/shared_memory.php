<?php
var_dump(apcu_add('a', [1, 'k' => 2.5]), apcu_add('a', 0), apcu_fetch('missing', $found), $found, apcu_store(['b' => 1, 'c' => false]));
echo json_encode([apcu_fetch(['a', 'c', 'd']), apcu_inc('b', 4), apcu_dec('new'), apcu_inc('a'), apcu_cas('b', 5, 6), apcu_cas('b', 5, 7)]), "\n";
echo apcu_entry('e', fn ($key) => "$key made"), ', ', apcu_entry('e', fn () => 'again'), "\n";
$object = new stdClass();
apcu_store('objects', [$object, $object]);
[$one, $two] = apcu_fetch('objects');
var_dump($one === $two, $one === $object, apcu_delete(new APCUIterator('/^[ce]$/')), apcu_exists(['c', 'b']));

<?py
from creole import shared
from decimal import Decimal

shared["py"] = {"price": Decimal("1.10"), (1, b"x"): [2**70, {3}]}
print(shared["py"], shared["a"], shared.get("missing"), shared.increment("b"), shared.add("b", 0), sorted(shared), len(shared))
loop = []
loop.append(loop)
for value in loop, "x" * (40 << 20):
    try:
        shared["bad"] = value
    except (ValueError, MemoryError) as error:
        print(error)
?>
echo apcu_fetch('py')['price'], "\n";

// The oldest make room.
for ($i = 0; $i < 100; $i++) apcu_store("big$i", str_repeat('x', 1 << 20));
var_dump(apcu_exists('big0'), apcu_exists('big99'), apcu_cache_info(true)['mem_size'] < 32 << 20);
