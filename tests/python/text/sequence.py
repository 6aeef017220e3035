class Name(str):
    pass


def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: ("añb😀"[1], "añb😀"[-1], "añb😀"[::-1], "abcdef"[1:-1:2], ("é" * 99 + "x")[98:], len("😀\ud800"), list("aé")),
    lambda: ("ab" * 2, 0 * "ab", "a" < "b" <= "b", "\uffff" < "😀", "ñ" in "año", "" in "", ord("😀"), chr(0xDC80)),
    lambda: [repr(text) for text in ["it's", "'\"", "\t\n\\\0\x7f", "é\xa0\u200b\ud800"]],
    lambda: (Name("ab").upper(), Name("ab") == "ab", {"ab": 1}[Name("ab")], "-".join([Name("a"), "b"]), type(str(Name("a")))),
    lambda: "abc"[3],
    lambda: "abc"["a"],
    lambda: 1 in "abc",
    lambda: "a" + 1,
    lambda: ord("ab"),
    lambda: chr(0x110000),
)
