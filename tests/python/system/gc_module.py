import gc


class Node:
    def __del__(self):
        print("finalized")


gc.disable()
node = Node()
node.next = node
del node
print(gc.isenabled())
print(gc.collect() > 0)
gc.enable()
print(gc.isenabled())
