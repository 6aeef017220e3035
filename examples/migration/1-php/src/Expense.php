<?php

namespace Split;

final readonly class Expense
{
    /** @param list<string> $sharers */
    public function __construct(public string $payer, public int $cents, public array $sharers) {}

    /** What each sharer owes. The first ones bear the cents that do not divide. */
    public function shares(): array
    {
        $count = count($this->sharers);
        $shares = [];
        foreach ($this->sharers as $place => $name) {
            $shares[] = [$name, intdiv($this->cents, $count) + (int) ($place < $this->cents % $count)];
        }
        return $shares;
    }
}
