class Base:
    pass


class Heir(Base):
    pass


Base.__del__ = lambda self: print("finalized", type(self).__name__)
Heir()

nested = []
for _ in range(30_000):
    nested = [nested]
try:
    repr(nested)
except RecursionError:
    print("too deep")
