<?php
// instanceof, declared types and catch give what isinstance, issubclass and except do.
use Python\collections\abc\{Collection as Looped, Mapping, Sized};
<?py
import collections
def numbers():
    got = yield 1
    yield got
    return 3
def agree(value, cls):
    return f"{isinstance(value, cls):d}{issubclass(type(value), cls):d}"
?>
$pairs = [
    [numbers(), <?py= Generator ?>], [numbers(), <?py= Iterator ?>], [<?py= {1} ?>, <?py= Countable ?>], [<?py= {1} ?>, <?py= Traversable ?>],
    [<?py= {1} ?>, <?py= ArrayAccess ?>], [<?py= len ?>, <?py= Closure ?>], [<?py= KeyError() ?>, <?py= PyException ?>], [<?py= SystemExit() ?>, <?py= Throwable ?>],
    [new Error, <?py= Exception ?>], [new TypeError, <?py= TypeError ?>], [new ArrayObject, <?py= Sized ?>], [new stdClass, <?py= Looped ?>], [[1], <?py= Mapping ?>],
];
foreach ($pairs as [$value, $class]) {
    echo (int) ($value instanceof $class), agree($value, $class), " ";
}
echo (fn(Mapping $m, Countable&Traversable $s) => "\ntyped\n")([], <?py= {1} ?>);

$numbers = numbers();
echo json_encode([$numbers->current(), $numbers->key(), $numbers->send(2), $numbers->key(), $numbers->next(), $numbers->valid(), $numbers->getReturn()]), "\n";
$numbers = numbers();
$numbers->current();
echo json_encode([iterator_to_array($numbers), iterator_to_array(new LimitIterator(new IteratorIterator(<?py= range(5) ?>), 1, 2))]), "\n";
foreach (<?py= collections.Counter("aab") ?> as $letter => $count) {
    echo "$letter$count";
}
echo "\n";
