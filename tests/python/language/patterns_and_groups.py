class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y


def describe(value):
    match value:
        case None | True:
            return "singleton"
        case int(number) if number < 0:
            return "negative"
        case [first, *_, last]:
            return f"from {first} to {last}"
        case {"kind": "box" | "bag" as kind, **rest}:
            return f"{kind} with {rest}"
        case Point(0, y=height):
            return f"on the axis at {height}"
        case _:
            return "other"


for value in True, 1, -1, range(5), "abc", {"kind": "bag", "size": 2}, Point(0, 7), Point(1, 7):
    print(describe(value))

try:
    try:
        raise ExceptionGroup("all", [KeyError(1), ExceptionGroup("inner", [KeyError(2), OSError(3)]), TypeError(4)])
    except* KeyError as keys:
        print(repr(keys))
    except* TypeError:
        raise ValueError("from the handler")
except ExceptionGroup as rest:
    print(repr(rest))
try:
    raise KeyError("alone")
except* LookupError as wrapped:
    print(repr(wrapped))
