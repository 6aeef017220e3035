"""Reads rows of payer, amount and sharers."""

import csv
import re
from collections.abc import Iterator

from expense import Expense


class BadSheet(Exception):
    pass


def read(path: str) -> Iterator[Expense]:
    with open(path, encoding="utf-8", newline="") as file:
        for number, row in enumerate(csv.reader(file), 1):
            if not row:
                continue
            if len(row) < 3:
                raise BadSheet(f"row {number}: expected a payer, an amount and sharers")
            if not (parts := re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{2}))?", row[1])):
                raise BadSheet(f"row {number}: '{row[1]}' is not an amount")
            yield Expense(row[0], int(parts[1]) * 100 + int(parts[2] or 0), row[2:])
