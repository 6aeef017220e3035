<?php
$turn = 0;
again:
if (++$turn < 3000) {
    goto again;
}
echo "$turn\n";

function search(array $rows): string
{
    foreach ($rows as $row) {
        foreach ($row as $cell) {
            try {
                if ($cell < 0) {
                    goto found;
                }
            } finally {
                echo "saw $cell\n";
            }
        }
    }
    return 'none';
    found:
    return "found $cell";
}
echo search([[1], [-2, 3]]), "\n", search([]), "\n";
