"""The tokenizer under `tokenize`."""

import token
from bisect import bisect_right
from itertools import accumulate

import _syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _read_lines(readline: Any, encoding: str | None) -> list[str]:
    lines = []
    for line in iter(readline, None):
        if not line:
            break
        lines.append(line.decode(encoding) if encoding else line)
    return lines


def TokenizerIter(readline: Any, *, extra_tokens: bool, encoding: str | None = None) -> Any:
    """Reads the whole source, and raises an error only when it comes to its place."""
    source = "".join(_read_lines(readline, encoding))
    lines = [line + "\n" for line in source.split("\n")]
    lines[-1] = lines[-1][:-1]
    starts = list(accumulate(map(len, lines), initial=0))[:-1]
    end_of_file = (len(lines) + bool(lines[-1]), 0)
    depth = 0
    for name, start, end in _syntax.tokens(source):
        first, last = bisect_right(starts, start), bisect_right(starts, max(start, end - 1))
        text, begins, ends = source[start:end], (first, start - starts[first - 1]), (last, end - starts[last - 1])
        name = "OP" if name == "ERRORTOKEN" and text in ("$", "?", "`") else name
        kind = getattr(token, name)
        if name == "OP":
            depth += (text in "([{") - (text in ")]}")
            kind = kind if extra_tokens else token.EXACT_TOKEN_TYPES.get(text, kind)
        elif name == "ERRORTOKEN":
            error = IndentationError if text.isspace() else SyntaxError
            raise error("invalid token", ("<string>", first, begins[1] + 1, lines[first - 1]))
        elif name in ("COMMENT", "NL") and not extra_tokens or name == "NEWLINE" and depth > 0:
            continue
        elif name == "NEWLINE" and not text:
            ends = (last, ends[1] + 1)
        elif name == "DEDENT" and start == len(source):
            yield kind, "", end_of_file, end_of_file, ""
            continue
        yield kind, text, begins, ends, "".join(lines[first - 1 : last])
    if depth > 0:
        raise SyntaxError("unexpected EOF in multi-line statement", ("<string>", len(lines), 0, ""))
    yield token.ENDMARKER, "", end_of_file, end_of_file, ""
