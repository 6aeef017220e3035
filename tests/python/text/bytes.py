def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: (bytes(2), bytes([1, 255]), b"a'\n\x80", b"abc"[1], b"abc"[::-1], list(b"ab"), 97 in b"a", b"a" == "a", b"a" + b"b" * 2),
    lambda: (b" a b\xa0".split(), b"a\xe9".upper(), b"abc".find(99), b"-".join([b"a", bytearray(b"b")]), b"abc".hex(":", 2)),
    lambda: (bytes.fromhex("61 ff"), b"abc".translate(bytes.maketrans(b"a", b"x"), b"c"), bytearray(b"a b").split()),
    lambda: bytes("a"),
    lambda: bytes([256]),
    lambda: b"a" + "b",
    lambda: bytes.fromhex("6x"),
    lambda: hash(bytearray()),
    lambda: bytearray().pop(),
    lambda: bytearray(3).__setitem__(slice(None, None, 2), b"a"),
)

data = bytearray(b"abcdef")
data[0] = 65
data[1:3] = b"-"
data[::2] = [48, 49, 50]
data += bytes(data)
del data[::-3]
data.append(33)
data.insert(-100, 62)
data.remove(45)
print(data.pop(), data, data == bytes(data))
data *= 2
data.reverse()
print(data)
for byte in data:
    data.clear()
    print(byte)
