<?php
require __DIR__ . '/../show.inc';

enum Suit: string { case Hearts = 'H'; }
class Point { public function __construct(public int $x = 0, protected $y = null, private $z = 1.5) {} }
class Pair { public int $number; public $alias; }

$point = new Point(1, [true]);
show($text = serialize([$point, $point, Suit::Hearts, -0.0, 1e100]));
[$first, $second] = unserialize($text);
show($first === $second, $first == $point, unserialize($text, ['allowed_classes' => [Suit::class]])[0]::class);

$pair = unserialize('O:4:"Pair":2:{s:6:"number";i:1;s:5:"alias";R:2;}');
attempt(fn () => $pair->alias = 'text', fn () => $pair->alias = 2, fn () => $pair);
attempt(fn () => unserialize('a:1:{i:0;'), fn () => unserialize('a:1:{i:0;a:1:{i:0;N;}}', ['max_depth' => 1]), fn () => serialize(fn () => 1));

$lazy = fn () => new ReflectionClass(Point::class)->newLazyGhost(fn (Point $it) => $it->__construct(7));
show(serialize($lazy()), json_encode($lazy()), var_export($lazy(), true));
