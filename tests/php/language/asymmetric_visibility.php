<?php
require __DIR__ . '/../show.inc';

class Counter
{
    public private(set) static int $total = 0;
    public protected(set) static array $log = [];
    public private(set) array $own = [];

    public function __construct(protected(set) string $name = 'first') { self::$total++; }
}

class Child extends Counter
{
    public static function note(): array { static::$log[] = 'noted'; return static::$log; }
    public static function reset(): void { self::$total = 0; }
    public function rename(): string { return $this->name = 'second'; }
}

$child = new Child();
attempt(
    Child::note(...),
    Child::reset(...),
    fn () => Counter::$total = 5,
    fn () => Counter::$total++,
    fn () => Counter::$log[] = 'outside',
    function () { $alias = &Counter::$total; },
    $child->rename(...),
    fn () => $child->name = 'third',
    fn () => $child->own[] = 1,
    function () use ($child) { unset($child->name); },
);
show(Counter::$total, $child, new ReflectionProperty(Counter::class, 'total')->isPrivateSet());
