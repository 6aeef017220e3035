from dataclasses import dataclass


@dataclass(frozen=True)
class Expense:
    payer: str
    cents: int
    sharers: list[str]

    def shares(self) -> list[tuple[str, int]]:
        """What each sharer owes. The first ones bear the cents that do not divide."""
        each, rest = divmod(self.cents, len(self.sharers))
        return [(name, each + (place < rest)) for place, name in enumerate(self.sharers)]
