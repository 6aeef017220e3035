"""Typed pointers."""

from operator import index
from types import GenericAlias

import _ffi

from ._arrays import Array, joined
from ._data import Argument, CData, DataType, addressof, byref, layout_of, point, pointer_layout, relied_on, target_of
from ._scalars import POINTERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class PointerType(DataType):
    _type_: Any

    def __init__(cls, name: str, bases: tuple[type, ...], *rest: Any, **keywords: Any) -> None:
        if bases != (CData,):
            cls.__c_layout__ = pointer_layout("B")
            if "_type_" in vars(cls):
                cls.set_type(cls._type_)

    def set_type(cls, target: Any, /) -> None:
        if not isinstance(target, type):
            raise TypeError("_type_ must be a type")
        if not isinstance(target, DataType):
            raise TypeError(f"{target!r} must have storage info")
        cls._type_, cls.__c_layout__.format = target, "&" + getattr(layout_of(target), "format", "B")
        if not hasattr(target, "__pointer_type__"):
            target.__pointer_type__ = cls

    def from_param(cls, value: Any, /) -> Any:
        if not hasattr(cls, "_type_"):
            raise TypeError("abstract class")
        if isinstance(value, cls._type_):
            return byref(value)
        leads_to_type = isinstance(value, (Array, _Pointer)) and issubclass(value._type_, cls._type_)
        if value is None or leads_to_type or isinstance(value, Argument) and isinstance(value._obj, cls._type_):
            return value
        return super().from_param(value)

    def _c_store(cls, view: memoryview, holder: CData, value: Any) -> None:
        if value is None:
            point(view, holder, 0, ())
        elif isinstance(value, Array) and value._type_ is cls._type_:
            point(view, holder, addressof(value), value)
        else:
            super()._c_store(view, holder, value)


class _Pointer(CData, metaclass=PointerType):
    __slots__ = ()
    __class_getitem__: Any = classmethod(GenericAlias)
    _type_: Any

    def __init__(self, target: Any = None, /) -> None:
        if not hasattr(self, "_type_"):
            raise TypeError("Cannot create instance: has no _type_")
        if target is not None:
            self.contents = target

    @property
    def contents(self) -> Any:
        return self._type_._c_over(self._c_place(0), self)

    @contents.setter
    def contents(self, target: Any) -> None:
        if not isinstance(target, self._type_):
            raise TypeError(f"expected {self._type_.__name__} instead of {type(target).__name__}")
        point(self._b_view_, self, addressof(target), target)

    def __bool__(self) -> bool:
        return bool(target_of(self))

    def _c_place(self, position: Any) -> memoryview:
        if not hasattr(position, "__index__"):
            raise TypeError("Pointer indices must be integer")
        start, size = target_of(self), relied_on(self._type_).size
        if not start:
            raise ValueError("NULL pointer access")
        return _ffi.view_at(start + index(position) * size, size)

    def __getitem__(self, position: Any) -> Any:
        if not isinstance(position, slice):
            return self._type_._c_load(self._c_place(position), self)
        step = 1 if position.step is None else position.step
        if step == 0:
            raise ValueError("slice step cannot be zero")
        if step < 0 and position.start is None:
            raise ValueError("slice start is required for step < 0")
        if position.stop is None:
            raise ValueError("slice stop is required")
        return joined(self._type_, [self[each] for each in range(position.start or 0, position.stop, step)])

    def __setitem__(self, position: Any, value: Any) -> None:
        self._type_._c_store(self._c_place(position), self, value)

    def __delitem__(self, position: Any) -> None:
        raise TypeError("Pointer does not support item deletion")


def cast(source: Argument, original: object, cls: Any) -> Any:
    if getattr(layout_of(cls), "code", None) not in POINTERS:
        raise TypeError(f"cast() argument 2 must be a pointer type, not {getattr(cls, '__name__', type(cls).__name__)}")
    pointer = cls()
    point(pointer._b_view_, pointer, source.address, (source, original))
    return pointer
