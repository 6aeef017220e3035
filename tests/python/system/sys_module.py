import sys


def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: (sys.argv, sys.modules["sys"] is sys, type(sys.path), sys.maxsize, sys.intern("a" * 9) is sys.intern("aaaaaaaaa")),
    lambda: (sys.version_info[:2], sys.version_info >= (3, 12), sys.version_info.major, sys.float_info, sys.hash_info.modulus),
    lambda: (sys.stdout.write("é\n"), sys.stdout.flush(), sys.stderr.write(""), sys.exc_info(), sys.exception()),
    lambda: sys.stdout.write(1),
    lambda: sys.setrecursionlimit(0),
    lambda: (sys.set_int_max_str_digits(0), len(str(10**5000))),
)

try:
    sys.exit(3)
except SystemExit as stop:
    print(stop.code, sys.exception() is stop, sys.exc_info()[:2])


def depth(level):
    try:
        return depth(level + 1)
    except RecursionError:
        return level


sys.setrecursionlimit(50)
print(sys.getrecursionlimit(), depth(0))
sys.exit()
print("not reached")
