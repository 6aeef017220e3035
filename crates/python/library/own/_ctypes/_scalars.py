"""Python's values as C's scalars, by the letter of their type. The machine is little-endian, with 64-bit words."""

import math
import struct
from operator import index
from weakref import WeakValueDictionary

import _ffi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WORD = 8
INTEGERS, REALS, POINTERS = frozenset("bBhHiIlLqQ"), frozenset("fdg"), frozenset("zZPO")
SIZES = {
    code: size for size, codes in [(1, "cbB?"), (2, "hHv"), (4, "iIfu"), (8, "lLqQdzZPO"), (16, "g")] for code in codes
}


class _Held:
    """Keeps an object whose `id` is in C's memory."""

    def __init__(self, target: object) -> None:
        self.target = target


_held: WeakValueDictionary[int, _Held] = WeakValueDictionary()


def word(number: int, size: int = WORD) -> bytes:
    return (number & (1 << 8 * size) - 1).to_bytes(size, "little")


def bytes_at(address: int, length: int = -1) -> bytes:
    if length < -1:
        raise SystemError("Negative size passed to PyBytes_FromStringAndSize")
    return bytes(_ffi.view_at(address, _ffi.text_length(address, False) if length == -1 else length))


def text_at(address: int, length: int = -1) -> str:
    return narrow(_ffi.view_at(address, 4 * (_ffi.text_length(address, True) if length == -1 else length)))


def wide(text: str) -> bytes:
    return text.encode("utf-32-le", "surrogatepass")


def narrow(data: bytes | memoryview) -> str:
    return str(data, "utf-32-le", "surrogatepass")


def _pack_extended(number: float) -> bytes:
    """The x87's form: 64 bits of fraction with its leading one, 15 of exponent, and the sign."""
    if math.isfinite(number):
        fraction, exponent = math.frexp(abs(number))
        bits = int(fraction * 2**64) | (exponent + 16382 if number else 0) << 64
    else:
        bits = 0x7FFF << 64 | (3 if math.isnan(number) else 2) << 62
    return word(bits | (math.copysign(1, number) < 0) << 79, 16)


def _unpack_extended(data: bytes) -> float:
    fraction, top = struct.unpack("<QH", data[:10])
    exponent = (top & 0x7FFF) - 16382
    size = math.ldexp(fraction, exponent - 64) if exponent <= 1024 else math.inf
    if top & 0x7FFF == 0x7FFF and fraction != 1 << 63:
        size = math.nan
    return -size if top >> 15 else size


def _pack_real(code: str, value: Any) -> bytes:
    number = math.ldexp(value, 0)
    if code == "g":
        return _pack_extended(number)
    try:
        return struct.pack("<" + code, number)
    except OverflowError:
        return struct.pack("<f", math.copysign(math.inf, number))


def _pack_character(value: Any) -> bytes:
    if isinstance(value, (bytes, bytearray)):
        if len(value) == 1:
            return bytes(value)
        found = f", not {'bytes' if isinstance(value, bytes) else 'bytearray'} of length {len(value)}"
    elif isinstance(value, int):
        if 0 <= value < 256:
            return bytes([value])
        raise TypeError("integer not in range(256)")
    else:
        found = f", not {type(value).__name__}"
    raise TypeError(f"one character bytes, bytearray, or an integer in range(256) expected{found}")


def _pack_wide_character(value: Any) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"a unicode character expected, not instance of {type(value).__name__}")
    if len(value) != 1:
        raise TypeError(f"a unicode character expected, not a string of length {len(value)}")
    return wide(value)


def _pack_pointer(code: str, value: Any) -> tuple[bytes, object]:
    if code == "O":
        return word(id(value)), _held.setdefault(id(value), _Held(value))
    if value is None or isinstance(value, int):
        return word(value or 0), None
    if code == "P":
        raise TypeError(f"'{type(value).__name__}' object cannot be interpreted as ctypes.c_void_p")
    if not isinstance(value, bytes if code == "z" else str):
        wanted = "bytes" if code == "z" else "unicode string"
        raise TypeError(f"{wanted} or integer address expected instead of {type(value).__name__} instance")
    # C gets a copy, since it wants a zero at the end and may write.
    copy = bytearray(value + b"\0" if isinstance(value, bytes) else wide(value + "\0"))
    return word(_ffi.address_of(copy)), copy


def pack(code: str, value: Any) -> tuple[bytes, object]:
    """The bytes, and what must live for as long as they do."""
    if code in INTEGERS:
        return word(index(value), SIZES[code]), None
    if code in POINTERS:
        return _pack_pointer(code, value)
    if code in REALS:
        return _pack_real(code, value), None
    if code in "?v":
        return bytes([bool(value)]) if code == "?" else word(-bool(value), 2), None
    return (_pack_character if code == "c" else _pack_wide_character)(value), None


def unpack(code: str, data: bytes) -> Any:
    if code in REALS:
        return _unpack_extended(data) if code == "g" else struct.unpack("<" + code, data)[0]
    number = int.from_bytes(data, "little", signed=code in "bhilq")
    match code:
        case "c":
            return data
        case "?" | "v":
            return bool(number)
        case "u":
            return chr(number)
        case "O" if not number:
            raise ValueError("PyObject is NULL")
        case "O" if number not in _held:
            raise ValueError("no py_object holds the object at this address")
        case "O":
            return _held[number].target
        case "z" | "Z" | "P" if not number:
            return None
        case "z":
            return bytes_at(number)
        case "Z":
            return text_at(number)
    return number
