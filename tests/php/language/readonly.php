<?php
require __DIR__ . '/../show.inc';

readonly class Order
{
    public int $total;

    public function __construct(public array $items, public stdClass $note = new stdClass()) {}
    public function settle(): int { return $this->total = count($this->items); }
    public function __clone() { $this->note = clone $this->note; }
}

$order = new Order(['tea']);
attempt(
    fn () => $order->total,
    fn () => $order->total = 5,
    $order->settle(...),
    $order->settle(...),
    fn () => $order->total++,
    fn () => $order->items[] = 'milk',
    fn () => sort($order->items),
    fn () => $order->extra = 1,
    function () use ($order) { unset($order->items); },
    fn () => $order->note->text = 'objects stay mutable',
    fn () => (clone $order)->note === $order->note,
);
