<?php
<?py
def through_values(rows):
    for row in rows.values():
        row["n"] += 1

def through_items(rows):
    for key, row in rows.items():
        row["n"] += key

def through_list(rows: list):
    for row in rows:
        row["n"] *= 2

def after_moving(rows: list):
    first = rows[0]
    rows.reverse()
    first["n"] = "moved"

def sometimes_an_array(value):
    if not isinstance(value, str):
        value["seen"] += 1
?>

for ($turn = 0; $turn < 60; $turn++) {
    $rows = $before = [['n' => 1], ['n' => 2]];
    through_values($rows);
    through_items($rows);
    through_list($rows);
    after_moving($rows);
}
echo json_encode([$rows, $before]), "\n";

for ($seen = $turn = 0; $turn < 200; $turn++) {
    $value = $turn % 2 ? 'text' : ['seen' => 0];
    sometimes_an_array($value);
    $seen += $value['seen'] ?? 0;
}
echo $seen, "\n";

final class Guarded
{
    public private(set) array $items = [1];
}
$guarded = new Guarded();
<?py guarded.items["added"] = 2 ?>
echo json_encode($guarded), "\n";
