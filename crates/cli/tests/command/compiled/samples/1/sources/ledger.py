"""A ledger."""

import math as m
from math import gcd


class Missing(KeyError):
    pass


class Account:
    opened: int = 0

    def __init__(self, name, /, *amounts, currency="EUR", **notes):
        self.name, self.amounts, self.notes = name, list(amounts), notes
        Account.opened += 1

    @property
    def total(self) -> int:
        return sum(amount for amount in self.amounts if amount)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        print("closed", self.name, failure[0])
        return True


class Savings(Account):
    def __init__(self, name):
        super().__init__(name, *range(1, 40, 3), rate=0.5)


def counter(start=10**20):
    def step(by):
        nonlocal start
        start += by
        return start

    return step


def running[T](amounts: list[T]):
    total = 0
    try:
        for index, amount in enumerate(amounts):
            total += amount * index
            yield total
        yield from (-1, 2j)
    finally:
        print("ran")


async def settle(account):
    async def parts():
        for amount in account.amounts[::-4]:
            yield amount

    return [amount async for amount in parts()]


def describe(entry):
    match entry:
        case Account(name="cash") | None:
            return "cash"
        case {"kind": kind, **rest}:
            return f"{kind!r:>8} {len(rest)}"
        case [first, *others] if (count := len(others)) > 1:
            return first, count
    raise Missing(entry) from None


with Savings("bank") as bank:
    first, *middle, last = running(bank.amounts)
    print(first, middle[-2:], last, bank.total, counter()(gcd(12, 18)), {k: v for k, v in bank.notes.items()})
    print(describe(None), describe({"kind": "fee", "a": 1}), describe(middle), 1 < len(middle) <= 99, 4 in {4, 5}, ...)
    del bank.notes["rate"]
    assert describe(3), "unreached"
try:
    settle(bank).send(None)
except StopIteration as stop:
    print(stop.value, b"\x00"[0], m.floor(2.5), Account.__annotations__, __doc__)
try:
    raise ExceptionGroup("all", [ValueError(1), TypeError(2)])
except* ValueError as group:
    print(group.exceptions)
except* TypeError:
    pass
<?php
function doubled(int $amount): int { return 2 * $amount; }
?>
index = 0
while index < 30:
    index += doubled(index % 3 + 1) if index & 1 else <?php= strlen("abc") ?>
print(index, (lambda *, by=2: by**3 / 16)())
