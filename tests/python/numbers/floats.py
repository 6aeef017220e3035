def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: [0.1 + 0.2, 1e16, 1e15, 1e-4, 1e-5, -0.0, 5e-324, 1.5e300, float("-inf"), float("nan")],
    lambda: (-7.5 // 2, -7.5 % 2, 7.5 % -2, 6.0 % -3, divmod(1, 0.1), 2.0**0.5, 2**70 * 0.5),
    lambda: (round(0.5), round(1.5), round(2.675, 2), round(-0.04, 1), round(1250.0, -2), round(1e22)),
    lambda: (hash(0.5), hash(-3.0), hash(float("inf")), {1: "one"}[1.0], 1e100 == 10**100, 1e22 == 10**22),
    lambda: (float(" 1_0.5e1 "), (0.75).as_integer_ratio(), (2.0).is_integer(), (0.1).hex(), float.fromhex("-0x1.8p-1074")),
    lambda: 1.0 % 0,
    lambda: 0.0**-1,
    lambda: 2.0**10000,
    lambda: int(float("nan")),
    lambda: float("1e"),
    lambda: float([]),
)
print(64 / 2**31, 2.5e-5, 1e-5, 5e-324, 1e16, 1.2345e300)
