"""Prints results, and sums them up as named figures."""

import math
from collections import defaultdict
from collections.abc import Iterable

Figures = dict[str, float]


def shares(results: Iterable[tuple[str, bool]]) -> Figures:
    """Prints how many of each group's tests passed; returns that as a percentage."""
    groups = defaultdict(list)
    for group, passed in results:
        groups[group].append(passed)
    for group, passes in groups.items():
        print(f"{group:12} {sum(passes):6} of {len(passes)}")
    return {group: 100 * sum(passes) / len(passes) for group, passes in groups.items()}


def table(rows: Iterable[tuple[str, Figures]]) -> Figures:
    """Prints each (name, ratios) row; returns every column's geometric mean and worst value."""
    columns = defaultdict(list)
    for name, measured in rows:
        ratios = {column: ratio if 0 < ratio < math.inf else math.inf for column, ratio in measured.items()}
        print(f"{name:18}", *(f"{column} {ratio:5.2f} " for column, ratio in ratios.items()), flush=True)
        for column, ratio in ratios.items():
            columns[column].append(ratio)
    means = {column: math.exp(sum(map(math.log, values)) / len(values)) for column, values in columns.items()}
    return means | {f"{column}-worst": max(values) for column, values in columns.items()}
