# Random changes to a list from both languages. The model is a tuple, which nothing can change behind its back.
import random
import types

<?php
function by_value($items, $value) { $items[] = $value; return $items; }
function by_reference(array &$items, $value) { $items[] = $value; }
function drop_last(array &$items) { return array_pop($items); }
function sort_down(array &$items) { rsort($items); }
function through_attribute($holder, $index, $value) { $holder->items[$index] = $value; }
function through_method($items, $value) { $items->insert(0, $value); }
function keep($items) { return fn() => implode(',', $items); }
function keep_written($items) { $items[] = 'end'; return fn() => implode(',', $items); }
?>

steps = 0
for seed in range(12):
    dice, items, model, frozen = random.Random(seed), [], (), []
    holder, live = types.SimpleNamespace(items=items), keep(items)
    for value in range(40):
        match dice.randrange(9):
            case 0:
                assert by_value(items, value) == [*model, value]
            case 1:
                by_reference(items, value)
                model += (value,)
            case 2:
                assert drop_last(items) == (model[-1] if model else None)
                model = model[:-1]
            case 3:
                sort_down(items)
                model = tuple(sorted(model, reverse=True))
            case 4:
                index = dice.randrange(len(model) + 1)
                through_attribute(holder, index, value)
                model = (*model[:index], value, *model[index + 1:])
            case 5:
                through_method(items, value)
                model = (value, *model)
            case 6:
                <?php $items[] = $value; ?>
                model += (value,)
            case 7:
                items.reverse()
                model = model[::-1]
            case 8:
                frozen.append((keep_written(items), (*model, "end")))
        assert holder.items is items and tuple(items) == model, (seed, value)
        assert live() == ",".join(map(str, model)), (seed, value)
        steps += 1
    assert all(show() == ",".join(map(str, then)) for show, then in frozen), seed
print(steps, "steps agree")
