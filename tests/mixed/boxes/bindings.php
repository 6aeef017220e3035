<?php
// What a statement box binds in a function and in a class.
function bind() {
    <?py
    import math
    def double(n): return 2 * n
    class Point: pass
    root = math.isqrt(49)
    ?>
    $later = function () { return <?py= math.floor(2.5) ?>; };
    return [$double(4), is_object(new $Point), $root, $later(), isset($math), function_exists("double")];
}
echo json_encode(bind()), "\n";

class Text {
    <?py import string ?>
    function digits() { return <?py= string.digits ?>; }
}
echo new Text()->digits(), "\n";
foreach ([fn() => <?py= math ?>, fn() => <?py= string ?>] as $read) {
    try {
        $read();
    } catch (Python\NameError $e) {
        echo $e->getMessage(), "\n";
    }
}

function scoped() {
    $secret = "kept alive";
    return require __DIR__ . "/lib/reads_scope.inc";
}
echo scoped()(), "\n";
