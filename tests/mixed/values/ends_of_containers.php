<?php
foreach ([<?py= list("abcd") ?>, <?py= tuple("abcd") ?>, <?py= dict(zip([7, "x", "y", "3"], "abcd")) ?>] as $it) {
    echo json_encode([
        array_key_first($it), array_key_last($it), array_first($it), array_last($it), current($it), key($it),
        array_key_exists(3, $it), array_key_exists('z', $it), array_is_list($it), $it === [], $it > [1],
    ]), "\n";
}

$cycle = <?py= {} ?>;
<?py cycle["self"] = cycle ?>
try {
    serialize($cycle);
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
