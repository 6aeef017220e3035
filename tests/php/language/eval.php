<?php
require __DIR__ . '/../show.inc';

class Safe
{
    private int $code = 7;

    public function run(string $source, int $local = 1): array { return [eval($source), $local]; }
}

attempt(
    fn () => new Safe()->run('$local += $this->code; return self::class;'),
    fn () => eval('function later() { return __LINE__; }'),
    fn () => later(),
    fn () => eval('?>text<?php return eval("return 2;");'),
    fn () => eval('return 1 +;'),
    fn () => eval('if (true) {'),
    fn () => eval('echo "a" "b";'),
    fn () => eval('throw new DomainException("from inside");'),
);
