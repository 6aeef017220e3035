def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


a = list(range(10))
print(a[-1], a[2:5], a[::-3], a[7:2], a[-100:100], a[8:1:-2], a[: 10**30], a[True])
a[1:3] = "xyz"
a[::4] = [None] * 3
del a[-1], a[::3]
print(a)
a[5:2] = [1]
a[:] = a
a += (8, 9)
a.extend(a)
a.insert(-100, "first")
a.insert(100, "last")
print(a, a.pop(), a.pop(0), a.count(8), a.index(9), a.index(9, -3), 8 in a, 77 in a)
a.remove(8)
a.reverse()
b = a.copy()
a.clear()
b *= 0
print(a, b, 2 * [1, 2], [1] * -1, [1, 2] < [1, 3], [1] <= [1], [2] > [1, 5], [1] == (1,), [] != [])
a.append(a)
print(a, list(reversed([1, 2, 3])))
fails(lambda: [][0])
fails(lambda: b["a"])
fails(lambda: [1][10**30])
fails(lambda: [1][::0])
fails(lambda: [1]["a":])
fails(lambda: [].pop())
fails(lambda: [1].pop(3))
fails(lambda: [1].remove(2))
fails(lambda: [1].index(2))
fails(lambda: [1] + (2,))
fails(lambda: [1] * 1.5)
fails(lambda: [1] * 2**60)
fails(lambda: [1].__setitem__(2, 0))
fails(lambda: [1, 2, 3].__setitem__(slice(None, None, 2), [0]))
fails(lambda: [1].__setitem__(slice(None), 0))
fails(lambda: list(1, 2))
fails(lambda: hash([]))
fails(lambda: [1] < ["a"])


class Stack(list):
    def top(self):
        return self[-1]


s = Stack("ab")
s.append("c")
print(s, s.top(), type(s[:1]), s == ["a", "b", "c"], [0] + s, len(s), [x for x in s], bool(Stack()))
