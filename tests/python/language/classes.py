class Base:
    count = 0

    def __init__(self, x):
        self.x = x
        Base.count += 1

    def show(self):
        return f"{self.x}!"


class Child(Base):
    def __init__(self, x, y=2):
        super().__init__(x)
        self.y = y

    def __del__(self):
        print("gone", self.x)


child = Child(1)
print(child.show(), child.y, Base.count)
del child


def outer():
    n = 0

    def bump():
        nonlocal n
        n += 1
        return n

    def produce():
        try:
            yield bump()
            yield from inner()
        finally:
            print("closed")

    def inner():
        yield 10

    for value in produce():
        print(value)
    try:
        raise KeyError("k")
    except (ValueError, LookupError) as error:
        print("caught", type(error))
    for value in (x * 2 for x in [y + n for y in (1, 2)]):
        print(value)


outer()
