# Values are copied, buffers are shared, and other objects come back as themselves. The expected output is CPython's.
import array
import collections
import datetime
import io
import re
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd


def through(value):
    box = np.empty(1, dtype=object)
    box[0] = value
    return box[0]


zone = datetime.timezone(datetime.timedelta(hours=2), "east")
for value in [
    *(None, True, -(2**63), 2**200, float("inf"), 1 + 2j, "é\ud800", b"\0\xff", ..., range(1, 9, 2), slice(1, None)),
    *([1, (2, {"a": {3}})], frozenset("a"), collections.OrderedDict(a=1), collections.deque([1], 2), re.compile("a", re.I)),
    *(datetime.datetime(2026, 1, 2, 3, 4, 5, 6, zone, fold=1), datetime.time(1), datetime.timedelta(-1, 2)),
    *(Decimal("1.10"), Fraction(1, 3), Path("a/b"), uuid.UUID(int=5), list[int], int | None, float, len),
]:
    back = through(value)
    assert type(back) is type(value) and repr(back) == repr(value), (value, back)
shared = [1]
shared.append(shared)
first, second = through([shared, shared])
print(first is second, first[1] is first)


class Point:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        return Point(self.x + other.x)

    def __lt__(self, other):
        return self.x < other.x


Row = collections.namedtuple("Row", "name cents")
points = [Point(2), Point(1)]
print(all(through(it) is it for it in (points[0], Point, through, Row("a", 1), iter(points), ValueError)))
print(np.array(points).sum().x, np.sort(np.array(points))[0] is points[1], np.fromiter((it.x for it in points), int))
print(pd.DataFrame([Row("tea", 3)]).to_dict("records"), pd.Series([1, 2]).apply(lambda n, by: n * by, by=3).tolist())

raw, numbers = bytearray(4), array.array("d", [1, 2])
np.frombuffer(raw, np.uint8)[1] = 7
np.asarray(numbers)[0] = 5
grid = np.zeros((2, 2), np.int32)
memoryview(grid)[1, 0] = 9
print(raw, numbers, grid.tolist(), memoryview(np.arange(6)[::-2]).tolist(), memoryview(grid.T).tolist(), bytes(grid[1]))
held = np.frombuffer(raw, np.uint8)
try:
    raw.append(1)
except BufferError as error:
    print(error)

text, binary = io.StringIO(), io.BytesIO()
pd.read_csv(io.StringIO("a,b\n1,é\n")).to_csv(text, index=False)
np.save(binary, grid)
binary.seek(0)
print(repr(text.getvalue()), np.load(binary).tolist(), pd.read_csv(io.BytesIO(b"a\n1\n")).shape)
