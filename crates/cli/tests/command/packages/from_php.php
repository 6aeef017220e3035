<?php
declare(py_lists=1);

use Python\numpy\linalg\LinAlgError;
use Python\pandas\DataFrame;
use function Python\numpy\{asarray as array_of, errstate, vectorize};

final class Basket implements Countable, IteratorAggregate {
    public function __construct(public array $cents) {}
    public function count(): int { return count($this->cents); }
    public function getIterator(): Iterator { return new ArrayIterator($this->cents); }
}

$np = import_py_mod('numpy');
$row = array_of([1, 2, 3]);
$row[0] = 10;
foreach ($row as $index => $number) echo "$index:$number ";
echo count($row), ' ', (int) $row->max(), ' ', json_encode([$row->mean(), $row->shape]), ' ', $row * $row - 1, "\n";
var_dump($row instanceof Python\numpy\ndarray, isset($row->size), isset($row->absent), $row::class, $np->add === $np->add);

$basket = new Basket([300, 150]);
$frame = new DataFrame(['basket' => [$basket], 'name' => ['one']]);
var_dump($frame['basket'][0] === $basket, $frame['basket']->map(fn (Basket $it) => count($it))->tolist());
echo $np->fromiter($basket, 'int64')->sum(), ' ', Python\pandas\Timestamp::fromisoformat('2026-01-02')->day_name(), "\n";

$day = new DateTimeImmutable('2026-01-02 03:04:05+01:00');
echo new Python\pandas\Timestamp($day), ' ', $np->fromiter((fn () => yield from [1, 2])(), 'int64'), "\n";
var_dump($np->array([$day], dtype: 'O')[0] === $day);

$stream = fopen('php://memory', 'w+');
$frame[['name']]->to_csv($stream, index: false);
rewind($stream);
echo import_py_mod('pandas')->read_csv($stream)->to_json(), "\n";

ob_start();
$frame->info();
echo str_contains(ob_get_clean(), 'RangeIndex') ? "captured\n" : "lost\n";

try {
    $np->linalg->inv([[0]]);
} catch (LinAlgError $error) {
    echo $error::class, ': ', $error->getMessage(), ' in ', basename(dirname($error->getFile())), "\n";
}
$thrown = new DomainException('from PHP');
try {
    vectorize(fn () => throw $thrown)([1]);
} catch (DomainException $error) {
    var_dump($error === $thrown);
}
echo py_with(errstate(all: 'ignore'), fn () => array_of([1.0]) / 0), "\n";

$fiber = new Fiber(fn () => print vectorize(fn ($number) => Fiber::suspend($number), otypes: 'd')([1, 2]) . "\n");
for ($asked = $fiber->start(); !$fiber->isTerminated(); $asked = $fiber->resume((float) $np->sqrt($asked * 8)));

$environment = new Creole\Environment();
echo $environment->python('int(__import__("numpy").arange(5).sum())'), "\n";

register_shutdown_function(fn () => print "shut down\n");
vectorize(fn () => exit(0))([1]);
echo "not reached\n";
