"""Arrays."""

import sys
from types import GenericAlias
from weakref import WeakValueDictionary

from ._data import Argument, CData, DataType, Layout, byref, layout_of, relied_on
from ._scalars import narrow, wide

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_types: WeakValueDictionary[tuple[type, int], type] = WeakValueDictionary()


def array_type(item: type, length: int) -> type:
    if length < 0:
        raise ValueError(f"Array length must be >= 0, not {length}")
    if (cls := _types.get((item, length))) is None:
        name = f"{item.__name__}_Array_{length}"
        cls = _types[item, length] = ArrayType(name, (Array,), {"_type_": item, "_length_": length})
    return cls


def joined(item: Any, values: list[Any]) -> Any:
    """A slice, which is text if its items are characters."""
    code = item.__c_layout__.code
    if code not in ("c", "u"):
        return values
    empty: Any = b"" if code == "c" else ""
    return empty.join(getattr(value, "value", value) for value in values)


def _set_raw(array: Array, contents: Any) -> None:
    data = bytes(memoryview(contents))
    if len(data) > len(array._b_view_):
        raise ValueError("byte string too long")
    array._b_view_[: len(data)] = data


def _set_bytes(array: Array, text: bytes) -> None:
    if not isinstance(text, bytes):
        raise TypeError(f"bytes expected instead of {type(text).__name__} instance")
    _set_raw(array, text + b"\0" if len(text) < len(array._b_view_) else text)


def _set_text(array: Array, text: str) -> None:
    if not isinstance(text, str):
        raise TypeError(f"unicode string expected instead of {type(text).__name__} instance")
    if 4 * len(text) > len(array._b_view_):
        raise ValueError("string too long")
    _set_raw(array, wide(text + "\0")[: len(array._b_view_)])


def _refuse_deletion(array: Array) -> None:
    raise TypeError("can't delete attribute")


def _get_text(array: Array) -> str:
    units = array._b_view_.cast("I").tolist()
    return narrow(array._b_view_[: 4 * units.index(0)] if 0 in units else array._b_view_)


_TEXT_PROPERTIES = {
    "c": {
        "raw": property(bytes, _set_raw),
        "value": property(lambda array: bytes(array._b_view_).partition(b"\0")[0], _set_bytes, _refuse_deletion),
    },
    "u": {"value": property(_get_text, _set_text, _refuse_deletion)},
}


class ArrayType(DataType):
    _length_: Any
    _type_: Any

    def __init__(cls, name: str, bases: tuple[type, ...], *rest: Any, **keywords: Any) -> None:
        if bases == (CData,):
            return
        for needed in "_length_", "_type_":
            if not hasattr(cls, needed):
                raise AttributeError(f"class must define a '{needed}' attribute")
        if not isinstance(cls._length_, int):
            raise TypeError("The '_length_' attribute must be an integer")
        if cls._length_ < 0:
            raise ValueError("The '_length_' attribute must not be negative")
        if layout_of(cls._type_) is None:
            raise TypeError("_type_ must have storage info")
        item = relied_on(cls._type_)
        if max(item.size, 1) * cls._length_ > sys.maxsize:
            raise OverflowError("array too large")
        cls.__c_layout__ = Layout(item.size * cls._length_, item.alignment, item.format, has_pointer=item.has_pointer)
        cls.__c_layout__.shape = cls._length_, *item.shape
        for attribute, access in _TEXT_PROPERTIES.get(item.code, {}).items():
            if not hasattr(cls, attribute):
                setattr(cls, attribute, access)

    def _c_kind(cls) -> Any:
        return (cls._type_._c_kind(),) * cls._length_

    def _c_argument(cls, data: CData) -> Argument:
        return byref(data)


class Array(CData, metaclass=ArrayType):
    __slots__ = ()
    __class_getitem__: Any = classmethod(GenericAlias)
    _length_: int
    _type_: Any

    def __init__(self, *values: Any) -> None:
        for position, value in enumerate(values):
            self[position] = value

    def __len__(self) -> int:
        return self._length_

    def __buffer__(self, flags: int) -> memoryview:
        item: Any = self._type_.__c_layout__
        is_native = item.code and item.code in "cbB?hHiIlLqQfd" and not item.is_swapped
        return self._b_view_.cast(item.code) if is_native and self._length_ else self._b_view_[:]

    def _c_place(self, position: Any) -> memoryview:
        if not hasattr(position, "__index__"):
            raise TypeError("indices must be integers")
        position, size = position.__index__(), self._type_.__c_layout__.size
        if not -self._length_ <= position < self._length_:
            raise IndexError("invalid index")
        start = position % self._length_ * size
        return self._b_view_[start : start + size]

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return joined(self._type_, [self[each] for each in range(self._length_)[position]])
        return self._type_._c_load(self._c_place(position), self)

    def __setitem__(self, position: Any, value: Any) -> None:
        if not isinstance(position, slice):
            return self._type_._c_store(self._c_place(position), self, value)
        positions = range(self._length_)[position]
        if not hasattr(value, "__len__") or len(value) != len(positions):
            raise ValueError("Can only assign sequence of same size")
        for each, item in zip(positions, value):
            self[each] = item

    def __delitem__(self, position: Any) -> None:
        raise TypeError("Array does not support item deletion")
