"""`mmap`, by reading and writing the file in place. Other processes see the same bytes as through a mapping."""

import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY = range(4)
PROT_READ, PROT_WRITE, PROT_EXEC = 1, 2, 4
MAP_SHARED, MAP_PRIVATE, MAP_ANON, MAP_ANONYMOUS = 1, 2, 0x20, 0x20
PAGESIZE = ALLOCATIONGRANULARITY = os.sysconf("SC_PAGESIZE")
error = OSError
_CHUNK = 1 << 16


class mmap:
    _descriptor = -1
    _start: int
    _length: int
    _position: int
    _access: int

    def __new__(
        cls,
        fileno: int,
        length: int,
        flags: int = MAP_SHARED,
        prot: int = PROT_READ | PROT_WRITE,
        access: int = ACCESS_DEFAULT,
        offset: int = 0,
        *,
        trackfd: bool = True,
    ) -> Any:
        if length < 0 or offset < 0:
            raise OverflowError(f"memory mapped {'length' if length < 0 else 'offset'} must be positive")
        if access and (flags != MAP_SHARED or prot != PROT_READ | PROT_WRITE):
            raise ValueError("mmap can't specify both access and flags, prot.")
        if access not in range(4):
            raise ValueError("mmap invalid access parameter.")
        self = super().__new__(cls)
        writing = ACCESS_COPY if flags & MAP_PRIVATE else ACCESS_WRITE
        self._access = access or (writing if prot & PROT_WRITE else ACCESS_READ)
        if fileno != -1:
            length = self._measure(fileno, length, offset)
        if not length or offset % PAGESIZE:
            raise OSError(22, os.strerror(22))
        is_own = fileno == -1 or self._access == ACCESS_COPY
        self._descriptor = os.memfd_create("mmap") if is_own else os.dup(fileno)
        self._start, self._length, self._position = 0 if is_own else offset, length, 0
        if is_own:
            os.ftruncate(self._descriptor, length)
            for done in range(0, 0 if fileno == -1 else length, _CHUNK):
                os.pwrite(self._descriptor, os.pread(fileno, min(_CHUNK, length - done), offset + done), done)
        return self

    def _measure(self, fileno: int, length: int, offset: int) -> int:
        import fcntl

        status = os.fstat(fileno)
        if self._access == ACCESS_WRITE and fcntl.fcntl(fileno, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDWR:
            raise PermissionError(13, os.strerror(13))
        if not stat.S_ISREG(status.st_mode):
            return length
        if not length and not status.st_size:
            raise ValueError("cannot mmap an empty file")
        if offset + max(length, 1) > status.st_size:
            raise ValueError(f"mmap {'length' if length else 'offset'} is greater than file size")
        return length or status.st_size - offset

    def _get(self, start: int, stop: int) -> bytes:
        return os.pread(self._descriptor, max(min(stop, len(self)) - start, 0), self._start + start)

    def _put(self, start: int, data: bytes) -> None:
        if start + len(data) > len(self):
            raise ValueError("data out of range")
        if self._access == ACCESS_READ:
            raise TypeError("mmap can't modify a readonly memory map.")
        os.pwrite(self._descriptor, data, self._start + start)

    def _index(self, index: int) -> int:
        if not -len(self) <= index < len(self):
            raise IndexError("mmap index out of range")
        return index % len(self)

    @property
    def closed(self) -> bool:
        return self._descriptor < 0

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)

    __del__ = close

    def __enter__(self) -> mmap:
        len(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        if self.closed:
            raise ValueError("mmap closed or invalid")
        return self._length

    def __buffer__(self, flags: int) -> memoryview:
        """A copy, which cannot be written."""
        return memoryview(self[:])

    def __iter__(self) -> Any:
        return (self._get(index, index + 1) for index in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return self._get(index := self._index(key.__index__()), index + 1)[0]
        places = range(len(self))[key]
        low, high = sorted((places[0], places[-1])) if places else (0, -1)
        return self._get(low, high + 1)[:: places.step]

    def __setitem__(self, key: Any, value: Any) -> None:
        if not isinstance(key, slice):
            return self._put(self._index(key.__index__()), bytes([value]))
        places, data = range(len(self))[key], bytes(memoryview(value))
        if len(data) != len(places):
            raise IndexError("mmap slice assignment is wrong size")
        for place, part in [(places.start, data)] if places.step == 1 else zip(places, (bytes([it]) for it in data)):
            self._put(place, part)

    def find(self, sub: Any, start: int | None = None, end: int | None = None, /) -> int:
        start, end, _ = slice(self._position if start is None else start, end).indices(len(self))
        size = memoryview(sub).nbytes
        for low in range(start, end + 1, step := _CHUNK + size):
            if (found := self._get(low, min(low + step + size, end)).find(sub)) >= 0:
                return low + found
        return -1

    def rfind(self, sub: Any, start: int | None = None, end: int | None = None, /) -> int:
        start, end, _ = slice(self._position if start is None else start, end).indices(len(self))
        size = memoryview(sub).nbytes
        for low in reversed(range(start, end + 1, step := _CHUNK + size)):
            if (found := self._get(low, min(low + step + size, end)).rfind(sub)) >= 0:
                return low + found
        return -1

    def read(self, n: int | None = None, /) -> bytes:
        data = self._get(self._position, len(self) if n is None or n < 0 else self._position + n)
        self._position += len(data)
        return data

    def read_byte(self) -> int:
        if not (data := self.read(1)):
            raise ValueError("read byte out of range")
        return data[0]

    def readline(self) -> bytes:
        size = 256
        while b"\n" not in (data := self._get(self._position, self._position + size)) and len(data) == size:
            size *= 4
        return self.read(data.find(b"\n") + 1 or len(data))

    def write(self, data: Any, /) -> int:
        self._put(self._position, data := bytes(memoryview(data)))
        self._position += len(data)
        return len(data)

    def write_byte(self, byte: int, /) -> None:
        self.write(bytes([byte]))

    def move(self, dest: int, src: int, count: int, /) -> None:
        if min(dest, src, count) < 0 or max(dest, src) + count > len(self):
            raise ValueError("source, destination, or count out of range")
        self._put(dest, self._get(src, src + count))

    def seek(self, pos: int, whence: int = 0, /) -> int:
        if whence not in range(3):
            raise ValueError("unknown seek type")
        if not 0 <= (position := pos + (0, self._position, len(self))[whence]) <= len(self):
            raise ValueError("seek out of range")
        self._position = position
        return position

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        len(self)
        return self._position

    def size(self) -> int:
        len(self)
        return os.fstat(self._descriptor).st_size

    def resize(self, newsize: int, /) -> None:
        len(self)
        if self._access != ACCESS_WRITE:
            raise TypeError("mmap can't resize a readonly or copy-on-write memory map.")
        os.ftruncate(self._descriptor, self._start + newsize)
        self._length = newsize

    def flush(self, offset: int = 0, size: int | None = None, /) -> None:
        if offset < 0 or offset + (size or 0) > len(self):
            raise ValueError("flush values out of range")
        if self._access == ACCESS_WRITE:
            os.fsync(self._descriptor)
