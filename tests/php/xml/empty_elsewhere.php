<?php
// `empty` tells SimpleXML its purpose, which must change nothing for other values.
class Holder { public static $one = 1; }
[$text, $null, $object] = ['a0', null, (object) ['one' => 1]];
echo json_encode([
    empty($text[0]), empty($text[1]), empty($text[9]), empty($text->name), empty($null->name), empty($null[1]),
    empty($object->one), empty($object->other->name), empty(Holder::$one), empty(Holder::$other),
]), "\n";
