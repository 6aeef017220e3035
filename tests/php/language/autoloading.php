<?php
require __DIR__ . '/../show.inc';

$sources = [
    'Square' => 'class Square extends Shape { use Named; }',
    'Shape' => 'abstract class Shape implements Drawn {}',
    'Drawn' => 'interface Drawn { const PEN = "black"; }',
    'Named' => 'trait Named {}',
];
spl_autoload_register($loader = fn (string $class) => eval($sources[$class] ?? ''));
spl_autoload_register(fn (string $class) => print("wanted $class\n"), prepend: true);

show(new stdClass() instanceof Square, Square::class, class_exists('Square', false));
show(Square::PEN, class_exists('\Absent'), class_exists('not a name'), count(spl_autoload_functions()));

spl_autoload_unregister($loader);
spl_autoload_register(fn (string $class) => throw new LogicException("no $class"));
attempt(fn () => new Circle(), fn () => class_alias('Square', 'Box'), fn () => new Box()::class);
