# A pattern gives the same results before and after it becomes hot. Arguments: a seed, and a number of patterns.
import re
import sys

state = int(sys.argv[1]) if len(sys.argv) > 1 else 1
PATTERNS = int(sys.argv[2]) if len(sys.argv) > 2 else 30
CLASSES = r"a a a b b c A \n \x20 . . \w \W \d \D \s \S [ab] [^a] [^b\n] [\w-] [^\W\d] [\Wa] [\s\S] [^\s\S] [a-c1]".split()
WIDE_CLASSES = ["é", "[é-ü€]", "[^€]", "[a€😀ж٣]", "[a€ж٣ü]", "[b-\ud900]", "K"]
POSITIONS = r"^ $ \A \Z \b \B".split()
COUNTS = "* * + + ? ? {2} {1,2} {0,2} {2,}".split()
ALPHABETS = ["aaabbc", "aabbcAB1 _-\n", "aabk1 \néÉ€😀ж٣\u2003\u212a", "ab\ud800é"]


def pick(options):
    global state
    state = state * 48271 % 2147483647
    return options[state % len(options)]


def piece(classes, depth):
    kind = pick(range(16 if depth else 8))
    if kind == 0:
        return pick(POSITIONS)
    if kind == 8:
        return pick(["(?=", "(?!"]) + choice(classes, depth - 1) + ")"
    if kind == 9:
        return pick(["(?<=%s)", "(?<!%s)", "(?<=(%s))", "(?<!%sa)"]) % pick(classes)
    if kind == 10:
        atom = pick([r"(?:\1)", "(a|b)", "()"])
    elif kind > 10:
        atom = pick(["(", "(", "(", "(?:", "(?:", "(?>"]) + choice(classes, depth - 1) + ")"
    else:
        atom = pick(classes)
    return atom + pick(["", pick(COUNTS) + pick(["", "", "", "?", "?", "+"])])


def choice(classes, depth):
    return "|".join("".join(piece(classes, depth) for _ in range(pick([0, 1, 1, 2, 2, 3]))) for _ in range(pick([1, 1, 2])))


def described(found):
    return found and (found.regs, found.lastindex)


def results(get, subject, start, end):
    return [
        described(get().match(subject, start, end)),
        described(get().fullmatch(subject, start, end)),
        described(get().search(subject, start, end)),
        [described(found) for found in get().finditer(subject)],
    ]


def compare(source, flags, subjects):
    def cold():
        return re._compiler.compile(source, flags)

    try:
        hot = cold()
    except re.error:
        return 0
    for _ in range(100):
        hot.match(source[:0])
    for subject in subjects:
        start, end = pick([0, 0, 1, 2]), pick([3, 5, 99, 99])
        fresh = cold()
        before, after = (results(get, subject, start, end) for get in (lambda: fresh, lambda: hot))
        if before != after:
            print(ascii((source, flags, subject, start, end, before, after)))
    return len(subjects)


compared = 0
for _ in range(PATTERNS):
    is_bytes = pick(range(4)) == 0
    source = choice(CLASSES if is_bytes else CLASSES + WIDE_CLASSES, 2)
    flags = pick([0, 0, 0, re.I, re.M, re.M | re.S, re.A, re.A | re.I])
    subjects = ["".join(pick(letters) for _ in range(pick(range(9)))) for letters in ALPHABETS]
    if is_bytes:
        source = source.encode()
        subjects = [pick([bytes, bytearray])(subject.encode(errors="replace")) for subject in subjects]
    compared += compare(source, flags, subjects)
print(compared > PATTERNS)

# Patterns that one engine or the other gets wrong unless care is taken.
for source, subject in [
    (r"(a)(?!b)|ab", "ab"),
    (r"(?:.|..){2}$", "abc"),
    (r"a*(?>b)?a", "aa"),
    (r"(?:(a?)(b))+", "abb"),
    (r"(?:()a|(b))+", "ba"),
    (r"(?<=(é))\b.(\w+)", "é ж1"),
]:
    pattern = re.compile(source)
    print({described(pattern.search(subject)) for _ in range(100)})

# More turns than the stack of machine code holds.
print(re.search(r"(?:(a)|b)*c", "ab" * 150_000 + "c").regs)

# A template is checked although nothing matches, and one template does not stand in for the next.
pair = re.compile(r"(a)(b)")
print([pair.sub(template, "abc") for template in (r"\2\1", r"\2\1", r"\1", "-")])
try:
    pair.sub(r"\3", "")
except re.error as error:
    print(error)
