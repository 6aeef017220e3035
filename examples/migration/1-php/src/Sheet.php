<?php

namespace Split;

/** Reads rows of payer, amount and sharers. */
final class Sheet
{
    /** @return \Generator<Expense> */
    public static function read(string $path): \Generator
    {
        $file = fopen($path, 'r');
        for ($number = 1; $row = fgetcsv($file, escape: ''); $number++) {
            if ($row === [null]) {
                continue;
            }
            if (count($row) < 3) {
                throw new BadSheet("row $number: expected a payer, an amount and sharers");
            }
            if (!preg_match('/^(\d{1,9})(?:\.(\d\d))?$/D', $row[1], $parts)) {
                throw new BadSheet("row $number: '$row[1]' is not an amount");
            }
            yield new Expense($row[0], $parts[1] * 100 + ($parts[2] ?? 0), array_slice($row, 2));
        }
    }
}
