<?php
require __DIR__ . '/../show.inc';

const TWICE = static function (int $n): int { return $n * 2; };
const LENGTH = strlen(...);

#[Attribute]
class Check
{
    public function __construct(public Closure $accepts) {}
}

class Form
{
    const STEPS = [trim(...), self::shout(...)];
    public static Closure $greet = static function () { return 'hello'; };
    public Closure $reveal = static function (Form $form) { return $form->hidden; };

    #[Check(static function (int $age) { return $age >= 18; })]
    private int $hidden = 42;

    private static function shout(string $text): string { return strtoupper($text); }
}

function keep(array $items, Closure $test = static function ($item) { return $item > 1; }): array
{
    return array_values(array_filter($items, $test));
}

show((TWICE)(4), (LENGTH)('four'), Form::STEPS[1](Form::STEPS[0](' hi ')), (Form::$greet)());
show((new Form()->reveal)(new Form()), keep([1, 2, 3]), keep([1, 'a'], is_string(...)));
$check = new ReflectionProperty(Form::class, 'hidden')->getAttributes()[0]->newInstance();
show(($check->accepts)(17), ($check->accepts)(18));

const CASTS = [(int) 2.75, (string) 12, (bool) '0', (array) 'one', (float) '1.5'];
show(CASTS);
