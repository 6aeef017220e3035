def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: f"{42:5}|{42:<5}|{-42:05}|{42:*^+9}|{1234567:,}|{1234:010,}|{255:#06x}|{255:_b}|{2**70:_}|{65:c}|{True:d}|{3:.1f}",
    lambda: f"{2.5:.0f}|{1e6:,.2f}|{1234.5:e}|{1e-5:g}|{100.0:#g}|{100.0:.3}|{10.0:.3}|{0.256:.1%}|{-0.001:z.1f}|{1e999:6F}|{0.12345:._f}",
    lambda: (f"{'é':>3}|{'abc':.2}|{'a':-^4}|{'a'!r:5}|", len(f"{0.1:.70000f}")),
    lambda: "{} {name!r} {:{}.{}f} {{}}".format("a", 3.14159, 7, 2, name="n"),
    lambda: ("{0[1]} {0[k].real} {this}".format({1: "one", "k": 2}, this=3), "{a}".format_map({"a": 1})),
    lambda: "%5d|%-5d|%05d|%+.3d|%#x|%o|%d|%c%c|%%|%5.1s|%r|%*d" % (1, 2, -3, 4, 255, 8, 2.9, 65, "é", "xyz", "q", -3, 7),
    lambda: ("%.2f %10.3e %g" % (1.005, 12345.678, 1e-7), "%(a)s-%(b)03d" % {"a": [1], "b": 2}, "%s" % [1], b"%s %d" % (b"\xff", 1)),
    lambda: format(1, ".2d"),
    lambda: format("a", "d"),
    lambda: format(1, ",x"),
    lambda: "{}{0}".format(1),
    lambda: "{1}".format(0),
    lambda: "{x}".format(),
    lambda: "{".format(),
    lambda: "%d %d" % 1,
    lambda: "%d" % (1, 2),
    lambda: "%d" % "a",
    lambda: "%y" % 1,
)
