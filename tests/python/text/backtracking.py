"""Loops whose turns may be empty, and groups that backtracking must restore. Each pattern is used once."""
import re

CASES = [
    (r"((?:a+?){0,2})*?", "ab"), (r"(?:(ab?)*)*?", "ab "), (r"(?:(a+?)?)*?", "ab "), (r"(\w??){0,2}", "ab"),
    (r"(?:(?:(\w)??)+?|.)*?", "a"), (r"((?:(^)?|^\s)){0,2}", " "), (r"(a)(?!b)|ab", "ab"), (r"(?:.|..){2}$", "abcd"),
    (r"(?:(a)|b)*+c", "abc"), (r"(?>(a)|ab)c", "abc"), (r"(<)?é+(?(1)>|$)", "<éé>"), (r"(?i)(é)\1(?<=É)\b", "éÉ"),
    (r"(a*)+", "aab"), (r"(a|)*?b", "aab"), (r"(?L)\w+".encode(), b"ab\xe9"), (r"x{2,3}?y|[^\W\d]", "xxxy"),
]
for pattern, text in CASES:
    for way in re.fullmatch, re.search:
        found = way(pattern, text)
        print(found and (found.regs, found.lastindex), end=" ")
    print(re.findall(pattern, text))
print(re.fullmatch(r"(?:a|(b))*", "ab" * 50_000).regs)
print(re.search(r"(?<=(?:(.{128}){128}){128})", "x" * 2_100_000).span())
