"""A stream of PHP's as a file, and a file as the device under such a stream."""

import io
from collections.abc import Buffer

import php


class Stream(io.BufferedIOBase):
    """It reads bytes, and writes bytes or text. It keeps no state of its own, so one may be made for each use."""

    def __init__(self, resource: object) -> None:
        self._resource = resource

    def __del__(self) -> None:
        """The stream is not this object's to close."""

    def _open(self) -> object:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        return self._resource

    def _call(self, function: str, *arguments: object) -> object:
        result = getattr(php, function)(self._open(), *arguments)
        if result is False:
            raise OSError(f"{function}() failed on the PHP stream")
        return result

    def _fact(self, name: str) -> object:
        return php.stream_get_meta_data(self._open()).get(name)

    @property
    def closed(self) -> bool:
        return not php.is_resource(self._resource)

    @property
    def mode(self) -> str:
        return str(self._fact("mode"))

    @property
    def name(self) -> object:
        return self._fact("uri")

    def readable(self) -> bool:
        return "r" in self.mode or "+" in self.mode

    def writable(self) -> bool:
        return "r" not in self.mode or "+" in self.mode

    def seekable(self) -> bool:
        return bool(self._fact("seekable"))

    def isatty(self) -> bool:
        return bool(php.stream_isatty(self._open()))

    def read(self, size: int | None = -1, /) -> bytes:
        most = None if size is None or size < 0 else size
        return bytes(php.py_bytes(self._call("stream_get_contents", most)))

    def read1(self, size: int = -1, /) -> bytes:
        return bytes(php.py_bytes(self._call("fread", size if size > 0 else 8192))) if size else b""

    def readline(self, size: int | None = -1, /) -> bytes:
        if size == 0:
            return b""
        return bytes(php.py_bytes(php.fgets(self._open(), None if size is None or size < 0 else size + 1) or ""))

    def write(self, data: str | Buffer, /) -> int:
        count = self._call("fwrite", data if isinstance(data, str) else bytes(memoryview(data)))
        return len(data) if isinstance(data, str) else int(php.intval(count))

    def flush(self) -> None:
        php.fflush(self._open())

    def seek(self, offset: int, whence: int = 0, /) -> int:
        if php.fseek(self._open(), offset, whence) != 0:
            raise io.UnsupportedOperation("the PHP stream cannot seek there")
        return self.tell()

    def tell(self) -> int:
        return int(php.ftell(self._open()))

    def truncate(self, size: int | None = None, /) -> int:
        size = self.tell() if size is None else size
        self._call("ftruncate", size)
        return size

    def close(self) -> None:
        if not self.closed:
            php.fclose(self._resource)


def member(resource: object, name: str) -> object:
    return getattr(Stream(resource), name)


def mode_of(file: io.IOBase) -> str | None:
    """PHP's mode for an object, if it is a file."""
    reads, writes = (
        hasattr(file, method) and getattr(file, question, lambda: True)()
        for method, question in (("read", "readable"), ("write", "writable"))
    )
    return "r+" if reads and writes else "r" if reads else "w" if writes else None


def read(file: io.BufferedIOBase, size: int) -> bytes | None:
    piece: str | bytes | None = getattr(file, "read1", file.read)(size)
    return piece.encode("utf-8", "surrogateescape") if isinstance(piece, str) else piece


def write(file: io.IOBase, piece: bytes) -> int:
    if isinstance(file, io.TextIOBase):
        file.write(piece.decode("utf-8", "surrogateescape"))
        return len(piece)
    count = file.write(piece)
    return len(piece) if count is None and not isinstance(file, io.RawIOBase) else int(count or 0)


def seek(file: io.IOBase, offset: int, whence: int) -> int | None:
    if not hasattr(file, "seek") or not getattr(file, "seekable", lambda: True)():
        return None
    file.seek(offset, whence)
    return file.tell()


def ask(file: io.IOBase, method: str, *arguments: int) -> None:
    if hasattr(file, method) and not getattr(file, "closed", False):
        getattr(file, method)(*arguments)
