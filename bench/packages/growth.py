"""Prints the resident kilobytes after a hundred thousand rounds of calls, and after a million more."""

import numpy as np


def rounds(count: int) -> int:
    values, through = np.ones(3), np.frompyfunc(lambda it: it, 1, 1)
    for index in range(count):
        np.add(values, index).sum()
        if index % 10 == 0:
            through(object())
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmRSS"))


print(rounds(100_000), rounds(1_000_000))
