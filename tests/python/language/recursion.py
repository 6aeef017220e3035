def forever(n):
    return forever(n + 1)


def nest(wrap, value):
    for _ in range(300_000):
        value = wrap(value)
    return value


a, b = [], []
a.append(a)
b.append(b)
for action in (lambda: forever(0), lambda: a == b, lambda: repr(nest(lambda x: [x], []))):
    try:
        action()
    except RecursionError:
        print("too deep")
