def counter():
    count = 0

    def step(by=1, *, twice=False):
        nonlocal count
        count += by * (2 if twice else 1)
        return count

    return step


first, second = counter(), counter()
print(first(), first(2, twice=True), second())
print([f() for f in [lambda: i for i in range(3)]], [f() for f in [lambda i=i: i for i in range(3)]])


def gather(a, /, b, *rest, c=3, **named):
    return a, b, rest, c, named


print(gather(*[1, 2, 3], a=4, **{"c": 5}))
head, *middle, (x, y) = 1, 2, 3, "xy"
print(head, middle, x, y)
