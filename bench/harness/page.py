"""Reads the tables of ratios in a Markdown page."""

import re
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple


class Table(NamedTuple):
    # The heading that it stands under.
    title: str
    # As written: a bold label marks a mean.
    labels: list[str]
    # For each label a ratio, or None where the cell is empty.
    columns: dict[str, list[float | None]]


def ratio_in(cell: str) -> float | None:
    text = cell.strip("*")
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else None


def table_of(title: str, lines: list[str]) -> Table:
    """Columns without any number are prose, and are left out."""
    header, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines[:1] + lines[2:])
    if any(len(row) != len(header) for row in rows):
        sys.exit(f"{title}: a row of the table does not have {len(header)} cells")
    columns = {}
    for name, *cells in list(zip(header, *rows))[1:]:
        ratios = [ratio_in(cell) for cell in cells]
        if any(ratios):
            if wrong := [cell for cell, ratio in zip(cells, ratios) if cell and not ratio]:
                sys.exit(f"{title}, {name}: {wrong[0]!r} is not a ratio")
            columns[name] = ratios
    return Table(title, [row[0] for row in rows], columns)


def tables_in(page: str) -> Iterator[Table]:
    title = ""
    without_code = re.sub(r"^```.*?^```", "", page, flags=re.DOTALL | re.MULTILINE)
    for is_table, lines in groupby(without_code.splitlines(), lambda line: line.startswith("|")):
        if not is_table:
            title = next((line.lstrip("# ") for line in reversed(list(lines)) if line.startswith("#")), title)
        elif (table := table_of(title, list(lines))).columns:
            yield table
