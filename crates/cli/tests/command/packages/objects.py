# Objects from CPython behave as any others do. The expected output is CPython's.
import collections.abc
import copy
import datetime
import json
import numbers
import pickle
import weakref

import numpy as np
import numpy.linalg
import pandas as pd
from numpy.random import default_rng

grid = np.arange(6).reshape(2, 3)
print(grid[1, ::-1], grid[..., 0], -grid @ [1, 2, 3], 2**grid, divmod(grid, 4)[1], len(grid), 4 in grid, sep="\n")
grid[0, 1:] += 10
print(repr(grid), f"{grid.mean():.2f}", grid.sum(axis=0, dtype=float), [row.tolist() for row in grid])
print(type(grid) is np.ndarray, type(grid), np.add is np.add, grid.T.base is grid.base, weakref.ref(grid)() is grid)
print(isinstance(grid, np.ndarray), isinstance(grid, collections.abc.Sized), callable(grid), "shape" in dir(grid))

mean, count, word = np.float64(2.5), np.int32(3), np.str_("tea")
print(isinstance(mean, float), isinstance(mean, np.generic), isinstance(count, numbers.Integral), isinstance(word, str))
print(json.dumps([mean, word]), round(mean), "abcd"[count], {3: "found"}[count], mean + 1, 1 + count, bool(count))
print(np.dtype(int), np.dtype(float) == np.float64, np.issubdtype(grid.dtype, np.integer), issubclass(np.int8, np.number))
values, vectors = decomposition = numpy.linalg.eigh([[2, 0], [0, 1]])
print(isinstance(decomposition, tuple), decomposition.eigenvalues is values, default_rng(1).integers(1, 2))

frame = pd.DataFrame({"day": [datetime.date(2026, 1, 2)] * 2, "cents": [300, 150]}, index=["tea", "bun"])
frame.loc["bun", "cents"] = 200
frame["large"] = frame.cents > 250
print(frame.to_dict("list"), [tuple(row) for row in frame.itertuples()], hasattr(frame, "absent"))
least = 250
print(frame.query("cents > @least").index.tolist())
moment = pd.Timestamp("2026-01-02 03:04")
print(isinstance(moment, datetime.datetime), moment - datetime.datetime(2026, 1, 1), repr(moment.to_pydatetime()))
with pd.option_context("display.max_rows", 3):
    print(pd.get_option("display.max_rows"))
del frame["day"]
print(pickle.loads(pickle.dumps(frame)).equals(frame), copy.deepcopy([grid])[0] is grid, copy.copy(grid).shape)
try:
    hash(grid)
except TypeError as error:
    print(str(error).startswith("unhashable type"))
