<?php
<?py
def mix(total, value):
    return (total * 33 ^ value) & 0xFFFFFF
?>

function run(int $steps): int
{
    $total = 1;
    for ($i = 0; $i < $steps; $i++) {
        $total = mix($total, $i);
    }
    return $total;
}

echo run(100), "\n";
