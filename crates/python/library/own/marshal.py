"""`marshal`. Code is saved as the source of its file, which is compiled again when it is loaded."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

version = 5
_SINGLETONS = {b"N": None, b"T": True, b"F": False, b".": ..., b"S": StopIteration}
_SEQUENCES = {b"(": tuple, b"[": list, b"<": set, b">": frozenset}
_DIGIT_BITS = 15


def _number(value: int, size: int = 4) -> bytes:
    return value.to_bytes(size, "little", signed=True)


def dumps(value: Any, version: int = version, /, *, allow_code: bool = True) -> bytes:
    import struct

    kind = type(value)
    for code, known in (_SINGLETONS | _SEQUENCES).items():
        if code in _SINGLETONS and value is known:
            return code
        if code in _SEQUENCES and kind is known:
            return code + _number(len(value)) + b"".join(map(dumps, value))
    if kind is int:
        digits = [abs(value) >> shift & 0x7FFF for shift in range(0, value.bit_length(), _DIGIT_BITS)]
        if value.bit_length() < 32:
            return b"i" + _number(value)
        return b"l" + _number(len(digits) if value > 0 else -len(digits)) + struct.pack(f"<{len(digits)}H", *digits)
    if kind in (float, complex):
        return struct.pack("<cd", b"g", value) if kind is float else struct.pack("<cdd", b"y", value.real, value.imag)
    if kind in (str, bytes, bytearray, memoryview):
        data = value.encode("utf-8", "surrogatepass") if kind is str else bytes(value)
        return (b"u" if kind is str else b"s") + _number(len(data)) + data
    if kind is dict:
        return b"{" + b"".join(dumps(key) + dumps(item) for key, item in value.items()) + b"0"
    if kind is type(dumps.__code__):
        if not allow_code:
            raise ValueError("marshalling code objects is disallowed")
        # Code that was compiled from a tree has only blanks for its source.
        if not (recipe := value._recipe())[0].isspace() or not value.co_names:
            return b"C" + dumps(recipe)
    raise ValueError("unmarshallable object")


def load(file: Any, /, *, allow_code: bool = True) -> Any:
    import struct

    shared: list[Any] = []
    end = object()

    def take(count: int) -> bytes:
        data = file.read(max(count, 0))
        if len(data) != count:
            raise EOFError("EOF read where object expected")
        return data

    def number(size: int = 4) -> int:
        return int.from_bytes(take(size), "little", signed=size > 1)

    def contents(code: bytes) -> Any:
        match code:
            case b"0":
                return end
            case b"i":
                return number()
            case b"l":
                count = number()
                return sum(number(2) << _DIGIT_BITS * index for index in range(abs(count))) * (-1 if count < 0 else 1)
            case b"g":
                return struct.unpack("<d", take(8))[0]
            case b"y":
                return complex(*struct.unpack("<dd", take(16)))
            case b"s":
                return take(number())
            case b"u" | b"t" | b"a" | b"A" | b"z" | b"Z":
                return take(number(1 if code in b"zZ" else 4)).decode("utf-8", "surrogatepass")
            case b"(" | b")" | b"[" | b"<" | b">":
                return _SEQUENCES.get(code, tuple)([value() for _ in range(number(1 if code == b")" else 4))])
            case b"{":
                return {key: value() for key in iter(value, end)}
            case b"C" if allow_code:
                source, path, mode, flags, optimisation, index = value()
                return compile(source, path, mode, flags, True, optimisation)._sibling(index)
            case b"r":
                return shared[number()]
            case _ if code in _SINGLETONS:
                return _SINGLETONS[code]
        raise ValueError("bad marshal data (unknown type code)")

    def value() -> Any:
        is_shared, code = divmod(number(1), 128)
        index = len(shared)
        shared.extend([None] * is_shared)
        result = contents(bytes([code]))
        shared[index : index + is_shared] = [result] * is_shared
        return result

    return value()


def loads(data: bytes, /, *, allow_code: bool = True) -> Any:
    from _io import BytesIO

    return load(BytesIO(data), allow_code=allow_code)


def dump(value: Any, file: Any, version: int = version, /, *, allow_code: bool = True) -> int:
    return file.write(dumps(value))
