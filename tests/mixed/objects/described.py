# Each language describes the other's things truthfully.
import copy
import inspect
import php

<?php
/** A point. */
class Point {
    const ORIGIN = 0;
    private $secret = 1;
    function __construct(public int $x = self::ORIGIN, string ...$tags) {}
    function move(int $by, $class = null): static { return $this; }
    private function hidden() {}
}
class Magic {
    function __get($name) { return "get $name"; }
    function __call($name, $arguments) { return "call $name"; }
}
function pairs() { $got = yield "k" => 1; yield $got; }
?>
point = Point(2)
print(inspect.signature(Point), inspect.signature(point.move), inspect.signature(php.str_repeat), inspect.isclass(Point))
print(dir(point), dir(Point), vars(point), Point.__doc__, Point | None, point.__class__ is type(point) is Point)
print(copy.copy(point) == point, copy.deepcopy(point) is point, Point(1) < point, len({point, point}))
print(Magic().a, Magic().b(), hasattr(Magic(), "__wrapped__"))
generator = pairs()
print(next(generator), generator.send(5), next(php.ArrayIterator(php.range(7, 8))))
for work in (lambda: iter(point), lambda: point[0], lambda: len(point), lambda: point.hidden(), lambda: point.secret):
    try:
        work()
    except (TypeError, AttributeError) as error:
        print(error)


class Plain:
    def __init__(self):
        self.size = [1]

    def grow(self, by, limit=3):
        pass


<?php
print_r(new Plain);
$grow = new ReflectionMethod(new Plain, "grow");
echo $grow->getNumberOfParameters(), $grow->getNumberOfRequiredParameters(), $grow->getParameters()[1]->name, " ", new ReflectionClass(new Plain)->name, " ";
echo json_encode([get_object_vars(new Plain), method_exists(new Plain, "grow"), property_exists(new Plain, "size"), get_class_methods(new Plain)]), "\n";
echo new ReflectionFunction(<?py= lambda a, b=1: 0 ?>)->getNumberOfParameters(), "\n";
$seen = new SplObjectStorage;
[$a, $b] = [new Plain, new Plain];
$seen[$a] = $seen[$b] = 1;
echo count($seen), (int) (spl_object_id($a) === spl_object_id($b)), "\n";
?>
