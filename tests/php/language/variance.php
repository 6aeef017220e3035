<?php
class Food {}
class Hay extends Food {}

interface Feeder
{
    public function swap(Hay $given): ?Food;
    public function copy(): self;
    public function all(array $filter): iterable;
}

class Farmer implements Feeder
{
    public function swap(Food|string $given, int $extra = 0): Hay { return new Hay(); }
    public function copy(): static { return $this; }
    public function all(mixed $filter): array { return []; }
}

echo 'accepted ', new Farmer()->copy()->swap('coin')::class, "\n";
eval('class Picky extends Farmer { public function swap(Hay $given, int $extra = 0): Hay {} }');
