<?php
// Variables that are unset or not callable, namespaces, and letter case.
namespace Shop\Text {
    const UNIT = "own";
    function range() { return "never, from Python"; }
    function strrev($text) { return "namespaced"; }
    class Label {}

    function inside() {
        $date = new \DateTime("2020-01-02");
        $count = null;
        unset($count);
        echo <?py= f"{date('Y', 86400 * 400)} {date.format('d')} {count([1, 2])} {list(range(2))} {strrev('a')} {UNIT}" ?>, "\n";
        foreach ([fn() => <?py= label ?>, fn() => <?py= StrLen("") ?>, <?py= lambda: count ?>] as $read) {
            try {
                $read();
            } catch (\Python\NameError $e) {
                echo $e->getMessage(), "\n";
            }
        }
    }
    inside();
}
namespace {
    use Shop\Text\Label as Tag;
    use Python\fractions\Fraction;
    use const Python\math\pi;

    $sorted = [2, 1];
    echo <?py= f"{Tag.class_} {Fraction(1, 2)} {sorted(sorted.values())} {pi:.2f}" ?>, "\n";
    new Fraction(1);
    foreach ([fn() => new Python\fractions\fraction, fn() => Python\Len([]), fn() => Python\nowhere\f()] as $use) {
        try {
            $use();
        } catch (Error $e) {
            echo $e->getMessage(), "\n";
        }
    }
    var_dump(class_exists('Python\collections\deque'), class_exists('Python\collections\Deque'), is_callable('Python\len'));

    function outer() {
        $n = 1;
        <?py
        def bump():
            nonlocal n
            global hits
            n += 1
            hits = n
        ?>
        $bump();
        return $n;
    }
    echo outer(), $hits, "\n";
}
