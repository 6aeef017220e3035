<?php
require __DIR__ . '/../show.inc';

class Settings extends ArrayObject
{
    public function __get($name) { return "default $name"; }
}

$object = new ArrayObject(['b' => [1], 'a' => 2], ArrayObject::ARRAY_AS_PROPS);
$object['b'][] = 2;
$object->c = 3;
$object->ksort();
foreach ($object as &$value) $value = [$value];
unset($value);
show($object, isset($object->a), unserialize(serialize($object)) == $object, new Settings()->colour);
attempt(fn () => $object['missing']);
