<?php
function mix(int $total, int $value): int
{
    return ($total * 33 ^ $value) & 0xFFFFFF;
}
?>


def run(steps):
    total = 1
    for i in range(steps):
        total = mix(total, i)
    return total


print(run(100))
