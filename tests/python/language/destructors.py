import gc


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("del", self.name)


items, table, members = [Noisy("list")], {1: Noisy("dict")}, {Noisy("set")}
items.pop()
table[1] = None
members.clear()
print("cleared")

for wrap in (lambda x: [x], lambda x: {0: x}, lambda x: {x}, lambda x: iter([x]), lambda x: zip([x])):
    node = Noisy("cycle")
    node.link = wrap(node)
    del node
    print("unreachable")
    gc.collect()
