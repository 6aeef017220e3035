class Count(int):
    def __repr__(self):
        return f"Count({int(self)})"


class Length(float):
    pass


class Two:
    def __index__(self):
        return 2


def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: (Count(3) + 1, type(Count(3) + 1), Count("7"), Count(2**70) // 2, f"{Count(3):03}", f"{Count(3)}", [1, 2][Count(1)]),
    lambda: (Length(1.5) * 2, float(Length("2")), round(Length(2.5)), Length(1) == 1, type(Count.from_bytes(b"a")).__name__),
    lambda: (int(Two()), float(Two()), hex(Two()), "ab" * Two(), "abc"[Two()], "%d" % Two(), chr(Two())),
)
