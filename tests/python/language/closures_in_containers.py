def pack(**named):
    return named


def build(n):
    pairs = [("first", n), ("second", lambda: n), (lambda: -n,)]
    named = pack(a=n, b=lambda: n + 1)
    return pairs[0][1] + pairs[1][1]() + pairs[2][0]() + named["a"] + named["b"]()


print(sum(build(n) for n in range(3000)))
