import php

<?php
function push(&$list, $value) { $list[] = $value; }
function keep_true(&$list) { $list = array_values(array_filter($list)); }
function replace(&$place, $value) { $place = $value; }
?>

class Holder:
    def __init__(self):
        self.items, self.number, self.table, self.pair = [3, 1, 2], 1, {"inner": [2, 1]}, (1, 2)


def through_variables():
    items, nothing = [2, 1, 0], None
    alias = items
    <?php sort($items); array_shift($items); push($items, 7); push($nothing, 'first'); ?>
    return type(items), items, alias is items, nothing


def through_attributes():
    holder = Holder()
    alias = holder.items
    <?php
    sort($holder->items);
    array_pop($holder->items);
    push($holder->items, 5);
    foreach ($holder->items as &$item) {
        $item *= 10;
    }
    sort($holder->table['inner']);
    $holder->table[] = 'appended';
    unset($holder->table['missing'], $holder->items[9]);
    $number = &$holder->number;
    $number++;
    replace($holder->added, [1]);
    ?>
    return vars(holder), alias is holder.items


def through_parameters():
    items, table = [0, 1, 0, 2], {"stale": 1}
    keep_true(items)
    php.preg_match("/b/", "abc", table)
    return items, table


for check in through_variables, through_attributes, through_parameters:
    results = [repr(check()) for _ in range(40)]
    print(*set(results))

<?php $made = [1]; $made[] = 2; $fresh[] = 'x'; preg_match('/\d+/', 'a12', $found); ?>
print(made, fresh, found)

holder = Holder()
for mistake in lambda: replace([1], 5), lambda: <?php= $holder->pair[] = 3 ?>:
    try:
        mistake()
    except php.TypeError as error:
        print(error)

counter = 1
<?php $bump = function () use (&$counter) { return ++$counter; }; ?>
counter = 10
print(bump(), counter)
