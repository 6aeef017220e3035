<?php
require __DIR__ . '/../show.inc';

$queue = new SplPriorityQueue();
array_map($queue->insert(...), ['low', 'high', 'middle'], [1, 9, 5]);
$list = new SplDoublyLinkedList();
array_map($list->push(...), [1, 2, 3]);
$list->add(1, 'x');
$list->setIteratorMode(SplDoublyLinkedList::IT_MODE_LIFO);
show(iterator_to_array($queue, false), iterator_to_array($list), serialize($list));
$storage = new SplObjectStorage();
$storage[$key = new stdClass()] = 'data';
show($storage[$key], count($storage), SplFixedArray::fromArray([2 => 'c']));
attempt(fn () => new SplMinHeap()->top(), fn () => new SplFixedArray(1)[1], fn () => $storage[new stdClass()]);
