"""Prints the nanoseconds that a call of a small numpy function takes, at best."""

import time

import numpy as np

CALLS = 100_000


def nanoseconds() -> float:
    left, right = np.ones(3), np.ones(3)
    start = time.perf_counter()
    for _ in range(CALLS):
        np.add(left, right)
    return (time.perf_counter() - start) / CALLS * 1e9


print(min(nanoseconds() for _ in range(10)))
