<?php
require __DIR__ . '/../show.inc';

interface Labelled
{
    public string $label { get; }
}

class Room implements Labelled
{
    public string $label { get => __PROPERTY__ . " of $this->area"; }
    public int $area { get => $this->width ** 2; }
    public array $guests = [] { get => $this->guests; }

    public function __construct(
        public int $width { set (int|string $value) => $value > 0 ? (int) $value : throw new RangeException('too narrow'); },
    ) {}
}

class Hall extends Room
{
    public int $area { get => parent::$area::get() + 100; }
}

$room = new Room(2);
$room->width = '3';
$room->width++;
show($room, new Hall(1)->label, (array) $room, get_object_vars($room), serialize($room), isset($room->area));
var_dump($room);
attempt(
    fn () => new Room(0),
    fn () => $room->area = 1,
    fn () => $room->guests[] = 'first',
    function () use ($room) { unset($room->width); },
);
