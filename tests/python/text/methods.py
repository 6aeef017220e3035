def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: ("añañb".find("b"), "añañb".rfind("ñ", 0, -2), "abc".find("", 4), "aaaa".count("aa"), "é".count(""), ("ab" * 99).count("ba")),
    lambda: ("abc".startswith(("x", "b"), 1), "abc".endswith("b", 0, 2), "abc".removeprefix("a"), "abc".removesuffix("x")),
    lambda: ("aéa".replace("a", "xy"), "aé".replace("", "-"), "aaa".replace("a", "", 2)),
    lambda: (" a\u2003b  c ".split(), " a b  c ".split(None, 1), " a b  c ".rsplit(None, 1), "a,,b".split(","), "a,b,c".rsplit(",", 1)),
    lambda: ("a\r\nb\x1cc\n".splitlines(), "a\n\nb".splitlines(True), "a=b=c".partition("="), "abc".rpartition("=")),
    lambda: (" é ".strip(), "xyaxy".lstrip("yx"), "aéé".rstrip("é"), "  ".strip(), "".join(c for c in "ab")),
    lambda: ("straße".upper(), "ΟΔΟΣ ΣΟ".lower(), "ǆa they're".title(), "éCOLE".capitalize(), "aÉ".swapcase(), "Straße".casefold()),
    lambda: [(text.isalpha(), text.isdecimal(), text.isdigit(), text.isnumeric()) for text in ["", "é", "٣", "²", "½", "五"]],
    lambda: ("A Bc".istitle(), "a1".islower(), "1".isupper(), "_é1".isidentifier(), "\ua7ce".isidentifier(), "\n".isprintable(), "\x1c".isspace()),
    lambda: ("ab".center(5, "é"), "a".center(4), "é".ljust(3, "."), "a".rjust(0), "-12".zfill(5), "é\tb\n\tc".expandtabs(4)),
    lambda: "abcd".translate(str.maketrans("ab", "éy", "d") | {99: "zz"}),
    lambda: "abc".index("x"),
    lambda: "a".split(""),
    lambda: "-".join(["a", 1]),
    lambda: "a".find(1),
    lambda: "a".center(3, "ab"),
    lambda: b"a".endswith(("a",)),
)
