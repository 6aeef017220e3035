<?php
// Boxes in a trait, an enum, closures, a generator, a fiber, and strings of code.
trait Greets {
    <?py
    def greet(self):
        return f"hello from {self.label()}"
    ?>
}
enum Suit: string {
    use Greets;
    case Hearts = "h";
    <?py
    def label(self):
        return self.name.lower() + self.value
    ?>
}
class Shop {
    use Greets;
    private function label() { return "the shop"; }
}
echo Suit::Hearts->greet(), "; ", new Shop()->greet(), "\n";

function closures() {
    $made = [];
    foreach ([1, 2] as $n) {
        $made[] = fn() => <?py= n * 10 ?>;
        $made[] = function () { return <?py= n * 100 ?>; };
        $made[] = <?py= lambda: n * 1000 ?>;
        $made[] = (function () { return fn() => <?py= -n ?>; })();
    }
    return $made;
}
echo implode(" ", array_map(fn($f) => $f(), closures())), "\n";

function squares() {
    for ($i = 1; $i < 4; $i++) {
        <?py square = i * i ?>
        yield $square;
    }
}
echo implode(" ", iterator_to_array(squares())), "\n";

$fiber = new Fiber(function ($start) {
    <?py
    total = start
    for _ in range(2):
        total += Fiber.suspend(total)
    ?>
    return $total;
});
echo $fiber->start(1), $fiber->resume(2), $fiber->resume(3), $fiber->getReturn(), "\n";

$word = "eval";
echo eval('return <?py= word.upper() ?>;'), "\n";
<?py exec("print(<?php= strrev('cexe') ?>)") ?>
