<?php
require __DIR__ . '/../show.inc';

mt_srand(7);
show([mt_rand(), mt_rand(1, 6), rand(), str_shuffle('abcdef'), array_rand(range(0, 9), 3)]);
foreach ([new Random\Engine\Mt19937(1), new Random\Engine\PcgOneseq128XslRr64(1), new Random\Engine\Xoshiro256StarStar(1)] as $engine) {
    $random = new Random\Randomizer($engine);
    show([$random->getInt(-5, 1 << 40), $random->getFloat(0, 1), $random->shuffleArray([1, 2, 3, 4]), unserialize(serialize($random))->nextInt()]);
}
attempt(fn () => random_int(2, 1));
