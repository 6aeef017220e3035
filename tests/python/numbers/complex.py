def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: (1j, -1j, 1 + 0j, complex(), complex(1.5, -2), complex(" (1e2-j) "), (3 + 4j).conjugate(), abs(3 + 4j)),
    lambda: ((1 + 2j) * (3 - 1j), (1 + 2j) / (3 - 4j), 0 / (1 + 2j), (1 + 1j) ** 8, 2j**-2, 1 - 0j),
    lambda: (2 + 0j == 2, 1j != 1, hash(2 + 0j), hash(1 + 1j), bool(0j), f"{1 + 2j:>14.2f}", f"{1 + 2j:#}", f"{(-4) ** 0.5:.3f}"),
    lambda: 1j / 0,
    lambda: 1j < 2j,
    lambda: complex("1+"),
)
