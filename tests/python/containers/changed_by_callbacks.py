class Vandal:
    def __init__(self, victim):
        self.victim = victim

    def __hash__(self):
        return 1

    def __eq__(self, other):
        self.victim.clear()
        return True

    def __index__(self):
        self.victim.clear()
        return 1


items = [0, 0, 0]
print(items[Vandal(items) :])
items = [0, 0, 0]
items.remove(Vandal(items))
print(items)
items = [0, 0, 0]
print(items.count(Vandal(items)))
table = {1: 2}
print(table.get(Vandal(table)), table)
members = {1}
print(Vandal(members) in members, members)
