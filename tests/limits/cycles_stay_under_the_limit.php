<?php
// Garbage cycles add up to several times the limit, while more than half of it is alive.
ini_set('memory_limit', '24M');
class Node { public $self; public $text; }
$alive = str_repeat('x', 14 << 20);
$line = str_repeat('y', 400);
for ($i = 0; $i < 100000; $i++) {
    $node = new Node;
    $node->self = $node;
    $node->text = $line . $i;
}
echo strlen($alive), "\n";
