<?php
// Objects that a hot loop makes keep their numbers, their defaults and their order of death.
final class Pair {
    public array $tags = ['new'];
    public function __construct(public $left, public $right = null) {}
    public function swapped(): Pair { return new Pair($this->right, $this->left); }
}
final class Loud {
    public static string $log = '';
    public function __construct(private string $name) {}
    public function __destruct() { self::$log = substr(self::$log . $this->name, -6); }
}
function carried(int $turns) {
    $pair = new Pair(1, 2.5);
    for ($turn = 0; $turn < $turns; $turn++) {
        $other = new Pair($turn, $pair->left);
        $pair = $other->swapped();
    }
    return [spl_object_id($pair), spl_object_id(new Pair(0)), $pair];
}
function escaping(int $turns) {
    $kept = [];
    for ($turn = 0; $turn < $turns; $turn++) {
        $outer = new Pair(new Pair("a$turn"), $turn);
        if ($turn % 97 == 96) $kept[] = $outer;
        if ($turn % 3 == 0) $outer->tags[] = $turn;
        $outer->left->right = $turn;
    }
    return array_map(fn ($it) => [spl_object_id($it), spl_object_id($it->left), $it], array_slice($kept, -2));
}
function dying(int $turns) {
    for ($turn = 0; $turn < $turns; $turn++) {
        $pair = new Pair(new Loud('l'), new Loud('r'));
        $pair->right = null;
        Loud::$log .= '|';
    }
    return Loud::$log;
}
foreach ([0, 3, 400, 401] as $turns) {
    echo json_encode([carried($turns), escaping($turns)]), "\n";
}
echo dying(3), ' ', dying(400), "\n";
