class P:
    def m(self, x): return x + 1
def g(x): return x * 2
def apply(f, x): return f(x)
for i in range(20000): apply(P().m if i & 1 else g, i)
def twice(f):
    t = 0
    for i in range(100000):
        t += f(i)
        sorted([i])
        t += apply(f, i)
    return t
print(twice(g))
