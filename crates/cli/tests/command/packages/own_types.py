import copy
import dataclasses
import enum
import pickle
from collections.abc import Mapping

import matplotlib
import numpy as np
import numpy.typing
import pandas as pd
from lxml import etree
from sklearn.base import *

print(isinstance(matplotlib.rcParams, Mapping), dict(etree.fromstring("<a b='c'/>").attrib), isinstance(3.5, Mapping))
print(numpy.typing.NDArray[np.float64] is not None)


class Column(enum.StrEnum):
    TEA = "tea"


@dataclasses.dataclass
class Point:
    x: int
    y: list


print(pd.Series(["tea", "jam"]).isin([Column.TEA]).tolist(), pd.DataFrame({"tea": [3]})[Column.TEA].tolist())
print({"tea": 1}[np.array(["tea"])[0]], pd.DataFrame([Point(1, [2]), Point(3, [4])]).to_dict("list"))


class Selector(BaseEstimator):
    def __init__(self, columns=None):
        self.columns = columns


original = Selector(["a"])
cloned = clone(original)
cloned.columns.append("b")
print(original.columns, cloned.columns, copy.deepcopy(cloned).columns, pickle.loads(pickle.dumps(cloned)).columns)


def add():
    return np.add(1, 2)


print({int(add()) for _ in range(100)})
np.add = lambda left, right: "replaced"
print(add())
del np.add
try:
    add()
except AttributeError as error:
    print(error)
