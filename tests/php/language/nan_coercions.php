<?php
require __DIR__ . '/../show.inc';

$nan = NAN;
show((bool) $nan, (bool) ($nan < 1 ? 1 : 0.0), boolval($nan), (fn (bool $it) => $it)($nan), $nan == true);
show(count(array_filter([$nan])), count((array) $nan), is_object((object) $nan));
foreach (['bool', 'array', 'object', 'null'] as $type) {
    $value = $nan;
    settype($value, $type);
}
