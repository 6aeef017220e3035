def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


d = dict([("a", 1), "bc"], this=2, **{"class": 3})
d[1] = d[1.0] = d[True] = "one"
d[(1, 2)] = d[None] = 0
print(d, len(d), d.get("z"), d.get((1, 2), 5), d.setdefault("n", []), d.pop("a"), d.pop("a", 9), d.popitem())
del d[None]
print(d | {"b": 0}, list(reversed(d)), list(reversed(d.items())), dict.fromkeys("xy", 0), d == d.copy(), d != {})
d |= [(5, 6)]
d.update({5: 7}, k=1)
keys, values, items = d.keys(), d.values(), d.items()
d["late"] = 1
print(keys, values, items, len(keys), (5, 7) in items, (5, 8) in items, 7 in values, "late" in keys)
small = {1: 2, 3: 4}
print(small.keys() & {1, 9}, small.keys() | [0], small.keys() - [1], {1, 5} ^ small.keys(), small.items() & {(1, 2)})
print(small.keys() == {3, 1}, small.keys() < {1, 3, 4}, small.items() >= {(1, 2)}, small.keys().isdisjoint([2]))
small[0] = small
print(small)
fails(lambda: {}[(1, 2)])
fails(lambda: {}[[]])
fails(lambda: {}.popitem())
fails(lambda: {}.pop("k"))
fails(lambda: dict([(1, 2, 3)]))
fails(lambda: dict([1]))
fails(lambda: {} < {})
fails(lambda: {} | [])
fails(lambda: {}.to_list())
fails(lambda: [small.pop(k) for k in small])
fails(lambda: list(map(small.pop, small)))


class Lengths(dict):
    def __missing__(self, key):
        return len(key)


lengths = Lengths(a=5)
print(lengths["a"], lengths["four"], lengths.get("x"), lengths, {**lengths}, type(lengths.fromkeys([1])), "b" in lengths)
