def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


r = range(2, 20, 3)
print(r, len(r), r[-1], r[1:4], r[::-1], list(reversed(r)), 8 in r, 9 in r, 8.0 in r, r.index(11), r.count(3))
print(range(0) == range(5, 2), range(1, 2, 5) == range(1, 2), r != range(2, 18, 3), bool(range(0)), r.start, r.step)
print(list(range(5, -5, -4)), {range(3): 1}[range(0, 3)], list(range(2**63 - 2, 2**63 + 1)))
huge = range(10**30)
print(huge[-1], 10**29 in huge, huge[5::10**29], next(reversed(huge)))
print(slice(3), slice(1, None, -1).indices(5), slice(1, 2) == slice(1, 2), slice(1, 2).stop, {slice(1): 2}[slice(1)])
fails(lambda: r[6])
fails(lambda: r["a"])
fails(lambda: r.index(1))
fails(lambda: range(1.5))
fails(lambda: range(1, 2, 0))
fails(lambda: range())
fails(lambda: len(huge))
fails(lambda: list(range(2**60)))
