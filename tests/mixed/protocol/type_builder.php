<?php
// A built class is composed as a declared one is, with methods in either language.
namespace Shop;

use Creole\TypeBuilder;

abstract class Shape { abstract public function area(): float; final public function id() {} }
trait Named { public function name() { return static::class; } }
enum Unit { case Metre; }

$scale = 2;
$class = (new TypeBuilder('Shop\Square', final: true))
    ->addParent(Shape::class)->addInterface(\Countable::class)->addTrait(Named::class)
    ->addAttribute('side', 1.5, type: 'float', visibility: 'private')
    ->addAttribute('tags', ['unit' => Unit::Metre, "it's" => null])
    ->addAttribute('next', type: '?Shop\Shape')
    ->addAttribute('made', 0, type: 'int', static: true)
    ->addMethod('__construct', function (float $side = 3) { $this->side = $side; static::$made++; })
    ->addMethod('area', fn (): float => $this->side ** 2 * $scale)
    ->addMethod('sides', function (int ...$extra) { try { yield from [$this->side, ...$extra]; } finally { echo "done\n"; } })
    ->addMethod('make', static fn ($side) => new static($side), static: true)
    ->addMethod('count', <?py= lambda self, corners=4: corners ?>)
    ->addMethod('__str__', <?py= lambda self: f"square of {self.side}" ?>)
    ->addMethod('double', <?py= lambda number=21: 2 * number ?>, static: true)
    ->compose();
$square = $class::make(4);
echo $class, ' ', $square->name(), ' ', $square->area(), ' ', count($square), " $square ", Square::$made, ' ', Square::double(), "\n";
echo json_encode(iterator_to_array($square->sides(7, 8))), ' ', (new Square())->area(...)(), "\n";
var_dump($square instanceof Shape, $square->tags, $square->next, (new \ReflectionMethod($class, 'area'))->getReturnType() . '');
for ($turn = $sum = 0; $turn < 3000; $turn++) $sum += $square->area() + $square->count();
echo $sum, "\n";

function attempt(callable $work): void {
    try { $work(); echo "composed\n"; } catch (\Error $error) { echo $error::class, ': ', preg_split('~ \(prev|, called in~', $error->getMessage())[0], "\n"; }
}
trait AlsoNamed { public function name() {} }
$builder = fn () => new TypeBuilder('Broken');
attempt(fn () => $square->side);
attempt(fn () => $square->next = 1);
attempt(fn () => $square->sides('many')->current());
attempt(fn () => $builder()->addParent(Square::class)->compose());
attempt(fn () => $builder()->addParent(Shape::class)->compose());
attempt(fn () => $builder()->addParent(Shape::class)->addMethod('area', fn (int $a): string => '')->compose());
attempt(fn () => $builder()->addParent(Shape::class)->addMethod('id', fn () => 1)->compose());
attempt(fn () => $builder()->addInterface('Countable')->addMethod('count', <?py= lambda self, more: 0 ?>)->compose());
attempt(fn () => $builder()->addTrait(Named::class)->addTrait(AlsoNamed::class)->compose());
attempt(fn () => $builder()->addAttribute('a')->addAttribute('a')->compose());
attempt(fn () => $builder()->addAttribute('a', 'text', 'int')->compose());
attempt(fn () => $builder()->addParent('Absent')->compose());
attempt(fn () => $builder()->addAttribute('a; } exit; {'));
attempt(fn () => $builder()->addAttribute('a', new \stdClass()));
attempt(fn () => $builder()->addMethod('a', strlen(...)));
attempt(fn () => (new TypeBuilder('Shop\Square'))->compose());
attempt(fn () => $builder()->compose());
