class Base:
    @property
    def label(self):
        return type(self).__name__

    @classmethod
    def kind(cls):
        return cls.__name__

    def joined(self, *parts, **named):
        return f"{self.number}{''.join(parts)}{len(named)}"


def survey(things):
    for thing in things:
        thing.number = len(thing.label)
    return [f"{it.label}/{type(it).kind()}/{getattr(it, 'joined')('a', 'b')}" for it in things]


things = [type(f"Kind{number}", (Base,), {})() for number in range(20)]
for _ in range(30):
    seen = survey(things)
print(seen[0], seen[-1])

# What sites have learned, past their first few shapes too, is forgotten when a class changes.
Base.label = property(lambda self: "changed")
type(things[-1]).kind = staticmethod(lambda: "own")
things[-2].joined = lambda *parts: "shadowed"
print(*survey(things)[-3:])
