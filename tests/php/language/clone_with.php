<?php
require __DIR__ . '/../show.inc';

class Ticket
{
    public string $code = 'a' { set => strtoupper($value); }
    private int $secret = 0;

    public function __construct(public readonly int $seat, public int $price = 10) {}
    public function __clone() { echo "cloning at $this->price\n"; }
    public function withSeat(int $seat): static { return clone($this, ['seat' => $seat]); }
}

$ticket = new Ticket(1);
show($ticket->withSeat(2), clone($ticket, ['price' => '25', 'code' => 'vip']), $ticket);
show(array_map(clone(...), [$ticket]), array_map('clone', [$ticket]), clone(object: $ticket, withProperties: ['price' => 3]));
attempt(
    fn () => clone($ticket, ['seat' => 3]),
    fn () => clone($ticket, ['secret' => 3]),
    fn () => clone($ticket, ['price' => 'free']),
    fn () => clone($ticket, ['extra' => 1]),
    fn () => clone(new stdClass(), ['first', 'name' => 'second']),
    fn () => clone(5),
);
