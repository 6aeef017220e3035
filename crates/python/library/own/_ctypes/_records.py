"""Structures and unions. `ctypes._layout` places their fields."""

from ._arrays import ArrayType
from ._data import CData, DataType, Layout, layout_of, relied_on
from ._scalars import INTEGERS, REALS, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class CField:
    __module__ = "ctypes"

    def __init__(
        self,
        *,
        name: str,
        type: Any,
        byte_size: int,
        byte_offset: int,
        index: int,
        _internal_use: bool,
        bit_size: int | None = None,
        bit_offset: int | None = None,
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"CField() argument 'name' must be str, not {name.__class__.__name__}")
        layout = relied_on(type)
        if bit_size is not None and layout.code not in INTEGERS | {"?"}:
            raise TypeError(f"bit fields not allowed for type {type.__name__}")
        self.name, self.type, self.byte_size, self.byte_offset = name, type, byte_size, byte_offset
        self.is_bitfield, self.is_anonymous = bit_size is not None, False
        self.bit_size, self.bit_offset = bit_size or 8 * byte_size, bit_offset or 0
        self._order: Any = "big" if layout.is_swapped else "little"
        self._is_text = isinstance(type, ArrayType) and type._type_.__c_layout__.code in ("c", "u")

    @property
    def offset(self) -> int:
        return self.byte_offset

    @property
    def size(self) -> int:
        return self.bit_size << 16 | self.bit_offset if self.is_bitfield else self.byte_size

    def _moved(self, distance: int) -> CField:
        field = object.__new__(CField)
        vars(field).update(vars(self), byte_offset=self.byte_offset + distance)
        return field

    def _place(self, holder: CData) -> memoryview:
        if not isinstance(holder, CData):
            raise TypeError("not a ctype instance")
        return holder._b_view_[self.byte_offset : self.byte_offset + self.byte_size]

    def __get__(self, holder: CData | None, owner: Any = None) -> Any:
        if holder is None:
            return self
        place = self._place(holder)
        if not self.is_bitfield:
            value = self.type._c_load(place, holder)
            return value.value if self._is_text else value
        bits = int.from_bytes(place, self._order) >> self.bit_offset & (1 << self.bit_size) - 1
        if self.type._type_ == "?":
            return bool(bits)
        return bits - (1 << self.bit_size) if self.type._type_.islower() and bits >> self.bit_size - 1 else bits

    def __set__(self, holder: CData, value: Any) -> None:
        place = self._place(holder)
        if self.is_bitfield:
            mask, bits = (1 << self.bit_size) - 1 << self.bit_offset, self.type(value).value << self.bit_offset
            whole = word(int.from_bytes(place, self._order) & ~mask | bits & mask, self.byte_size)
            place[:] = whole[::-1] if self._order == "big" else whole
        elif self._is_text and not isinstance(value, CData):
            value = value.partition(b"\0")[0] if isinstance(value, bytes) else value
            if isinstance(value, (bytes, str)) and len(value) > self.type._length_:
                kind = "bytes" if isinstance(value, bytes) else "string"
                raise ValueError(f"{kind} too long ({len(value)}, maximum length {self.type._length_})")
            self.type._c_over(place).value = value
        else:
            self.type._c_store(place, holder, value)

    def __delete__(self, holder: CData) -> None:
        raise TypeError("can't delete attribute")

    def __repr__(self) -> str:
        extent = f"bit_size={self.bit_size}, bit_offset={self.bit_offset}" if self.is_bitfield else f"size={self.size}"
        return f"<ctypes.CField {self.name!r} type={self.type.__name__}, ofs={self.offset}, {extent}>"


def _has_real(kind: Any) -> bool:
    return any(map(_has_real, kind)) if isinstance(kind, tuple) else kind in REALS


class RecordType(DataType):
    def __init__(cls, name: str, bases: tuple[type, ...], *rest: Any, **keywords: Any) -> None:
        if bases == (CData,) or "_abstract_" in vars(cls):
            return
        cls.__c_layout__ = layout = Layout(0, 0, "B")
        if layout_of(cls.__base__):
            vars(layout).update(vars(relied_on(cls.__base__)), is_final=False)
        if "_fields_" in vars(cls):
            cls._fields_ = vars(cls)["_fields_"]

    def __setattr__(cls, name: str, value: Any) -> None:
        if name == "_fields_":
            cls._c_lay_out(value)
        super().__setattr__(name, value)

    def _c_lay_out(cls, described: Any) -> None:
        from ctypes._layout import get_layout  # type: ignore[import-not-found]

        layout = vars(cls).get("__c_layout__")
        if layout is None:
            raise TypeError("ctypes state is not initialized")
        if layout.is_final:
            raise AttributeError("_fields_ is final")
        placed = get_layout(cls, described, issubclass(cls, Structure), cls.__base__ if layout.fields else None)
        if layout.is_final:
            raise AttributeError("Structure or union cannot contain itself")
        layout.size, layout.alignment, layout.format = placed.size, placed.align, placed.format_spec
        layout.fields, layout.is_final = (*layout.fields, *placed.fields), True
        layout.has_pointer = any(field.type.__c_layout__.has_pointer for field in layout.fields)
        for field in placed.fields:
            setattr(cls, field.name, field)
        for name in vars(cls).get("_anonymous_", ()):
            field = getattr(cls, name)
            if not isinstance(field, CField):
                raise AttributeError(f"'{name}' is specified in _anonymous_ but not in _fields_")  # noqa: TRY004
            field.is_anonymous = True
            cls._c_adopt(field)

    def _c_adopt(cls, anonymous: CField) -> None:
        for inner in anonymous.type.__c_layout__.fields:
            field = inner._moved(anonymous.offset)
            if field.is_anonymous:
                cls._c_adopt(field)
            else:
                setattr(cls, field.name, field)

    def _c_kind(cls) -> Any:
        layout = relied_on(cls)
        kinds = tuple(field.type._c_kind() for field in layout.fields if field.byte_size)
        is_packed = bool(getattr(cls, "_pack_", 0))
        if issubclass(cls, Structure) and not is_packed and not any(field.is_bitfield for field in layout.fields):
            return kinds
        # libffi knows only plain structures. Others travel as integers do, unless they are small and hold reals.
        if layout.size <= 16 and (
            _has_real(kinds) or any(it.offset % relied_on(it.type).alignment for it in layout.fields)
        ):
            raise TypeError(f"{cls.__name__} cannot be passed by value")
        return ({1: "B", 2: "H", 4: "I"}.get(layout.alignment, "Q"),) * (layout.size // min(layout.alignment, 8))


class StructureType(RecordType):
    pass


class UnionType(RecordType):
    pass


def _initialize(self: CData, /, *values: Any, **named: Any) -> None:
    fields = self.__c_layout__.fields
    if len(values) > len(fields):
        raise TypeError("too many initializers")
    for field, value in zip(fields, values):
        if field.name in named:
            raise TypeError(f"duplicate values for field {field.name!r}")
        setattr(self, field.name, value)
    for name, value in named.items():
        setattr(self, name, value)


class Structure(CData, metaclass=StructureType):
    __slots__ = ()
    __init__ = _initialize


class Union(CData, metaclass=UnionType):
    __slots__ = ()
    __init__ = _initialize
