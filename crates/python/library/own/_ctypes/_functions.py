"""Pointers to functions: calls to C, and callbacks from it."""

import os
from _thread import _local
from weakref import WeakValueDictionary

import _ffi

from ._arrays import ArrayType
from ._data import Argument, CData, DataType, layout_of, point, pointer_layout, target_of
from ._pointers import PointerType
from ._scalars import INTEGERS, pack, unpack, word
from ._simple import SimpleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FUNCFLAG_CDECL, FUNCFLAG_PYTHONAPI, FUNCFLAG_USE_ERRNO, FUNCFLAG_USE_LASTERROR = 1, 4, 8, 16
MOST_ARGUMENTS = 1024
_IN, _OUT, _ZERO_BY_DEFAULT = 1, 2, 4

_thread = _local()
_callbacks: WeakValueDictionary[int, _Callback] = WeakValueDictionary()
_emulated: dict[int, Callable[..., Any]] = {}


class ArgumentError(Exception):
    __module__ = "ctypes"


def get_errno() -> int:
    return getattr(_thread, "errno", 0)


def set_errno(number: int, /) -> int:
    old, _thread.errno = get_errno(), number
    return old


def emulate(function: Callable[..., Any]) -> int:
    """An address at which no C function can be, for one that takes an `Argument` and then Python's objects."""
    _emulated[len(_emulated) + 1] = function
    return len(_emulated)


def _argument(value: Any) -> Argument:
    if isinstance(value, Argument):
        return value
    if isinstance(value, CData):
        cls: Any = type(value)
        return cls._c_argument(value)
    for kind, code in (type(None), "P"), (int, "i"), (bytes, "z"), (str, "Z"):
        if isinstance(value, kind):
            return Argument.of_scalar(code, value)
    if hasattr(value, "_as_parameter_"):
        return _argument(value._as_parameter_)
    raise LookupError


def _converted(values: tuple[Any, ...], types: tuple[Any, ...]) -> list[Argument]:
    if len(values) < len(types):
        plural = "" if len(types) == 1 else "s"
        raise TypeError(f"this function takes at least {len(types)} argument{plural} ({len(values)} given)")
    if len(values) > MOST_ARGUMENTS:
        raise ArgumentError(f"too many arguments ({len(values)}), maximum is {MOST_ARGUMENTS}")
    arguments = []
    for number, value in enumerate(values, 1):
        try:
            value = types[number - 1].from_param(value) if number <= len(types) else value
            try:
                arguments.append(_argument(value))
            except LookupError:
                raise TypeError(f"Don't know how to convert parameter {number}") from None
        except Exception as error:  # noqa: BLE001 (ctypes rewords whatever is raised)
            raise ArgumentError(f"argument {number}: {type(error).__name__}: {error}") from None
    return arguments


def _checked_parameters(types: Any) -> tuple[Any, ...]:
    try:
        types = tuple(types)
    except TypeError:
        raise TypeError("_argtypes_ must be a sequence of types") from None
    if len(types) > MOST_ARGUMENTS:
        raise ArgumentError(f"_argtypes_ has too many arguments ({len(types)}), maximum is {MOST_ARGUMENTS}")
    for number, cls in enumerate(types, 1):
        if not hasattr(cls, "from_param"):
            raise TypeError(f"item {number} in _argtypes_ has no from_param method")
    return types


class _Callback:
    def __init__(self, function: Callable[..., Any], result: Any, parameters: tuple[Any, ...] | None) -> None:
        if parameters is None:
            raise TypeError("cannot construct instance of this class: no argtypes")
        if result is not None and not isinstance(result, SimpleType):
            raise TypeError("invalid result type for callback function")
        self.function, self.parameters = function, parameters
        self.code: str | None = None if result is None else result._type_
        kinds = tuple("P" if isinstance(cls, ArrayType) else cls._c_kind() for cls in parameters)
        self.address, self.entry = _ffi.entry(self.code, kinds, id(self))
        _callbacks[id(self)] = self

    def __call__(self, *arguments: bytes) -> bytes:
        values = [
            cls.from_address(unpack("P", data) or 0) if isinstance(cls, ArrayType) else cls._c_receive(data)
            for cls, data in zip(self.parameters, arguments)
        ]
        result = self.function(*values)
        if self.code is None:
            return b""
        # What a result points to lives until the next one.
        data, self.kept = pack(self.code, result)
        return word(unpack(self.code, data)) if self.code in INTEGERS else data

    def __repr__(self) -> str:
        return repr(self.function)


def _check_directions(directions: Any, types: tuple[Any, ...] | None) -> None:
    if not isinstance(directions, tuple):
        raise TypeError("paramflags must be a tuple or None")
    if len(directions) != len(types or ()):
        raise ValueError("paramflags must have the same length as argtypes")
    for number, (described, cls) in enumerate(zip(directions, types or ()), 1):
        if not (isinstance(described, tuple) and 1 <= len(described) <= 3 and isinstance(described[0], int)):
            raise TypeError("paramflags must be a sequence of (int [,string [,value]]) tuples")
        is_pointer = isinstance(cls, (ArrayType, PointerType)) or getattr(cls, "_type_", None) in ("P", "z", "Z")
        if described[0] & (_IN | _OUT) == _OUT and not is_pointer:
            raise TypeError(f"'out' parameter {number} must be a pointer type, not {cls.__name__}")


def _bound(function: CFuncPtr, given: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of a function whose parameters have directions, names and defaults."""
    values, left, unused = [], list(given), dict(named)
    for (direction, *details), cls in zip(function._directions, function.argtypes):
        name, default = (details or [None])[0], details[1:]
        if direction & (_IN | _OUT) == _OUT:
            values.append(default[0] if default else cls() if isinstance(cls, ArrayType) else cls._type_())
        elif direction & _ZERO_BY_DEFAULT:
            values.append(default[0] if default else 0)
        elif left or name in unused or default:
            values.append(left.pop(0) if left else unused.pop(name) if name in unused else default[0])
        else:
            raise TypeError(f"required argument {name!r} missing" if name else "not enough arguments")
    if left or unused:
        count = len(given) + len(named)
        raise TypeError(f"call takes exactly {count - len(left) - len(unused)} arguments ({count} given)")
    return tuple(values)


class FunctionType(DataType):
    def __init__(cls, name: str, bases: tuple[type, ...], *rest: Any, **keywords: Any) -> None:
        if bases == (CData,):
            return
        if not isinstance(getattr(cls, "_flags_", None), int):
            raise TypeError("class must define _flags_ which must be an integer")
        if (result := vars(cls).get("_restype_")) is not None and not callable(result):
            raise TypeError("_restype_ must be a type, a callable, or None")
        _checked_parameters(vars(cls).get("_argtypes_", ()))
        cls.__c_layout__ = pointer_layout("X{}")


class CFuncPtr(CData, metaclass=FunctionType):
    _flags_: int
    _argtypes_: Any = None
    _restype_: Any = int
    _directions: Any = None
    _check: Any = None

    def __new__(cls, *source: Any) -> Any:
        self = super().__new__(cls)
        match source:
            case [] | [int()]:
                point(self._b_view_, self, source[0] if source else 0, None)
            case [(str() | bytes() as name, library), *directions]:
                try:
                    point(self._b_view_, self, _ffi.symbol(library._handle, os.fsencode(name)), library)
                except OSError as error:
                    raise AttributeError(*error.args) from None
                if directions and directions[0] is not None:
                    _check_directions(directions[0], cls._argtypes_)
                    self._directions = directions[0]
            case [function] if callable(function):
                callback = _Callback(function, cls._restype_, cls._argtypes_)
                point(self._b_view_, self, callback.address, callback)
            case [tuple(), *_]:
                raise TypeError("function name must be string, bytes object or integer")
            case _:
                raise TypeError("argument must be callable or integer function address")
        return self

    @property
    def argtypes(self) -> Any:
        return self._argtypes_

    @argtypes.setter
    def argtypes(self, types: Any) -> None:
        self._argtypes_ = type(self)._argtypes_ if types is None else _checked_parameters(types) and types

    @argtypes.deleter
    def argtypes(self) -> None:
        self.argtypes = None

    @property
    def restype(self) -> Any:
        return self._restype_

    @restype.setter
    def restype(self, result: Any) -> None:
        if result is not None and not callable(result):
            raise TypeError("restype must be a type, a callable, or None")
        self._restype_ = result

    @restype.deleter
    def restype(self) -> None:
        vars(self).pop("_restype_", None)

    @property
    def errcheck(self) -> Any:
        return self._check

    @errcheck.setter
    def errcheck(self, check: Any) -> None:
        if not callable(check):
            raise TypeError("the errcheck attribute must be callable")
        self._check = check

    @errcheck.deleter
    def errcheck(self) -> None:
        self._check = None

    def __bool__(self) -> bool:
        return bool(target_of(self))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} object at {id(self):#x}>"

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        if self._directions:
            values = _bound(self, values, named)
        result = self._invoke(values)
        if self._check and (checked := self._check(result, self, values)) is not values:
            return checked
        outputs = [
            value if direction & _IN else value.__ctypes_from_outparam__()
            for (direction, *_), value in zip(self._directions or (), values)
            if direction & _OUT
        ]
        return result if not outputs else outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _invoke(self, values: tuple[Any, ...]) -> Any:
        address, types, result = target_of(self), self._argtypes_ or (), self._restype_
        arguments = _converted(values, types)
        if emulated := _emulated.get(address):
            return emulated(arguments[0], *values[1:])
        is_data = layout_of(result) is not None
        kind = result._c_kind() if is_data else None if result is None else "i"
        signature = kind, tuple(argument.kind for argument in arguments), len(types) or len(arguments)
        data = tuple(argument.data for argument in arguments)
        returned, errno = _ffi.call(address, signature, data, get_errno(), _callbacks.get)
        if self._flags_ & FUNCFLAG_USE_ERRNO:
            set_errno(errno)
        if not is_data:
            return None if result is None else result(unpack("i", returned))
        value = result._c_receive(returned)
        return result._check_retval_(value) if hasattr(result, "_check_retval_") else value
