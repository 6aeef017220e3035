def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


class Thing:
    shared = 1

    def __init__(self):
        self.own = 2


def inside(a, b=2):
    c = a + b
    return eval("a + c"), sorted(locals()), dir()


print(vars(Thing()), vars(Thing)["shared"], [name for name in dir(Thing()) if name[0] != "_"], inside(1))
scope, own = {"x": 2}, {}
exec("def twice(n):\n    return n * x\ny = twice(4)", scope)
exec("z = x + 1", scope, own)
print(scope["y"], own, eval(" x * z", scope, own), __import__("keyword").iskeyword("if"))
print(list[int], dict[str, list[int]].__args__, int | None, isinstance(1, str | int), tuple[int, ...]("a"))
fails(lambda: vars(1))
fails(lambda: eval("missing", {}))
fails(lambda: exec(1))
fails(lambda: Thing.__dict__.__setitem__("a", 1))
fails(lambda: __import__("no_such_module"))
