"""What all C data has: a layout, a place in memory, and the objects that its pointers lead to."""

from operator import index

import _ffi

from ._scalars import WORD, pack, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Layout:
    """`code` is a scalar's letter. A layout that is final has been relied on, so its fields cannot be set."""

    def __init__(self, size: int, alignment: int, form: str, code: str = "", has_pointer: bool = False) -> None:
        self.size, self.alignment, self.format, self.code, self.has_pointer = size, alignment, form, code, has_pointer
        self.shape: tuple[int, ...] = ()
        self.fields: tuple[Any, ...] = ()
        self.is_final = self.is_swapped = False


def pointer_layout(form: str) -> Layout:
    return Layout(WORD, WORD, form, "P", has_pointer=True)


def layout_of(thing: Any) -> Layout | None:
    return getattr(thing, "__c_layout__", None) if isinstance(thing, (CData, DataType)) else None


def relied_on(cls: Any) -> Layout:
    if (layout := layout_of(cls)) is None:
        raise TypeError("abstract class")
    layout.is_final = True
    return layout


class Argument:
    """A value as it is passed to C. `kind` describes its type to `_ffi`."""

    def __init__(self, kind: Any, data: bytes, source: object, kept: object = None) -> None:
        self.kind, self.data, self._obj, self.kept = kind, data, source, kept

    @classmethod
    def of_scalar(cls, code: str, value: object) -> Argument:
        data, kept = pack(code, value)
        return cls(code, data, value, kept)

    @property
    def address(self) -> int:
        return int.from_bytes(self.data[:WORD], "little")

    def __repr__(self) -> str:
        shown = hex(self.address) if self.kind in ("z", "Z", "P") else repr(self._obj)
        return f"<cparam {self.kind!r} ({shown})>"


def stand_in(value: Any, cls: Any, complaint: str) -> Any:
    """Tries what a value gives as `_as_parameter_`."""
    if not hasattr(value, "_as_parameter_"):
        raise TypeError(complaint)
    return type(cls).from_param(cls, value._as_parameter_)


class DataType(type):
    """Its methods `_c_*` are how data of a type is read, written and passed."""

    __c_layout__: Any

    def __mul__(cls, length: int) -> type:
        from ._arrays import array_type

        return array_type(cls, index(length))

    __rmul__ = __mul__

    @property
    def __pointer_type__(cls) -> type:
        if "__c_pointer__" not in vars(cls):
            raise AttributeError(f"{cls!r} has no attribute '__pointer_type__'")
        return vars(cls)["__c_pointer__"]

    @__pointer_type__.setter
    def __pointer_type__(cls, pointer: type) -> None:
        cls.__c_pointer__ = pointer

    @__pointer_type__.deleter
    def __pointer_type__(cls) -> None:
        if "__c_pointer__" in vars(cls):
            del cls.__c_pointer__

    def from_address(cls, address: int, /) -> Any:
        return cls._c_over(_ffi.view_at(address, relied_on(cls).size))

    def in_dll(cls, library: Any, name: str, /) -> Any:
        try:
            return cls.from_address(_ffi.symbol(library._handle, name.encode()))
        except OSError as error:
            raise ValueError(*error.args) from None

    def from_buffer(cls, source: Any, offset: int = 0, /) -> Any:
        view = memoryview(source)
        if view.readonly:
            raise TypeError("underlying buffer is not writable")
        if not view.c_contiguous:
            raise TypeError("underlying buffer is not C contiguous")
        data = cls._c_over(cls._c_part(view.cast("B"), offset))
        data._objects = {"source": source}
        return data

    def from_buffer_copy(cls, source: Any, offset: int = 0, /) -> Any:
        view = memoryview(source)
        return cls._c_copy(cls._c_part(view.cast("B") if view.c_contiguous else memoryview(bytes(view)), offset))

    def from_param(cls, value: Any, /) -> Any:
        if isinstance(value, cls):
            return value
        found = f"pointer to {type(value._obj).__name__}" if isinstance(value, Argument) else type(value).__name__
        return stand_in(value, cls, f"expected {cls.__name__} instance instead of {found}")

    def _c_part(cls, view: memoryview, offset: int) -> memoryview:
        end = offset + relied_on(cls).size
        if offset < 0:
            raise ValueError("offset cannot be negative")
        if end > len(view):
            raise ValueError(f"Buffer size too small ({len(view)} instead of at least {end} bytes)")
        return view[offset:end]

    def _c_over(cls: Any, view: memoryview, base: CData | None = None) -> Any:
        data: CData = object.__new__(cls)
        data._b_view_, data._b_base_, data._b_needsfree_, data._objects = view, base, 0, None
        return data

    def _c_copy(cls, contents: Any) -> Any:
        data = cls._c_over(memoryview(bytearray(contents)))
        data._b_needsfree_ = 1
        return data

    def _c_load(cls, view: memoryview, holder: CData) -> Any:
        return cls._c_over(view, holder)

    def _c_receive(cls, data: bytes) -> Any:
        return cls._c_copy(data)

    def _c_store(cls, view: memoryview, holder: CData, value: Any) -> None:
        if isinstance(value, tuple):
            try:
                value = cls(*value)
            except Exception as error:  # noqa: BLE001 (ctypes rewords whatever is raised)
                raise RuntimeError(f"({cls.__name__}) {type(error).__name__}: {error}") from None
        if not isinstance(value, cls):
            found = type(value).__name__
            if isinstance(value, CData):
                raise TypeError(f"incompatible types, {found} instance instead of {cls.__name__} instance")
            raise TypeError(f"expected {cls.__name__} instance, got {found}")
        source: Any = value
        view[:] = source._b_view_[: len(view)]
        keep(holder, view, _root(source)._objects)

    def _c_kind(cls) -> Any:
        return relied_on(cls).code

    def _c_argument(cls, data: CData) -> Argument:
        return Argument(cls._c_kind(), bytes(data._b_view_), data)


class CData:
    __slots__ = "__weakref__", "_b_base_", "_b_needsfree_", "_b_view_", "_objects"
    __hash__: Any = None
    __c_layout__: Any = None
    _b_base_: Any
    _b_needsfree_: int
    _b_view_: memoryview
    _objects: Any

    def __new__(cls: Any, *values: Any, **named: Any) -> Any:
        return cls._c_copy(relied_on(cls).size)

    def __buffer__(self, flags: int) -> memoryview:
        return self._b_view_[:]

    def __ctypes_from_outparam__(self) -> Any:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self.__c_layout__.has_pointer:
            raise ValueError("ctypes objects containing pointers cannot be pickled")
        return _restore, (type(self), bytes(self._b_view_), getattr(self, "__dict__", {}))


CData.__name__ = CData.__qualname__ = "_CData"


def _restore(cls: Any, contents: bytes, attributes: dict[str, Any]) -> Any:
    data = cls.from_buffer_copy(contents)
    for name, value in attributes.items():
        setattr(data, name, value)
    return data


def _root(data: CData) -> CData:
    while data._b_base_ is not None:
        data = data._b_base_
    return data


def keep(holder: CData, place: memoryview, target: object) -> None:
    """Keeps what a place now points to, in place of what it did."""
    root = _root(holder)
    if target is not None:
        if root._objects is None:
            root._objects = {}
        root._objects[f"{_ffi.address_of(place):x}:{len(place):x}"] = target


def point(place: memoryview, holder: CData, address: int, target: object) -> None:
    place[:] = word(address)
    keep(holder, place, target)


def target_of(pointer: CData) -> int:
    return int.from_bytes(pointer._b_view_[:WORD], "little")


def sizeof(thing: Any, /) -> int:
    if isinstance(thing, CData):
        return len(thing._b_view_)
    if (layout := layout_of(thing)) is None:
        raise TypeError("this type has no size")
    return layout.size


def alignment(thing: Any, /) -> int:
    if (layout := layout_of(thing)) is None:
        raise TypeError("no alignment info")
    return layout.alignment


def buffer_info(thing: Any, /) -> tuple[str, int, tuple[int, ...]]:
    if (layout := layout_of(thing)) is None:
        raise TypeError("not a ctypes type or object")
    return layout.format, len(layout.shape), layout.shape


def _checked(data: Any, place: str) -> CData:
    if not isinstance(data, CData):
        raise TypeError(f"{place} must be _ctypes._CData, not {type(data).__name__}")
    return data


def addressof(data: CData, /) -> int:
    return _ffi.address_of(_checked(data, "addressof() argument")._b_view_)


def byref(data: CData, offset: int = 0, /) -> Argument:
    return Argument("P", word(addressof(_checked(data, "byref() argument 1")) + offset), data)


def resize(data: CData, size: int, /) -> None:
    least = _checked(data, "resize() argument 1").__c_layout__.size
    if size < least:
        raise ValueError(f"minimum size is {least}")
    if not data._b_needsfree_:
        raise ValueError("Memory cannot be resized because this object doesn't own it")
    data._b_view_ = memoryview(bytearray(data._b_view_[:size]).ljust(size, b"\0"))
