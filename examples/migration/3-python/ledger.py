from collections import Counter
from collections.abc import Iterable, Iterator

from expense import Expense


class Ledger:
    def __init__(self, expenses: Iterable[Expense]) -> None:
        balances: Counter[str] = Counter()
        for expense in expenses:
            balances[expense.payer] += expense.cents
            for name, cents in expense.shares():
                balances[name] -= cents
        # What each person has paid beyond their share.
        self.balances = dict(sorted(balances.items()))

    def payments(self) -> Iterator[tuple[str, str, int]]:
        """Payments that settle everything: the largest debtor always pays the largest creditor."""
        owed = dict(self.balances)
        while any(owed.values()):
            debtor, creditor = min(owed, key=owed.__getitem__), max(owed, key=owed.__getitem__)
            cents = min(-owed[debtor], owed[creditor])
            owed[debtor] += cents
            owed[creditor] -= cents
            yield debtor, creditor, cents
