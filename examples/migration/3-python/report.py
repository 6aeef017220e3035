from ledger import Ledger


def render(ledger: Ledger) -> str:
    lines = [f"{name}: {money(cents)}" for name, cents in ledger.balances.items()]
    payments = [f"{debtor} pays {creditor} {money(cents)}" for debtor, creditor, cents in ledger.payments()]
    return "\n".join(lines + (payments or ["Nothing to settle."])) + "\n"


def money(cents: int) -> str:
    return f"{cents / 100:,.2f}"
