class Guard:
    def __init__(self, name, swallows=False):
        self.name, self.swallows = name, swallows

    def __enter__(self):
        print("enter", self.name)
        return self.name

    def __exit__(self, kind, error, trace):
        print("exit", self.name, kind, error, trace is None)
        return self.swallows


with Guard("a", True) as a, Guard("b") as b:
    print(a, b)
    1 / 0


def early():
    with Guard("c"):
        return "returned"


print(early())
