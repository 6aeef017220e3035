# Exceptions, warnings and output cross in both directions. The expected output is CPython's.
import contextlib
import io
import os.path
import sys
import traceback
import warnings

import numpy as np
import pandas as pd


def places(error):
    return [(os.path.basename(it.filename), it.name) for it in traceback.extract_tb(error.__traceback__)]


try:
    pd.Series([1]).loc["absent"]
except KeyError as error:
    print(repr(error), places(error)[0], ("indexing.py", "__getitem__") in places(error))
try:
    pd.read_csv(io.StringIO(""))
except pd.errors.EmptyDataError as error:
    print(isinstance(error, ValueError), type(error).__name__, error, error.args)
try:
    np.zeros(1).sum(axis=4)
except IndexError as error:
    print(error, error.axis)
try:
    np.load("/absent/file")
except FileNotFoundError as error:
    print(error.errno, error.filename)
try:
    import numpy.absent
except ModuleNotFoundError as error:
    print(error.name)


class Refusal(LookupError):
    pass


def refuse(_):
    raise refusal


refusal = Refusal("no")
try:
    np.apply_along_axis(refuse, 0, [1])
except Refusal as error:
    print(error is refusal, [name for _, name in places(error)])
try:
    with pd.option_context("display.max_rows", 3):
        raise np.linalg.LinAlgError("made here")
except ValueError as error:
    print(repr(error))
try:
    np.vectorize(sys.exit)([3])
except SystemExit as error:
    print(error.code)

with warnings.catch_warnings(record=True) as seen:
    warnings.simplefilter("always")
    np.ones(1) / 0
print(seen[0].category, seen[0].message, os.path.basename(seen[0].filename))
with warnings.catch_warnings(action="error"), contextlib.suppress(RuntimeWarning):
    print(np.ones(1) / 0)

print("before")
np.savetxt(sys.stdout, [1], "%d")
with contextlib.redirect_stdout(io.StringIO()) as captured:
    pd.Series([1]).info()
np.info(np.zeros(1, bool).all, output=io.StringIO())
print("after", "dtypes" in captured.getvalue())
