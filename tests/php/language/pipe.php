<?php
require __DIR__ . '/../show.inc';

function traced(string $label, mixed $value): mixed
{
    echo "$label\n";
    return $value;
}

class Suffix
{
    public function __construct(private string $text) {}
    public function __invoke(string $word): string { return $word . $this->text; }
    public static function twice(string $word): string { return $word . $word; }
}

show(' pear ' |> trim(...) |> 'ucfirst' |> new Suffix('!') |> [Suffix::class, 'twice'] |> (fn ($word) => [$word]));
show(traced('value', 'abc') |> traced('callable', strrev(...)));

// It binds less tightly than arithmetic and concatenation, and more tightly than comparison.
show(7 + 9 |> sqrt(...), 'a' . 'b' |> strtoupper(...), 'four' |> strlen(...) === 4, null ?? 'abc' |> strlen(...));

$numbers = [2, 1];
attempt(fn () => $numbers |> sort(...), fn () => 1 |> 'missing', fn () => 1 |> 2, fn () => 'a' |> str_repeat(...));

for ($sum = $i = 0; $i < 3000; $i++) {
    $sum += -$i |> abs(...) |> (fn ($n) => $n % 7);
}
show($sum);
