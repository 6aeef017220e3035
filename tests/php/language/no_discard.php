<?php
require __DIR__ . '/../show.inc';

#[\NoDiscard]
function reserve(): bool { return true; }

class Account
{
    #[\NoDiscard('the account itself is unchanged')]
    public function credited(): static { return clone $this; }

    #[\NoDiscard]
    public static function open(): static { return new static(); }
}

reserve();
Account::open();
Account::open()->credited();
$closure = reserve(...);
$closure();

echo "used or cast:\n";
$kept = reserve();
(void) reserve();
for ((void) reserve(), $i = 0; $i < 2; (void) reserve(), $i++) {
    show($i);
}
