def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


print(list(enumerate("ab", start=5)), list(zip("ab", range(9), [0, 1])), list(zip()), list(map(pow, [2, 3], [5, 2])))
print(list(filter(None, [0, 1, "", "a"])), list(filter(lambda x: x % 2, range(6))), list(reversed((1, 2))))
print(sum([0.1] * 10), sum([1e100, 1, -1e100]), sum([[1], [2]], []), sum(range(5), 2**63), sum([]))
print(min(3, 1, 2), max("ab", "c", key=len), max([], default=0), min([1, 1.0]), any([]), all([]), all([1, 0]))
source = iter([1, 2, 0, 3])
print(list(iter(lambda: next(source), 0)), next(source), next(source, "end"))
fails(lambda: next(source))
fails(lambda: next([]))
fails(lambda: iter(1))
fails(lambda: list(zip("ab", "a", strict=True)))
fails(lambda: list(zip("a", "a", "ab", strict=True)))
fails(lambda: reversed({1}))
fails(lambda: min([]))
fails(lambda: max(1, 2, default=3))
fails(lambda: sum(["a"], ""))
fails(lambda: map(len))
