<?php
// Random reads, writes, copies and crossings, against a model in which a variable is a list of pairs.

<?py
import random

class Model:
    def __init__(self, pairs=(), next_key=0):
        self.pairs, self.next_key = list(pairs), next_key

    def copy(self):
        return Model(self.pairs, self.next_key)

    def keys(self):
        return [key for key, _ in self.pairs]

    def put(self, key, value):
        key = normal(key)
        if key in self.keys():
            self.pairs[self.keys().index(key)] = (key, value)
        else:
            self.pairs.append((key, value))
        if isinstance(key, int):
            self.next_key = max(self.next_key, key + 1)

    def remove(self, key):
        self.pairs = [pair for pair in self.pairs if pair[0] != normal(key)]

    def is_list(self):
        return self.keys() == list(range(len(self.pairs)))

def normal(key):
    return int(key) if key in ("0", "1", "2") else key

def same(value):
    return value
?>

final class Holder
{
    public array $items = [];
}

function pairs(array $array): array
{
    return array_map(null, array_keys($array), array_values($array));
}

function check(int $seed, string $what, array $array, Model $model): void
{
    if (json_encode(pairs($array)) !== json_encode($model->pairs)) {
        exit("seed $seed, $what: " . json_encode(pairs($array)) . ' is not ' . json_encode($model->pairs) . "\n");
    }
}

function trial(int $seed): int
{
    $dice = <?py= random.Random(seed) ?>;
    [$variable, $holder, $nested] = [[], new Holder(), ['inner' => []]];
    $models = [new Model(), new Model(), new Model()];
    $copies = [];
    <?py
    class Views:
        all = [variable, holder.items, nested["inner"]]
    ?>
    for ($value = 0; $value < 40; $value++) {
        [$place, $key] = [$dice->randrange(3), $dice->choice(py_list([0, 1, 2, 3, '0', '1', '2', 'a', '01', '']))];
        $model = $models[$place];
        switch ($action = $dice->choice(py_list(['set', 'push', 'unset', 'store', 'delete', 'append', 'copy', 'read']))) {
            case 'set':
                match ($place) { 0 => $variable[$key] = $value, 1 => $holder->items[$key] = $value, 2 => $nested['inner'][$key] = $value };
                $model->put($key, $value);
                break;
            case 'push':
                match ($place) { 0 => $variable[] = $value, 1 => $holder->items[] = $value, 2 => $nested['inner'][] = $value };
                $model->put($model->next_key, $value);
                break;
            case 'unset':
                if ($place === 0) unset($variable[$key]);
                if ($place === 1) unset($holder->items[$key]);
                if ($place === 2) unset($nested['inner'][$key]);
                $model->remove($key);
                break;
            case 'store':
                <?py Views.all[place][key] = value ?>
                $model->put($key, $value);
                break;
            case 'delete':
                <?py assert Views.all[place].pop(key, None) == dict(model.pairs).get(normal(key)) ?>
                $model->remove($key);
                break;
            case 'append':
                <?py
                try:
                    Views.all[place].to_list().append(value)
                except ValueError:
                    assert not model.is_list()
                else:
                    assert model.is_list()
                    model.put(len(model.pairs), value)
                ?>
                break;
            case 'copy':
                $copies[] = [[$variable, $holder->items, $nested['inner']][$place], $model->copy()];
                $copies[] = [<?py= Views.all[place] ?>, $model->copy()];
                $copies[] = [same([$variable, $holder->items, $nested['inner']][$place]), $model->copy()];
                break;
            case 'read':
                <?py assert (key in Views.all[place]) == (normal(key) in model.keys()) ?>
        }
        foreach ([$variable, $holder->items, $nested['inner']] as $place => $array) {
            $model = $models[$place];
            check($seed, "place $place after $action", $array, $model);
            <?py assert list(Views.all[place].items()) == model.pairs, (seed, place, action) ?>
        }
    }
    foreach ($copies as [$array, $model]) {
        check($seed, 'a copy', $array, $model);
    }
    return $value;
}

echo array_sum(array_map(trial(...), range(1, 12))), " steps agree\n";
