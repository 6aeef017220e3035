"""The data types of `ctypes`, kept in buffers. Nothing here reaches C: there are no addresses and no libraries."""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "1.1.0"
RTLD_LOCAL, RTLD_GLOBAL, SIZEOF_TIME_T = 0, 0x100, 8
FUNCFLAG_CDECL, FUNCFLAG_PYTHONAPI, FUNCFLAG_USE_ERRNO, FUNCFLAG_USE_LASTERROR = 1, 4, 8, 16
_memmove_addr = _memset_addr = _string_at_addr = _cast_addr = _memoryview_at_addr = 0
_WORD = struct.calcsize("P")
_SIZES = {"u": 4, "g": 16, "z": _WORD, "Z": _WORD, "O": _WORD}


class ArgumentError(Exception):
    __module__ = "ctypes"


def _unsupported(*arguments: Any, **keywords: Any) -> None:
    raise NotImplementedError("Creole's ctypes has no addresses, and cannot call C")


addressof = byref = resize = buffer_info = get_errno = set_errno = _unsupported


def dlopen(name: str | None, mode: int = 0) -> int:
    """Only the program itself opens, and it has no symbols."""
    if name:
        raise OSError(f"{name}: Creole cannot load shared libraries")
    return 0


def _layout(thing: Any) -> tuple[int, int]:
    if getattr(thing, "_size_and_alignment", None) is None:
        raise TypeError("this type has no size")
    return thing._size_and_alignment


def sizeof(thing: Any, /) -> int:
    return _layout(thing)[0]


def alignment(thing: Any, /) -> int:
    return _layout(thing)[1]


class _Type(type):
    _lay_out: Any

    def __init__(cls, *arguments: Any, **keywords: Any) -> None:
        cls._lay_out()

    def __setattr__(cls, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "_fields_":
            cls._lay_out()

    def __mul__(cls, length: int) -> type:
        if length < 0:
            raise ValueError(f"Array length must be >= 0, not {length}")
        if (cls, length) not in _arrays:
            _arrays[cls, length] = _Type(
                f"{cls.__name__}_Array_{length}", (Array,), {"_type_": cls, "_length_": length}
            )
        return _arrays[cls, length]

    __rmul__ = __mul__

    def from_param(cls, value: Any) -> Any:
        return value if isinstance(value, cls) else cls(value)

    def from_buffer(cls: Any, source: Any, offset: int = 0) -> Any:
        view = memoryview(source).cast("B")
        if view.readonly:
            raise TypeError("underlying buffer is not writable")
        if not 0 <= offset <= len(view) - sizeof(cls):
            raise ValueError(f"Buffer size too small ({len(view)} instead of at least {offset + sizeof(cls)} bytes)")
        data: Any = object.__new__(cls)
        data._view = view[offset : offset + sizeof(cls)]
        return data

    def from_buffer_copy(cls, source: Any, offset: int = 0) -> Any:
        return cls.from_buffer(bytearray(source), offset)


_arrays: dict[tuple[type, int], type] = {}


class _CData(metaclass=_Type):
    _size_and_alignment: Any = None
    _view: memoryview
    _type_: Any

    def __new__(cls, *values: Any, **named: Any) -> Any:
        return cls.from_buffer(bytearray(sizeof(cls)))

    def __buffer__(self, flags: int) -> memoryview:
        return self._view[:]

    @classmethod
    def _lay_out(cls) -> None:
        pass

    def _read(self, kind: Any, offset: int) -> Any:
        part = kind.from_buffer(self._view, offset)
        return part.value if _SimpleCData in kind.__bases__ else part

    def _write(self, kind: Any, offset: int, value: Any) -> None:
        part = kind.from_buffer(self._view, offset)
        if isinstance(value, (kind, tuple)):
            part._view[:] = (value if isinstance(value, kind) else kind(*value))._view
        elif hasattr(kind, "value"):
            part.value = value
        else:
            raise TypeError(f"expected {kind.__name__} instance, got {type(value).__name__}")


class _SimpleCData(_CData):
    _byte_order: Any = "little"
    __ctype_le__: Any
    __ctype_be__: Any

    @classmethod
    def _lay_out(cls) -> None:
        if "_type_" in vars(cls):
            if cls._type_ not in "cbBhHiIlLqQfdg?uzZPO":
                raise AttributeError(f"there is no type {cls._type_!r}")
            size = _SIZES.get(cls._type_) or struct.calcsize(cls._type_)
            cls._size_and_alignment = size, size
            if cls._byte_order == "little" and cls._type_ in "cbBhHiIlLqQfd":
                swapped = {"_type_": cls._type_, "_byte_order": "big", "__ctype_le__": cls}
                cls.__ctype_le__, cls.__ctype_be__ = cls, _Type(f"{cls.__name__}_be", (_SimpleCData,), swapped)

    def __init__(self, *value: Any) -> None:
        if value:
            (self.value,) = value

    @property
    def _format(self) -> str:
        return "<>"[self._byte_order == "big"] + self._type_

    @property
    def value(self) -> Any:
        if self._type_ in "zZOg":
            return getattr(self, "_held", None)
        if self._type_ in "cfd?":
            return struct.unpack(self._format, self._view)[0]
        number = int.from_bytes(self._view, self._byte_order, signed=self._type_ in "bhilq")
        return chr(number) if self._type_ == "u" else number or None if self._type_ == "P" else number

    @value.setter
    def value(self, value: Any) -> None:
        if self._type_ in "zZOg":
            self._held = value
        elif self._type_ in "cfd?":
            struct.pack_into(self._format, self._view, 0, value)
        else:
            number = ord(value) if self._type_ == "u" else 0 if value is None and self._type_ == "P" else value
            self._view[:] = (range(number).stop % 256 ** len(self._view)).to_bytes(len(self._view), self._byte_order)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value!r})"


class Array(_CData):
    _length_: int
    value: Any
    raw: Any
    __class_getitem__: Any = classmethod(type(list[int]))

    @classmethod
    def _lay_out(cls) -> None:
        if hasattr(cls, "_length_"):
            cls._size_and_alignment = sizeof(cls._type_) * cls._length_, alignment(cls._type_)
            if getattr(cls._type_, "_type_", None) in ("c", "u"):
                cls.value, cls.raw = property(cls._text, cls._set_text), property(bytes, cls._set_text)

    def _text(self) -> bytes | str:
        return self[:].partition(b"\0" if self._type_._type_ == "c" else "\0")[0]

    def _set_text(self, text: bytes | str) -> None:
        if len(text) > len(self):
            raise ValueError("byte string too long" if isinstance(text, bytes) else "string too long")
        data = (text.encode("utf-32-le") if isinstance(text, str) else bytes(text)) + bytes(sizeof(self._type_))
        self._view[: len(data)] = data[: len(self._view)]

    def __init__(self, *values: Any) -> None:
        for index, value in enumerate(values):
            self[index] = value

    def __len__(self) -> int:
        return self._length_

    def __getitem__(self, index: int | slice) -> Any:
        place = range(len(self))[index]
        if isinstance(place, int):
            return self._read(self._type_, place * sizeof(self._type_))
        join: Any = {"c": b"".join, "u": "".join}.get(getattr(self._type_, "_type_", ""), list)
        return join(self[each] for each in place)

    def __setitem__(self, index: int | slice, value: Any) -> None:
        place = range(len(self))[index]
        for each, item in [(place, value)] if isinstance(place, int) else zip(place, value, strict=True):
            self._write(self._type_, each * sizeof(self._type_), item)


class CField:
    def __init__(self, name: str, kind: Any, offset: int) -> None:
        self.name, self.type, self.offset, self.size = name, kind, offset, sizeof(kind)

    def __get__(self, holder: _CData | None, owner: type | None = None) -> Any:
        if holder is None:
            return self
        part = holder._read(self.type, self.offset)
        return getattr(part, "value", part) if isinstance(part, Array) else part

    def __set__(self, holder: _CData, value: Any) -> None:
        holder._write(self.type, self.offset, value)


class _Record(_CData):
    _size_and_alignment = 0, 1
    _names: tuple[str, ...] = ()

    @classmethod
    def _lay_out(cls) -> None:
        size, widest = _layout(cls.__base__) if "_fields_" in vars(cls) else _layout(cls)
        for name, kind, *bits in vars(cls).get("_fields_", ()):
            if bits:
                raise NotImplementedError("Creole's ctypes has no bit fields")
            step = min(alignment(kind), getattr(cls, "_pack_", 0) or alignment(kind))
            offset = 0 if issubclass(cls, Union) else size + -size % step
            setattr(cls, name, CField(name, kind, offset))
            size, widest, cls._names = max(size, offset + sizeof(kind)), max(widest, step), (*cls._names, name)
        cls._size_and_alignment = size + -size % widest, widest

    def __init__(self, *values: Any, **named: Any) -> None:
        if len(values) > len(self._names):
            raise TypeError("too many initializers")
        for name, value in (*zip(self._names, values), *named.items()):
            setattr(self, name, value)


class Structure(_Record):
    pass


class Union(_Record):
    pass


class _Pointer(_CData):
    _size_and_alignment = _WORD, _WORD

    def __init__(self, *target: Any) -> None:
        if target:
            _unsupported()

    def __bool__(self) -> bool:
        return False


class CFuncPtr(_CData):
    _size_and_alignment = _WORD, _WORD
    __call__ = _unsupported

    def __init__(self, target: Any = 0, *flags: Any) -> None:
        if isinstance(target, tuple):
            raise AttributeError(f"undefined symbol: {target[0]}")  # noqa: TRY004 (a name and a library were given)
