<?php
ini_set('memory_limit', '16M');
$stream = fopen('php://memory', 'w');
for ($turn = 0; $turn < 100; $turn++) {
    fwrite($stream, str_repeat('x', 1_000_000));
}
