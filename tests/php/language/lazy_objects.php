<?php
require __DIR__ . '/../show.inc';

class Row
{
    public function __construct(public int $id, public string $title) { echo "loading $id\n"; }
    public function kind(): string { return 'row'; }
}

$class = new ReflectionClass(Row::class);
$ghost = $class->newLazyGhost(fn (Row $row) => $row->__construct(1, 'ghost'));
$class->getProperty('id')->setRawValueWithoutLazyInitialization($ghost, 1);
show($ghost->kind(), $ghost->id, $class->isUninitializedLazyObject($ghost));
show($ghost->title, $class->isUninitializedLazyObject($ghost));

$proxy = $class->newLazyProxy(fn () => new Row(2, 'proxy'));
$proxy->title = 'changed';
show($class->initializeLazyObject($proxy), $class->initializeLazyObject($proxy) === $proxy);

$failing = $class->newLazyGhost(function (Row $row) {
    $row->id = 3;
    throw new RuntimeException('unavailable');
});
attempt(fn () => $failing->id, fn () => (array) $failing, fn () => $class->isUninitializedLazyObject($failing));
attempt(fn () => $class->newLazyProxy(fn () => new stdClass())->id);

$class->resetAsLazyGhost($ghost, fn (Row $row) => $row->__construct(4, 'again'));
show(serialize($ghost));
