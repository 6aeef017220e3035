"""Calls, members and loops give the same results once they are hot, also on their rare paths."""


class Base:
    def __init__(self, size, *, unit="m"):
        self.size, self.unit = size, unit

    def describe(self, prefix=""):
        return f"{prefix}{self.size}{self.unit}"

    @classmethod
    def kind(cls):
        return cls.__name__

    @property
    def half(self):
        if self.size % 50 == 49:
            raise AttributeError("half")
        return self.size / 2


class Derived(Base):
    def __init__(self, size, **options):
        super().__init__(size + 1, **options)

    def describe(self, prefix=""):
        return super().describe(prefix=prefix + "~")

    def __getattr__(self, name):
        return "no " + name

    def __call__(self, *rest, **named):
        return len(rest), sorted(named)


class Countdown:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        self.left -= 1
        if self.left < 0:
            raise StopIteration
        return self.left


def inner(count):
    received = yield from range(count)
    received = yield "last"
    return received


def outer(count):
    try:
        yield (yield from inner(count))
    except KeyError:
        yield "caught"


def leaking():
    yield 1
    next(iter(()))


def attempt(work):
    try:
        return work()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def turn(number):
    item, relay = Derived(number, unit="km"), outer(1)
    next(relay), next(relay)
    names = ["a", "b"]
    return (
        item.describe(prefix=">"), item.kind(), item.half, item(*names, key=1), hasattr(Base(number), "half"),
        relay.send(number) if number % 2 else relay.throw(KeyError()), list(outer(2)),
        [(index, name) for index, name in enumerate(names, number)], [a + b for a, b in zip(Countdown(3), (10, 20))],
        [pair for pair in enumerate(Countdown(2))], attempt(lambda: [one for one in leaking()]),
        attempt(lambda: Base(1, **{"unit" if number % 2 else "size": 2}).unit), bool(float("nan")),
    )


for number in range(300):
    if number == 250:
        Base.describe = lambda self, prefix: "replaced " + prefix
    result = turn(number)
    if number in (0, 248, 249, 299):
        print(*result, sep="\n")


class Meta(type):
    pass


class Made(metaclass=Meta):
    def __init__(self):
        pass


for number in range(300):
    if number == 299:
        Meta.__call__ = lambda cls: "from the metaclass"
    made = Made()
print(made)
