<?php

namespace Split;

final readonly class Expense
{
    /** @param list<string> $sharers */
    public function __construct(public string $payer, public int $cents, public array $sharers) {}

    <?py
    def shares(self):
        """What each sharer owes. The first ones bear the cents that do not divide."""
        each, rest = divmod(self.cents, len(self.sharers))
        return [(name, each + (place < rest)) for place, name in enumerate(self.sharers)]
    ?>
}
