def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


s = set(range(0, 200, 17))
print(s, set(), frozenset(), frozenset([3, -1, 64]), set([8, 0, 16]), {(x, x * x) for x in range(5)})
t = set([3, 51, 1000, 17, -5])
print(s | t, s & t, s - t, s ^ t, t.union([9], [33]), t.intersection(range(20)), t.difference([3], {17: 0}))
print(t <= t, t < t, {3} < t, t >= {4}, t == frozenset(t), t.issubset(range(-9, 2000)), t.issuperset([3]), t.isdisjoint(s))
t |= {4}
t -= {3}
t ^= {4, 5}
t &= {5, 17, 51, 0}
t.discard(99)
t.remove(17)
print(t, t.pop(), t, type(frozenset(t) | t), type(t | frozenset(t)))
print({1} in {frozenset([1])}, hash(frozenset([1, 2, 3])), {1, 1.0, True})

seed, walked = 1, set()
for _ in range(600):
    seed = seed * 48271 % 2147483647
    (walked.add if seed % 3 else walked.discard)(seed % 500 * 37)
print(list(walked)[:25], list(walked.copy())[:25], len(walked))
fails(lambda: set().pop())
fails(lambda: {1}.remove(2))
fails(lambda: {[]})
fails(lambda: {1} | [2])
fails(lambda: set.add(frozenset(), 1))
fails(lambda: [s.add(-x - 1) for x in s])


class Tags(set):
    pass


print(Tags([1]), Tags(), type(Tags() | {1}), Tags([1]) == {1})
