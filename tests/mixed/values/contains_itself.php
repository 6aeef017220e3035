<?php
// A structure that contains itself through both languages.
<?py
import copy, json, pickle
def ring():
    items = [1]
    holder = <?php= ["items" => null] ?>
    holder["items"] = items
    items.append([items])
    items.append(holder)
    return items
def in_python(value):
    print(value)
    for work in (json.dumps, lambda it: it == ring(), pickle.dumps, copy.deepcopy):
        try:
            print(type(work(value)).__name__)
        except (ValueError, RecursionError) as error:
            print(type(error).__name__)
?>
$ring = ring();
in_python($ring);
foreach (["print_r", "var_export", "json_encode", "serialize", fn($it) => $it == ring(), fn($it) => count($it, COUNT_RECURSIVE), fn($it) => array_replace_recursive($it, $it), fn($it) => array_walk_recursive($it, fn() => 0), "var_dump"] as $work) {
    ob_start();
    try {
        $result = gettype(@$work($ring));
    } catch (Error $e) {
        $result = get_class($e);
    }
    ob_end_clean();
    echo $result, "\n";
}
$witness = new class { function __destruct() { echo "collected\n"; } };
$ring->append($witness);
unset($ring, $witness, $e);
gc_collect_cycles();
echo "end\n";
