def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


t = tuple("abca")
print(t, (), (1,), t[-1], t[1:3], t[::-1], t + (1,), t * 2, t.count("a"), t.index("a", 1), "c" in t, t[:] is t)
print((1, 2) < (1, 2, 0), (1, "b") > (1, "a"), (1, 2.0) == (1.0, 2), hash(()), hash((1, 2, (3, None))))
looped = ([],)
looped[0].append(looped)
print(looped)
fails(lambda: t[4])
fails(lambda: t.index("z"))
fails(lambda: t + [1])
fails(lambda: hash((1, [])))


class Point(tuple):
    def __new__(cls, x, y):
        return super().__new__(cls, (x, y))


x, y = p = Point(1, 2)
print(p, x, y, p == (1, 2), {(1, 2): "found"}[p], type(p[:]), tuple(p))
