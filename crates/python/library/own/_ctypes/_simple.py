"""Scalars, such as `c_int` and `c_char_p`."""

from ._data import Argument, CData, DataType, Layout, keep, layout_of, stand_in
from ._scalars import POINTERS, SIZES, pack, unpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_POINTER_NAMES = {"z": "ctypes.c_char_p", "Z": "ctypes.c_wchar_p", "P": "ctypes.c_void_p"}


def _can_point(code: str, value: Any) -> bool:
    """Whether a value is passed as an address that suits this kind of pointer."""
    if isinstance(value, Argument):
        is_address, target = value.kind in _POINTER_NAMES, value._obj
    elif isinstance(value, CData):
        layout = value.__c_layout__
        is_address, target = bool(layout.shape) or layout.code in _POINTER_NAMES, getattr(value, "_type_", None)
    else:
        return False
    character = {"z": "c", "Z": "u"}.get(code)
    return is_address and (not character or getattr(layout_of(target), "code", None) == character)


class SimpleType(DataType):
    _type_: Any
    __ctype_le__: Any
    __ctype_be__: Any

    def __init__(cls, name: str, bases: tuple[type, ...], *rest: Any, **keywords: Any) -> None:
        if bases == (CData,):
            return
        if not hasattr(cls, "_type_"):
            raise AttributeError("class must define a '_type_' attribute")
        code = cls._type_
        if not isinstance(code, str):
            raise TypeError("class must define a '_type_' string attribute")
        if len(code) != 1:
            raise ValueError("class must define a '_type_' attribute which must be a string of length 1")
        if code not in SIZES:
            raise AttributeError(
                "class must define a '_type_' attribute which must be\n"
                f"a single character string containing one of '{''.join(SIZES)}'."
            )
        form = "<" + {"l": "q", "L": "Q"}.get(code, code)
        cls.__c_layout__ = Layout(SIZES[code], SIZES[code], form, code, has_pointer=code in POINTERS)
        if type(cls) is SimpleType and code in "hHiIlLqQfd":
            swapped = type.__new__(SimpleType, f"{name}_be", bases, {"_type_": code, "__module__": cls.__module__})
            swapped.__c_layout__ = Layout(SIZES[code], SIZES[code], ">" + form[1], code)
            swapped.__c_layout__.is_swapped = True
            cls.__ctype_le__ = swapped.__ctype_le__ = cls
            cls.__ctype_be__ = swapped.__ctype_be__ = swapped

    def from_param(cls, value: Any, /) -> Any:
        code = cls._type_
        if isinstance(value, cls) or code in _POINTER_NAMES and (value is None or _can_point(code, value)):
            return value
        if code not in _POINTER_NAMES:
            try:
                return Argument.of_scalar(code, value)
            except TypeError:
                if not hasattr(value, "_as_parameter_"):
                    raise
        for kind, takers, given in (bytes, "zP", "z"), (str, "ZP", "Z"), (int, "P", "P"):
            if isinstance(value, kind) and code in takers:
                return Argument.of_scalar(given, value)
        return stand_in(
            value, cls, f"'{type(value).__name__}' object cannot be interpreted as {_POINTER_NAMES.get(code)}"
        )

    def _c_value(cls, data: bytes | memoryview) -> Any:
        layout = cls.__c_layout__
        return unpack(layout.code, bytes(data[: layout.size])[:: -1 if layout.is_swapped else 1])

    def _c_load(cls, view: memoryview, holder: CData) -> Any:
        return cls._c_value(view) if cls.__base__ is _SimpleCData else cls._c_over(view, holder)

    def _c_receive(cls, data: bytes) -> Any:
        return cls._c_value(data) if cls.__base__ is _SimpleCData else cls._c_copy(data)

    def _c_store(cls, view: memoryview, holder: CData, value: Any) -> None:
        layout = cls.__c_layout__
        if isinstance(value, CData) and (layout.code != "O" or isinstance(value, cls)):
            return super()._c_store(view, holder, value)
        data, target = pack(layout.code, value)
        view[: layout.size] = data[::-1] if layout.is_swapped else data
        keep(holder, view, target)


class _SimpleCData(CData, metaclass=SimpleType):
    __slots__ = ()

    def __init__(self, *value: Any) -> None:
        if len(value) > 1:
            raise TypeError(f"__init__ expected at most 1 argument, got {len(value)}")
        if value:
            type(self)._c_store(self._b_view_, self, value[0])

    @property
    def value(self) -> Any:
        return type(self)._c_value(self._b_view_)

    @value.setter
    def value(self, value: Any) -> None:
        type(self)._c_store(self._b_view_, self, value)

    @value.deleter
    def value(self) -> None:
        raise TypeError("can't delete attribute")

    def __ctypes_from_outparam__(self) -> Any:
        return self.value if type(self).__base__ is _SimpleCData else self

    def __bool__(self) -> bool:
        return any(self._b_view_)

    def __repr__(self) -> str:
        if type(self).__base__ is not _SimpleCData:
            return f"<{type(self).__name__} object at {id(self):#x}>"
        return f"{type(self).__name__}({self.value!r})"
