"""A generator expression means the same when it is a builtin's only argument."""
import asyncio
import traceback
from fractions import Fraction


class Judged:
    def __init__(self, log, truth):
        self.log, self.truth = log, truth

    def __bool__(self):
        self.log.append("judged")
        return self.truth


def attempt(work):
    try:
        return work()
    except Exception as error:
        return repr(error), [frame.name for frame in traceback.extract_tb(error.__traceback__)[1:]]


def shadowed(sum, any, list, glue):
    return sum(x for x in (1, 2)), any(x for x in (False, 3)), list(x for x in "ab"), glue.join(x for x in "ab")


class Glue:
    join = staticmethod(next)


def cases(n):
    log = []
    yield sum(x for x in range(n)), sum(x > 1 for x in range(n)), sum(x for x in ())
    yield sum(x for x in [1, True, *[0.1] * 10, 2]), sum(x for x in (2 ** 62,) * 5), sum(x for x in (1, Fraction(1, 3), 1))
    yield attempt(lambda: sum(x for x in (1, 2, "a"))), attempt(lambda: sum(1 // x for x in (1, 0)))
    yield any((last := x) > 2 for x in range(n)), last, all(x < 2 for x in range(n)), any(x for x in ()), all(x for x in ())
    yield any(log.append(x) or x for x in (False, 0, Judged(log, False), True, 5)), len(log), all(x for x in (True, "a", None))
    yield ", ".join(str(x) for x in range(n) if x % 2), b"-".join(x for x in (b"a", b"b")), attempt(lambda: "".join(x for x in ("a", 1)))
    yield list(x + y for x in "ab" for y in "cd"), tuple(tuple(y for y in range(x)) for x in range(3)), sorted(-x for x in range(n))
    yield attempt(lambda: list(next(iter(())) for _ in range(n)))
    yield shadowed(next, next, next, Glue()), shadowed(tuple, sum, sorted, "+")


async def later():
    return attempt(lambda: sum(await x for x in ())), attempt(lambda: list(await x for x in ()))


for _ in range(100):
    results = [*cases(5)]
print(*results, asyncio.run(later()), sep="\n")
