"""The server's side of WSGI (PEP 3333)."""

import io
import sys
from collections.abc import Buffer, Callable, Iterable
from types import TracebackType

import _gateway

type Failure = tuple[type[BaseException], BaseException, TracebackType]


class _Body(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        view = memoryview(buffer)
        piece = _gateway.read(len(view))
        view[: len(piece)] = piece
        return len(piece)


def _encoded(text: object) -> bytes:
    if type(text) is not str:
        raise TypeError(f"a status or a header must be str, not {type(text).__name__}")
    if "\r" in text or "\n" in text or "\0" in text:
        raise ValueError(f"a status or a header may not contain a line break or a null: {text!r}")
    return text.encode("latin-1")


class _Response:
    def __init__(self) -> None:
        self.is_started = self.is_sent = False

    def start(self, status: str, headers: Iterable[tuple[str, str]], exc_info: Failure | None = None) -> Callable[[bytes], bool]:
        if exc_info and self.is_sent:
            raise exc_info[1].with_traceback(exc_info[2])
        if self.is_started and not exc_info:
            raise AssertionError("start_response() has already been called")
        code, _, reason = _encoded(status).partition(b" ")
        _gateway.start(int(code), reason, tuple(_encoded(name) + b": " + _encoded(value) for name, value in headers))
        self.is_started = True
        return self.write

    def write(self, piece: bytes, is_last: bool = False) -> bool:
        """Says whether the client is still there."""
        if not self.is_started:
            raise AssertionError("the application has not called start_response()")
        if not isinstance(piece, bytes):
            raise TypeError(f"the body must be bytes, not {type(piece).__name__}")
        self.is_sent = True
        return bool(_gateway.send(piece, is_last))


def _application(name: str) -> Callable[..., Iterable[bytes]]:
    module, _, path = name.partition(":")
    __import__(module)
    found = sys.modules[module]
    for part in (path or "application").split("."):
        found = getattr(found, part)
    if not callable(found):
        raise TypeError(f"{name} is not callable")
    return found


def respond(name: str, variables: tuple[tuple[bytes, bytes], ...]) -> None:
    environ: dict[str, object] = {key.decode("latin-1"): value.decode("latin-1") for key, value in variables}
    environ |= {
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http" if environ.get("HTTPS", "") in ("", "off") else "https",
        "wsgi.input": io.BufferedReader(_Body()),
        "wsgi.input_terminated": True,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": False,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    response = _Response()
    body = _application(name)(environ, response.start)
    try:
        if type(body) is list:
            response.write(b"".join(body), is_last=True)
        elif all(response.write(piece) for piece in body if piece != b""):
            response.write(b"", is_last=True)
    finally:
        if hasattr(body, "close"):
            body.close()
