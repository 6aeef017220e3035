"""PHP's own tests, in its .phpt format."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .figures import Figures, shares
from .options import Options
from .places import PHP, YARD, creole
from .processes import run

INI = ("error_reporting=E_ALL display_errors=1 log_errors=0 html_errors=0 precision=14 serialize_precision=-1 "
       "memory_limit=128M zend.assertions=1 zend.exception_ignore_args=0 zend.exception_string_param_max_len=15 "
       "short_open_tag=1 date.timezone=UTC fatal_error_backtraces=0 allow_url_fopen=0").split()
WILDCARDS = {b"e": b"/", b"s": rb"[^\r\n]+", b"S": rb"[^\r\n]*", b"a": b".+", b"A": b".*", b"w": rb"\s*",
             b"i": rb"[+-]?\d+", b"d": rb"\d+", b"x": b"[0-9a-fA-F]+", b"c": b".", b"0": rb"\x00",
             b"f": rb"[+-]?(?:\d+|(?=\.\d))(?:\.\d+)?(?:[Ee][+-]?\d+)?"}


def sections_of(test: Path) -> dict[str, bytes]:
    parts = re.split(rb"^--([A-Z_]+)--[ \t]*\r?\n", test.read_bytes(), flags=re.MULTILINE)
    return {name.decode(): text for name, text in zip(parts[1::2], parts[2::2])}


def pattern_of(expected: bytes) -> bytes:
    """The regular expression for the text of an EXPECTF section."""
    def piece(match: re.Match[bytes]) -> bytes:
        if match[1] is not None:
            return b"(?:" + match[1] + b")"
        return WILDCARDS[match[2]] if match[2] else re.escape(match[0])

    return re.sub(rb"%r(.*?)%r|%([esSaAwidxcf0])|[^%]+|%", piece, expected, flags=re.DOTALL)


def passes(php: Path, test: Path, verbose: bool) -> bool:
    sections = sections_of(test)
    ini = INI + sections.get("INI", b"").decode().replace("{PWD}", str(test.parent)).splitlines()
    flags = [word for line in ini if "=" in line for word in ("-d", re.sub(r"\s*=\s*", "=", line.strip(), count=1))]

    def execute(source: bytes, suffix: str) -> tuple[int, bytes, bytes]:
        script = test.with_suffix(suffix)
        script.write_bytes(source)
        result = run([php, "-n", *flags, "-f", script], cwd=YARD / "phpt", limit=10)
        script.unlink(missing_ok=True)
        return result

    status, out, _ = execute(sections["FILE"], ".php")
    if "CLEAN" in sections:
        execute(sections["CLEAN"], ".clean.php")
    out = out.replace(b"\r\n", b"\n").strip()
    expected = sections.get("EXPECT", sections.get("EXPECTF", b"")).replace(b"\r\n", b"\n").strip()
    matches = out == expected if "EXPECT" in sections else bool(re.fullmatch(pattern_of(expected), out, re.DOTALL))
    passed = matches and status >= 0
    if verbose and not passed:
        first = next((line for line, right in zip(out.splitlines(), expected.splitlines())
                      if not re.fullmatch(pattern_of(right), line)), out[-120:])
        print(f"FAIL {test.relative_to(YARD)} (status {status}): {first[:160].decode(errors='replace')!r}")
    return passed


def phpt(options: Options) -> Figures:
    php = PHP if options.peer else creole("php")
    rows = [line.split() for line in options.suite("phpt.txt") if options.wants(line)][::options.every]
    tests = [(group, test) for group, name in rows if (test := YARD / "phpt" / name).exists()]
    with ThreadPoolExecutor(2) as pool:
        return shares(pool.map(lambda test: (test[0], passes(php, test[1], options.verbose)), tests))
