<?php
// Wide integers, and objects that stand for numbers and text.
<?py
import enum
from decimal import Decimal

class Level(enum.IntEnum):
    HIGH = 3
class Colour(str, enum.Enum):
    RED = "red"
class Index:
    def __index__(self): return 1
?>
function attempt(callable $work) {
    try {
        echo json_encode($work()), "\n";
    } catch (Throwable $e) {
        echo get_class($e), "\n";
    }
}
$wide = <?py= -(2 ** 70) - 1 ?>;
attempt(fn() => [$wide % 10, $wide * 2 / 2, $wide + "1", $wide <=> 0, $wide === $wide + 0, $wide == "$wide", max(1, -$wide), (float) $wide]);
attempt(fn() => $wide % 0);
attempt(fn() => (fn(int $n) => $n)($wide));
attempt(fn() => (fn(float $n) => $n)($wide));
attempt(fn() => str_repeat("x", $wide));
attempt(fn() => [(int) Level::HIGH, (string) Level::HIGH, (string) Colour::RED, Level::HIGH, Colour::RED, is_object(Colour::RED)]);
attempt(fn() => [str_repeat(Colour::RED, Level::HIGH), ["a", "b"][new Index], (float) <?py= Decimal("1.5") ?>, round(<?py= Decimal("1.26") ?>, 1)]);
attempt(fn() => (int) <?py= object() ?>);
attempt(fn() => [<?py= Decimal(1) ?> + 2 == 3, (string) -<?py= Decimal(1) ?>, in_array(<?py= Decimal(2) ?>, [1, 2])]);
