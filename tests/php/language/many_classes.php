<?php
interface Marked {}
abstract class Base { public $number = 0; }

for ($number = 0; $number < 20; $number++) {
    eval("class Kind$number extends Base" . ($number % 3 ? '' : ' implements Marked') . " { function own() { return $number; } }");
    $things[] = new ("Kind$number");
}

function score(Base $thing): int
{
    $thing->number = $thing->own();
    return $thing->{'num' . 'ber'} * ($thing instanceof Marked ? 100 : 1) + ($thing instanceof Later ? 5000 : 0);
}

for ($turn = 0; $turn < 30; $turn++) {
    $total = array_sum(array_map(score(...), $things));
}
echo $total, "\n";

eval('class Later extends Kind1 {}');
echo score(new Later), "\n";
try {
    score(new stdClass);
} catch (TypeError $error) {
    echo strstr($error->getMessage(), ', called', true), "\n";
}
var_dump('abc' == 'ABC', 'e1' == 'e1', '1e1' == '10', ' 1' == '1', 'x' != '0', true == false);
