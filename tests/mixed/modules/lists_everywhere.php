<?php
// With the declaration, results, variables, properties and nested arrays are lists too.
declare(py_lists=1);

function rows() { return [[1], ["a" => [2]], []]; }
function each_row() { yield [3]; }
<?py
def kinds(items):
    return " ".join(type(item).__name__ for item in items)
?>
$box = new stdClass;
$box->items = [1];
$local = [1];
for ($i = 0; $i < 300; $i++) {
    $seen = <?py= kinds([rows(), *rows(), rows()[1]["a"], *each_row(), box.items, local]) ?> . " " . kinds([[], ["k" => 1]]);
}
echo $seen, "\n";
echo py_with(import_py_mod("contextlib")->suppress(<?py= KeyError ?>), fn() => <?py= {}[1] ?>) ?? "suppressed", "\n";
import_py_mod("atexit")->register(fn() => print "at exit\n");
