<?php
<?py
import sys

def meddle():
    variables = sys._getframe(1).f_locals
    print(sorted(name for name in variables if name in ("items", "label", "shared", "this", "unset", "made")))
    variables["items"]["added"] = True
    variables["label"] = "changed"
    variables["shared"] = variables["items"]
    try:
        variables["this"] = 1
    except ValueError as error:
        print(error)
?>
class Shelf {
    function fill(&$shared) {
        [$items, $label, $unset] = [['first' => 1], 'plain', 0];
        $copy = $items;
        unset($unset);
        meddle();
        echo json_encode([$items, $copy, $label]), "\n";
    }
}
(new Shelf)->fill($shared);
echo json_encode($shared), "\n";
[$items, $label, ${'ma' . 'de'}] = [[], 'plain', 1];
meddle();
echo json_encode([$items, $label, $shared]), "\n";
