<?php
// PHP's ways to ask about a thing, on Python's things.

<?py
import collections

class Shape:
    """A shape."""
    SIDES = 0

    def __init__(self, name):
        self.name = name

    def area(self, scale: float = 1.0, *rest) -> float:
        return 0.0

    @staticmethod
    def unit():
        return Shape("unit")

class Square(Shape):
    pass

def scaled(shape: Shape, factor=2):
    return factor
?>

function ask(string $what, Closure $question): void
{
    try {
        echo "$what: ", json_encode($question()), "\n";
    } catch (Throwable $error) {
        echo "$what: ", $error::class, ': ', $error->getMessage(), "\n";
    }
}

$square = new Square('tile');
$deque = <?py= collections.deque([1]) ?>;
$describe = fn(ReflectionFunctionAbstract $function) => array_map(
    fn($it) => [$it->getName(), (string) $it->getType(), $it->isOptional(), $it->isVariadic()],
    $function->getParameters(),
);

ask('class', fn() => [get_class($square), $deque::class, get_parent_class($square), get_debug_type($deque), gettype($deque)]);
ask('family', fn() => [is_a($square, 'Shape'), is_subclass_of('Square', 'Shape'), class_parents($square), class_exists('Python\collections\deque')]);
ask('by name', fn() => [$deque instanceof ('Python\collections\deque'), is_a($deque, $deque::class), $deque instanceof ('Python\len')]);
ask('interfaces', fn() => [is_iterable($deque), is_countable($deque), is_countable($square), array_keys(class_implements($deque))]);
ask('methods', fn() => [method_exists($square, 'area'), method_exists('Square', 'unit'), method_exists($deque, 'append'), method_exists($square, 'none')]);
ask('all methods', fn() => get_class_methods($square));
ask('properties', fn() => [property_exists($square, 'name'), property_exists($square, 'none'), get_object_vars($square), (array) $square]);
ask('callable', fn() => [is_callable([$square, 'area']), is_callable('Square::unit'), is_callable([$square, 'none']), is_callable($square)]);
ask('identity', fn() => [spl_object_id($square) === spl_object_id($square), spl_object_id($square) === spl_object_id($deque), strlen(spl_object_hash($deque))]);
ask('storage', function () use ($square, $deque) {
    [$storage, $map] = [new SplObjectStorage(), new WeakMap()];
    [$storage[$square], $storage[$deque], $map[$square]] = [1, 2, 3];
    return [count($storage), $storage[$deque], $map[$square], WeakReference::create($square)->get() === $square];
});
ask('json', fn() => $square);
ask('clone', fn() => [(clone $square)->name, clone $square !== $square]);
ask('serialize', fn() => serialize($square));
ask('constant', fn() => [Square::SIDES, constant('Square::SIDES'), defined('Square::NONE')]);

$class = new ReflectionClass($square);
ask('ReflectionClass', fn() => [$class->getName(), $class->getParentClass()->getName(), $class->isInstantiable(), $class->isInternal(), $class->hasMethod('area')]);
ask('its methods', fn() => array_map(fn($it) => [$it->class, $it->name, $it->isStatic()], $class->getMethods()));
ask('its constructor', fn() => [$describe($class->getConstructor()), $class->newInstance('made')->name, $class->newInstanceArgs(['name' => 'by name'])->name]);
ask('ReflectionMethod', fn() => [$describe($class->getMethod('area')), $class->getMethod('area')->invoke($square)]);
ask('ReflectionObject', fn() => array_map(fn($it) => [$it->name, $it->getValue($square)], (new ReflectionObject($square))->getProperties()));
ask('ReflectionFunction', fn() => [$describe(new ReflectionFunction('scaled')), (new ReflectionFunction('scaled'))->getParameters()[1]->getDefaultValue()]);
ask('a lambda', fn() => $describe(new ReflectionFunction(<?py= lambda left, right=1: 0 ?>)));
ask('a bound method', fn() => $describe(new ReflectionFunction($square->area)));
var_dump($square, $deque);
print_r($square);
