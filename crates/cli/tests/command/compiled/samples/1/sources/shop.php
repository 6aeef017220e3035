<?php
declare(strict_types=1);

namespace Shop;

use Countable;

#[\Attribute] final class Audited { public function __construct(public string $by = 'nobody') {} }
interface Priced { const int FREE = 0; public function cents(): int; }
trait Labelled { public static int $labels = 0; public function label(): string { static::$labels++; return static::class . "#$this->name"; } abstract public function cents(): int; }
enum Size: string { case Small = 's'; case Large = 'l'; public function factor(): int { return match ($this) { self::Small => 1, self::Large => 3 }; } }
abstract class Item implements Priced { public function __construct(public readonly string $name, protected int|float $base = self::FREE + 100) {} }

#[Audited(by: 'sample')]
final class Cake extends Item implements Countable {
    use Labelled { label as tag; }
    public array $notes = ['fresh' => true];
    public string $shout { get => strtoupper($this->name); }
    public function __construct(string $name, public private(set) Size $size = Size::Small) { parent::__construct($name); }
    public function cents(): int { return (int) ($this->base * $this->size->factor()); }
    public function count(): int { return count($this->notes); }
    public function __toString(): string { return "$this->name at {$this->cents()}"; }
    <?py
    def slices(self, count):
        return [self.cents() // count for _ in range(count)]
    ?>
}

const RATE = 0.2;
function &tally(array &$totals, string $key, int ...$amounts): array {
    static $calls = 0;
    $totals[$key]['sum'] = ($totals[$key]['sum'] ?? 0) + array_sum($amounts) + $calls++;
    return $totals;
}
function cakes(int $count): \Generator {
    try {
        for ($index = 0; $index < $count; $index++) yield "cake$index" => new Cake("c$index", Size::from($index % 2 ? 'l' : 's'));
        return yield from [1, 2];
    } finally {
        echo "sold out\n";
    }
}

$totals = [];
foreach (cakes(6) as $key => $cake) {
    if (!$cake instanceof Priced) continue;
    tally($totals, $cake->size->name, $cake->cents(), ...$cake->slices(3));
    $cake->notes['seen'][] = $key;
    $last = clone $cake;
}
['Small' => ['sum' => $small], 'Large' => $large] = $totals;
foreach ($large as &$sum) $sum = $sum << 1 & 0xFFFF ^ 5;
unset($sum);
$taxed = fn (int $cents): float => $cents * (1 + RATE);
$count = function () use (&$small) { return $small--; };
echo json_encode($large), ' ', $taxed($count()), " $small $last $last->shout ", $last->tag(), ' ', count($last), "\n";
switch (true) { case $small > 1e6: echo "big\n"; break; default: echo $last?->size->value, -$small % 7, $small <=> 3, "\n"; }
try {
    $last->name = 'other';
} catch (\TypeError | \Error $error) {
    echo $error->getMessage(), ' in ', basename($error->getFile()), ':', $error->getLine(), "\n";
}
$name = 'small';
echo $$name, @$absent, (string) isset($totals['Small']['sum']), ('abc' |> strrev(...)), basename(__FILE__), "\n";
echo (new \ReflectionClass(Cake::class))->getAttributes()[0]->newInstance()->by, (new class { public $it = [1.5]; })->it[0], "\n";
<?py
def spread(*values, scale=2):
    return {value * scale for value in values}
?>
echo <?py= sorted(spread(small, 1))[0] ?>, eval('return 6 * 7;'), "\n";
