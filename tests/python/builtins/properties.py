def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


class Box:
    def __init__(self):
        self._size = 1

    @property
    def size(self):
        "How big."
        return self._size

    @size.setter
    def size(self, value):
        self._size = value * 2

    fixed = property(lambda self: 7)


class Crate(Box):
    @property
    def size(self):
        return super().size + 1


box = Box()
box.size += 2
print(box.size, box.fixed, Crate().size, Box.size.__doc__, Box.size.fset.__name__, Box.fixed.fset)
fails(lambda: setattr(box, "fixed", 1))
fails(lambda: delattr(box, "size"))
