"""What crosses between Creole and CPython by value or by name. Both run this module, and CPython may be as old as 3.9."""

from __future__ import annotations

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()
_OTHERS = """repr str bytes format hash bool len length_hint iter next reversed contains getitem setitem delitem
    lt le eq ne gt ge neg pos abs invert complex int float index round trunc floor ceil divmod rdivmod
    enter exit aenter aexit aiter anext await get set delete set_name call dir fspath""".split()
SPECIAL_METHODS = [f"__{it}__" for it in _OTHERS + [side + name for name in _OPERATORS for side in ("", "r", "i")]]

# The abstract classes that code tests for, and that cannot be told from a class's methods.
_ROLES = {
    "collections.abc": "Mapping MutableMapping Sequence MutableSequence Set MutableSet",
    "numbers": "Number Complex Real Rational Integral",
    "io": "IOBase RawIOBase BufferedIOBase TextIOBase",
}

# Functions that do the same on both sides, and that libraries recognise.
_PURE_MODULES = ("math", "_operator", "operator", "copyreg")
_PURE_BUILTINS = "abs all any ascii bin callable chr divmod format hex len max min oct ord pow repr round sorted sum"

# The modules of Creole's library. Its side sets this, and sends it to the other.
library: frozenset[str] = frozenset()


def _reduced(value: Any) -> tuple[Any, ...]:
    return tuple(value.__reduce_ex__(4)[1])


def _items(value: Any) -> tuple[Any, ...]:
    return (list(value),)


def _text(value: Any) -> tuple[Any, ...]:
    return (str(value),)


# By public name: the arguments from which the class makes an equal value.
_ARGUMENTS: dict[str, Callable[[Any], tuple[Any, ...]]] = {
    "builtins.int": lambda it: (hex(it), 16),
    "builtins.complex": lambda it: (it.real, it.imag),
    "builtins.range": lambda it: (it.start, it.stop, it.step),
    "builtins.slice": lambda it: (it.start, it.stop, it.step),
    "builtins.set": _items,
    "builtins.frozenset": _items,
    "builtins.ellipsis": lambda _: (),
    "builtins.NotImplementedType": lambda _: (),
    "collections.Counter": lambda it: (dict(it),),
    "collections.OrderedDict": lambda it: (list(it.items()),),
    "collections.defaultdict": lambda it: (it.default_factory, dict(it)),
    "collections.deque": lambda it: (list(it), it.maxlen),
    "datetime.date": _reduced,
    "datetime.datetime": _reduced,
    "datetime.time": _reduced,
    "datetime.timedelta": _reduced,
    "datetime.timezone": _reduced,
    "decimal.Decimal": _text,
    "fractions.Fraction": lambda it: (it.numerator, it.denominator),
    "pathlib.PosixPath": _text,
    "pathlib.PurePosixPath": _text,
    "pathlib.PureWindowsPath": _text,
    "re.Pattern": lambda it: (it.pattern, int(it.flags)),
    "types.GenericAlias": lambda it: (it.__origin__, it.__args__),
    "uuid.UUID": _text,
    "zoneinfo.ZoneInfo": lambda it: (it.key,),
}
_UNIONS = ("types.UnionType", "typing.Union", "typing._UnionGenericAlias")
_HIDDEN_BUILTINS = {it.__name__: it for it in map(type, (None, ..., NotImplemented))}

# The classes whose subclasses' proxies hold a copy of the value, with the arguments that make that.
_BASE_ARGUMENTS: dict[str, Callable[[Any, Any], tuple[Any, ...]]] = {
    "builtins.int": lambda base, it: (base.__add__(it, 0),),
    "builtins.float": lambda base, it: (base.fromhex(base.hex(it)),),
    "builtins.complex": lambda base, it: base.__getnewargs__(it),
    "builtins.str": lambda base, it: (base.__getitem__(it, slice(None)),),
    "builtins.bytes": lambda base, it: (base.__getitem__(it, slice(None)),),
    "builtins.tuple": lambda base, it: (list(base.__iter__(it)),),
    "datetime.date": lambda base, it: base.__reduce__(it)[1],
    "datetime.datetime": lambda base, it: base.__reduce_ex__(it, 4)[1],
    "datetime.timedelta": lambda base, it: base.__reduce__(it)[1],
}


def _public_name(named: Any) -> str:
    module = str(getattr(named, "__module__", "")).partition("._")[0]
    return f"{module.replace('_pydecimal', 'decimal').replace('_pydatetime', 'datetime')}.{named.__qualname__}"


def find(name: str) -> Any:
    """The class or the function with a public name."""
    module, _, own = name.rpartition(".")
    if module == "builtins" and own in _HIDDEN_BUILTINS:
        return _HIDDEN_BUILTINS[own]
    __import__(module)
    return getattr(sys.modules[module], own)


def name_of_class(cls: type) -> str | None:
    """The name under which the other side has a class of its own that means the same."""
    name = _public_name(cls)
    module, _, own = name.rpartition(".")
    if module == "builtins":
        return name if cls in (getattr(builtins, own, None), _HIDDEN_BUILTINS.get(own)) else None
    is_exception = issubclass(cls, BaseException) and module.partition(".")[0] in library
    is_shared = name in _ARGUMENTS or is_exception or module in (*_ROLES, "typing") or name == "datetime.tzinfo"
    return name if is_shared and not own.startswith("_") and getattr(sys.modules.get(module), own, None) is cls else None


def may_cross_by_value(cls: type) -> bool:
    name = _public_name(cls)
    is_function = cls in (type(len), type(find))
    return is_function or name in _ARGUMENTS or name in _UNIONS or name.startswith("typing.")


def pack_value(value: Any) -> tuple[Any, ...] | None:
    """What `unpack_value` makes a copy or a namesake from, if the value has one."""
    name = _public_name(type(value))
    if name in _ARGUMENTS and name_of_class(type(value)):
        return ("value", name, *_ARGUMENTS[name](value))
    if name in _UNIONS:
        return ("subscript", "typing.Union", value.__args__)
    if type(value) in (type(len), type(find)):
        name = _public_name(value)
        module, _, own = name.rpartition(".")
        is_pure = module in _PURE_MODULES or (module == "builtins" and own in _PURE_BUILTINS.split())
        return ("named", name) if is_pure and getattr(sys.modules.get(module), own, None) is value else None
    if name.startswith("typing.") and name != "typing.TypeVar" and (recipe := _recipe(value)):
        if not isinstance(recipe, str):
            return "made", *recipe[:2]
        return ("named", f"typing.{recipe}") if getattr(sys.modules["typing"], recipe, None) is value else None
    return None


def _recipe(value: Any) -> Any:
    return value.__reduce__() if type(value).__reduce__ is not object.__reduce__ else None


def unpack_value(kind: str, subject: Any, *parts: Any) -> Any:
    if kind == "made":
        return subject(*parts[0])
    found = find("re.compile" if kind == "value" and subject == "re.Pattern" else subject)
    return found if kind == "named" else found[parts[0]] if kind == "subscript" else found(*parts)


def value_base(cls: type) -> type | None:
    """The ancestor whose value an instance's proxy holds too."""
    return next((it for it in cls.__mro__ if _public_name(it) in _BASE_ARGUMENTS and name_of_class(it)), None)


def base_arguments(value: Any) -> tuple[Any, ...]:
    base = value_base(type(value))
    return tuple(_BASE_ARGUMENTS[_public_name(base)](base, value))


def describe(cls: type) -> dict[str, Any]:
    """All that the other side needs to make a class for a class's proxies."""
    members: dict[str, Any] = {}
    for ancestor in reversed(cls.__mro__):
        members.update((name, member) for name, member in vars(ancestor).items() if name in SPECIAL_METHODS)
    roles = [(sys.modules.get(module), f"{module}.{it}") for module, names in _ROLES.items() for it in names.split()]

    def is_inherited(base: type) -> bool:
        return not name_of_class(base) or issubclass(base, BaseException)

    bases = [it for it in cls.__bases__ if is_inherited(it)]
    held = value_base(cls)
    return {
        "name": cls.__name__,
        "members": {"__module__": str(getattr(cls, "__module__", "builtins")), "__qualname__": cls.__qualname__},
        "bases": bases + [held] * (held is not None and not any(issubclass(it, held) for it in bases)),
        "special": {name: member is not None for name, member in members.items()},
        "roles": [name for module, name in roles if module and issubclass(cls, getattr(module, name.rpartition(".")[2]))],
    }


def make_class(metaclass: type, description: dict[str, Any], bases: list[type], members: dict[str, Any]) -> Any:
    """The class for such a description. A base whose layout or order does not fit here is left out."""
    members = members | description["members"]
    # The two sides hash text differently, and a proxy that equals a value must hash as that does.
    if members.get("__hash__") and (held := next(filter(None, map(value_base, bases)), None)):
        members["__hash__"] = held.__hash__
    # An abstract class asks all that are registered with it about every other class, so a plain base stands in.
    roles = [role for role in map(find, description["roles"]) if not any(issubclass(base, role) for base in bases)]
    players = [type("Roles", (), {"__slots__": ()})] if roles else []
    while True:
        try:
            made: type = type.__new__(metaclass, description["name"], (*bases, *players), members)
            break
        except TypeError:
            if len(bases) < 2:
                raise
            bases.remove(next((it for it in reversed(bases) if not value_base(it)), bases[-1]))
    for role in roles:
        role.register(players[0])
    return made


def parameters_of(function: Any) -> list[tuple[Any, ...]] | None:
    from inspect import signature

    try:
        listed = signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [(it.name, it.kind.name, *[it.default] * (it.default is not it.empty)) for it in listed]


def signature_from(parameters: list[tuple[Any, ...]] | None) -> Any:
    from inspect import Parameter, Signature

    def parameter(name: str, kind: str, default: Any = Parameter.empty) -> Parameter:
        return Parameter(name, getattr(Parameter, kind), default=default)

    if parameters is None:
        raise AttributeError("__signature__")
    return Signature([parameter(*it) for it in parameters])


def _builtin_ancestor(cls: type) -> Any:
    builtin = (it for it in cls.__mro__ if it.__module__ == "builtins" and issubclass(it, BaseException))
    return next(filter(name_of_class, builtin), None)


def exception_parts(error: BaseException) -> tuple[Any, Any]:
    """Its arguments, and its attributes if the other side has its class."""
    builtin = _builtin_ancestor(type(error))
    _, arguments, *state = builtin.__reduce__(error) if builtin else (None, error.args)
    attributes = dict(state[0] or {}) if state and name_of_class(type(error)) else {}
    return arguments, {name: it for name, it in attributes.items() if name != "args" and not name.startswith("_creole")}


def make_exception(cls: type, arguments: tuple[Any, ...], attributes: dict[str, Any]) -> Any:
    """Runs no code of the class's own, whose parameters may differ from the arguments that it keeps."""
    builtin = _builtin_ancestor(cls)
    error = builtin.__new__(cls, *arguments)
    try:
        builtin.__init__(error, *arguments)
    except TypeError:
        BaseException.__init__(error, *arguments)
    for name, value in attributes.items():
        setattr(error, name, value)
    return error
