<?php

namespace Split;

final class Ledger
{
    /** @var array<string, int> what each person has paid beyond their share */
    public private(set) array $balances = [];

    public function __construct(iterable $expenses)
    {
        foreach ($expenses as $expense) {
            $this->credit($expense->payer, $expense->cents);
            foreach ($expense->shares() as [$name, $cents]) {
                $this->credit($name, -$cents);
            }
        }
        ksort($this->balances, SORT_STRING);
    }

    /** Payments that settle everything: the largest debtor always pays the largest creditor. */
    public function payments(): \Generator
    {
        $open = $this->balances;
        while ($open = array_filter($open)) {
            <?py debtor, creditor = min(open, key=open.get), max(open, key=open.get) ?>
            $cents = min(-$open[$debtor], $open[$creditor]);
            $open[$debtor] += $cents;
            $open[$creditor] -= $cents;
            yield [$debtor, $creditor, $cents];
        }
    }

    private function credit(string $name, int $cents): void
    {
        $this->balances[$name] = ($this->balances[$name] ?? 0) + $cents;
    }
}
