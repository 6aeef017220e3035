def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: ("é😀".encode(), "é".encode("Latin-1"), b"\xe9".decode("latin1"), str(b"\xc3\xa9", "utf-8"), bytes("é", "utf8")),
    lambda: ["aé😀".encode("ascii", handler) for handler in ["ignore", "replace", "backslashreplace", "xmlcharrefreplace"]],
    lambda: [b"a\xe2\x82b\xff".decode("utf-8", handler) for handler in ["ignore", "replace", "backslashreplace", "surrogateescape"]],
    lambda: ("\udcff".encode("utf-8", "surrogateescape"), "\ud800".encode("utf-8", "surrogatepass").decode("utf-8", "surrogatepass")),
    lambda: "aéé".encode("ascii"),
    lambda: "\ud800".encode(),
    lambda: b"a\xff".decode(),
    lambda: b"\xe2\x82".decode(),
    lambda: "a".encode("unheard-of"),
)
