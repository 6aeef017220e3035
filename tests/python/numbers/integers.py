def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: (2**63 - 1 + 1, -(-2**63), -2**63 // -1, 2**64 - 2**64, 3**50 * -7**30, 1 << 70 >> 68),
    lambda: (-7 // 2, 7 // -2, 7 % -2, -10**30 % 7, divmod(-10**25, 11), ~2**70, -2**70 & 0xFF, -2**70 >> 200),
    lambda: (7 / 2, (2**53 + 1) / 1, 10**400 / 10**399, 1 / 10**320, 0 / -5, 2**-2, (-1) ** 10**30),
    lambda: (pow(3, 10**18, 10**9 + 7), pow(3, -1, 7), pow(2, 100, -13), pow(7, 2**70, 2**80 + 1)),
    lambda: (round(25, -1), round(35, -1), round(-10**30 - 5, -1), round(5, 2), round(5, -400)),
    lambda: (hash(-1), hash(2**61), hash(-2**100), hash(2**70) == hash(2.0**70), 2**53 + 1 > 2.0**53),
    lambda: (int(" -1_000 "), int("0x_ff", 0), int("z", 36), int("١٢"), int(b"12"), int(-3.9), int(1e25), int("9" * 25)),
    lambda: (hex(-255), oct(8), bin(2**65), (255).bit_length(), (-2**70 + 1).bit_count()),
    lambda: ((-2).to_bytes(2, "little", signed=True), int.from_bytes(b"\x01" * 9), int.from_bytes([255], signed=True)),
    lambda: (True & False, True | 0, True + True, -True, bool(2**70), bool(), int(True)),
    lambda: 1 // 0,
    lambda: 1 << -1,
    lambda: 10**400 / 1,
    lambda: float(10**400),
    lambda: int("1__0"),
    lambda: int("010", 0),
    lambda: int(None),
    lambda: int("1" * 5000),
    lambda: str(10**5000),
    lambda: pow(2, -1, 4),
    lambda: (256).to_bytes(),
    lambda: 1 << 2**62,
)
