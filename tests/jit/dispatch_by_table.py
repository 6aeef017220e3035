def make(k):
    class C:
        K = k
        def __init__(s):
            for j in range(k): setattr(s, f"p{j}", j)
            s.x = k
        def m(s): return k
    return C
cs = [make(k) for k in range(14)]
os = [c() for c in cs]
def use(o, r):
    o.y = r
    return o.x + o.K + o.m() + o.y + isinstance(o, cs[3])
def total(): return sum(use(o, r) for r in range(500) for o in os)
print(total())
cs[3].K = 99; os[4].m = lambda: 55; cs[5].x = property(lambda s: 1000); os[2].__class__ = cs[3]
print(total())
