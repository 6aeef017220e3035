class Point:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def moved(self, step):
        return Point((self.x + step.x) & 0xFFFF, self.y ^ step.y), step.x


def run():
    here, turn, total = Point(0, 0), 0, 0
    while turn < 1000:
        here, length = here.moved(Point(turn & 7, turn))
        total += length
        turn += 1
    return here.x + here.y + total


print(run())
