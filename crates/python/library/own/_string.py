"""Splitting format strings, for `string.Formatter`."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LITERAL: Any = re.compile(r"[^{}]*")
_NAME: Any = re.compile(r"(?:[^!:\[{}]|\[[^\]]*\]?)*")
_ACCESS = re.compile(r"\.([^.\[]*)|\[([^\]]*)(\]?)")


def _require_text(text: Any) -> None:
    if not isinstance(text, str):
        raise TypeError(f"expected str, got {type(text).__name__}")


def _field(text: str, start: int) -> tuple[str, str, str | None, int]:
    """The name, the specification and the conversion of a field, and where it ends."""
    at = _NAME.match(text, start).end()
    name, conversion = text[start:at], None
    if text[at : at + 1] == "{":
        raise ValueError("unexpected '{' in field name")
    if text[at : at + 1] == "!":
        conversion, at = text[at + 1 : at + 2], at + 2
        if text[at : at + 1] not in ":}":
            raise ValueError("expected ':' after conversion specifier")
    depth = 1
    for end in range(at, len(text)):
        depth += (text[end] == "{") - (text[end] == "}")
        if depth == 0:
            return name, text[at + 1 : end], conversion, end + 1
    raise ValueError("unmatched '{' in format spec" if at < len(text) else "expected '}' before end of string")


def formatter_parser(text: str, /) -> Any:
    _require_text(text)
    start = 0
    while start < len(text):
        at = _LITERAL.match(text, start).end()
        brace = text[at : at + 1]
        if text.startswith(brace * 2, at):
            yield text[start : at + 1], None, None, None
            start = at + 2
        elif brace == "}" or at + 1 == len(text):
            raise ValueError(f"Single '{brace}' encountered in format string")
        else:
            *field, end = _field(text, at + 1)
            yield text[start:at], *field
            start = end


def _key(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _accesses(name: str, at: int) -> Any:
    while at < len(name):
        found = _ACCESS.match(name, at)
        if not found:
            raise ValueError("Only '.' or '[' may follow ']' in format field specifier")
        if found[3] == "":
            raise ValueError("Missing ']' in format string")
        if not (found[1] or found[2]):
            raise ValueError("Empty attribute in format string")
        yield (True, found[1]) if found[1] else (False, _key(found[2]))
        at = found.end()


def formatter_field_name_split(name: str, /) -> tuple:
    _require_text(name)
    first = name.replace("[", ".").partition(".")[0]
    return _key(first), _accesses(name, len(first))
