import copy
import json
import pickle
import random
from collections import Counter, OrderedDict, abc

letters = OrderedDict.fromkeys("abcd", 0)
letters.move_to_end("a")
letters.move_to_end("d", last=False)
letters["e"] = 1
print(letters, letters.keys(), list(reversed(letters.items())), json.dumps(letters), dict(letters), {**letters})
print(letters == dict(letters), letters == OrderedDict(sorted(letters.items())), {"z": 1} | letters, vars(letters))
print(letters.keys() & "ax", letters.keys() == set("abcde"), isinstance(letters.items(), abc.ItemsView))
print(letters.popitem(), letters.popitem(last=False), letters.pop("b"), letters.setdefault("f", 2), letters.copy())

for change in (
    lambda it: it.move_to_end(1),
    lambda it: it.pop(2),
    lambda it: it.update({9: 9}),
    lambda it: it.update({2: "only a value"}),
    OrderedDict.clear,
):
    numbers = OrderedDict.fromkeys([1, 2, 3])
    try:
        for key in numbers:
            change(numbers)
        print(numbers)
    except RuntimeError as error:
        print(error)


class Tally(Counter, OrderedDict):
    pass


letters.note = "kept"
letters["self"] = letters
for twin in copy.deepcopy(letters), pickle.loads(pickle.dumps(letters)):
    print(twin, vars(twin))
print(list(Tally("banana").items()), OrderedDict(a=1).__reduce__()[1:4])

chance, real, model = random.Random(1), OrderedDict(), []
for _ in range(300):
    key, last, action = chance.choice([*range(12), "a", (1, 2), 2.5, None]), chance.random() < 0.5, chance.randrange(4)
    if key not in model:
        real[key] = 0
        model.append(key)
    elif action == 0:
        assert real.popitem(last)[0] == model.pop(-last)
    elif action == 1:
        del real[key]
        model.remove(key)
    else:
        real.move_to_end(key, last)
        model.remove(key)
        model.insert(len(model) * last, key)
    assert chance.random() < 0.7 or list(real) == model
print(list(real) == model)
