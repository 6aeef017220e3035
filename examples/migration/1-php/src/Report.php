<?php

namespace Split;

final class Report
{
    public static function render(Ledger $ledger): string
    {
        $lines = [];
        foreach ($ledger->balances as $name => $cents) {
            $lines[] = "$name: " . self::money($cents);
        }
        $payments = [];
        foreach ($ledger->payments() as [$debtor, $creditor, $cents]) {
            $payments[] = "$debtor pays $creditor " . self::money($cents);
        }
        return implode("\n", [...$lines, ...($payments ?: ['Nothing to settle.'])]) . "\n";
    }

    private static function money(int $cents): string
    {
        return number_format($cents / 100, 2);
    }
}
