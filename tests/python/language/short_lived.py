"""Objects and tuples that a hot loop makes behave alike whether or not they outlive a turn."""
import weakref


class Point:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def plus(self, other):
        return Point(self.x + other.x, self.y + other.y)


class Loud:
    def __init__(self, log, name):
        self.log, self.name = log, name

    def __del__(self):
        self.log.append(self.name)


def carried(turns, step):
    here = Point(0, 0)
    for turn in range(turns):
        here = here.plus(Point(step, turn))
    return vars(here)


def changing(turns):
    here = Point(1, "")
    for turn in range(turns):
        here = Point(here.x * 3 if turn < turns - 5 else here.x / 7 ** 40, here.y + "ab"[turn & 1] if turn % 50 else "")
        here.x %= 10 ** 30
    return vars(here)


def escaping(turns):
    kept = []
    for turn in range(turns):
        inner = Point(turn, 0.5)
        outer = Point(inner, (inner, turn))
        alias = outer
        if turn % 97 == 96:
            kept.append(alias)
        outer.x.y += 1
    return [(it.x is it.y[0], it.x.y, it.y[1]) for it in kept[-2:]]


def cyclic(turns):
    total = 0
    for turn in range(turns):
        first = Point(turn, None)
        first.y = Point(1, first)
        total += first.y.y.x
    return total


def divide(number):
    return number // 7, number % 7


def paired(turns):
    a, b = 0, 1
    for turn in range(turns):
        high, low = divide(turn)
        a, b = b, (a + high * low) % 1000
    return a, b


def dying(turns):
    log = []
    for turn in range(turns):
        log.clear()
        holder = Point(Loud(log, "x"), Loud(log, "y"))
        holder.x = None
        log.append("between")
        holder = None
    return log


def raising(turns):
    try:
        for turn in range(turns, -1, -1):
            last = Point(turn, (turn, "rest"))
            last.x = 100 // last.x
    except ZeroDivisionError:
        return vars(last)


def watched(turns):
    for turn in range(turns):
        point = Point(turn, turn)
        if turn == turns - 1:
            watch = weakref.ref(point)
    alive = watch().x
    del point
    return alive, watch()


for turns in 0, 3, 400, 400:
    print(carried(turns, 2), carried(turns, 0.5), carried(turns, 2 ** 60), changing(turns))
    print(escaping(turns), cyclic(turns), paired(turns), dying(turns), raising(turns), watched(turns + 1))
