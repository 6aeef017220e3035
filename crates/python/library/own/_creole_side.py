"""The classes that stand for CPython's, and the functions that CPython calls. `_cpython_side` is its counterpart."""

import atexit
import sys
from abc import ABC, ABCMeta

import _cpython
import _crossing
from _cpython import ask, special

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_crossing.library = sys.stdlib_module_names - {"php", "creole"}
_NATIVE = vars(_cpython.Forwarders)
# What a class answers itself, since Creole's own machinery asks for it.
_OWN_NAMES = frozenset(
    """__class__ __dict__ __mro__ __bases__ __base__ __name__ __qualname__ __module__ __subclasses__ __flags__
    __weakref__ __slots__ __mro_entries__ __subclasshook__ __abstractmethods__ __type_params__ _judges_instances_""".split()
)


def _may_adopt(cls: type, other: type) -> bool:
    """Whether a class, such as an abstract one, may count as its own one that CPython knows too."""
    return vars(cls)["_judges_instances_"] and bool(_cpython.handle_of(other) or _crossing.name_of_class(other))


class Mirror(ABCMeta):
    """The class of the classes that stand for CPython's. A `class` statement with one as its base runs there."""

    def __new__(mcs, name: str, bases: tuple[type, ...], members: dict[str, Any], **keywords: Any) -> Any:
        return _subclass(name, bases, dict(members), keywords)

    def __init__(cls, *_: Any, **__: Any) -> None:
        """CPython has done that."""

    __call__ = _NATIVE["__call__"]

    def __getattribute__(cls, name: str) -> Any:
        if name in _OWN_NAMES or _cpython.handle_of(cls) is None:
            return type.__getattribute__(cls, name)
        return own_attribute(cls, name) if name == "__signature__" else ask("attribute", cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        special("__setattr__", cls, name, value)

    def __delattr__(cls, name: str) -> None:
        special("__delattr__", cls, name)

    def __instancecheck__(cls, instance: Any) -> bool:
        is_own = type.__subclasscheck__(cls, type(instance))
        return is_own or (_may_adopt(cls, type(instance)) and ask("apply", "isinstance", instance, cls))

    def __subclasscheck__(cls, other: type) -> bool:
        is_own = type.__subclasscheck__(cls, other)
        return is_own or (_may_adopt(cls, other) and ask("apply", "issubclass", other, cls))

    def __repr__(cls) -> str:
        return ask("apply", "repr", cls)

    def __dir__(cls) -> Any:
        return ask("apply", "dir", cls)

    def __getitem__(cls, key: Any) -> Any:
        return ask("subscript", cls, key)


class EnumerationMirror(Mirror):
    """For a class that is itself a collection."""

    def __iter__(cls) -> Any:
        return ask("apply", "iter", cls)

    def __len__(cls) -> int:
        return ask("apply", "len", cls)

    def __contains__(cls, member: Any) -> bool:
        return special("__contains__", cls, member)

    def __bool__(cls) -> bool:
        return True


def _forwarder(name: str) -> Any:
    def forward(self: Any, *arguments: Any) -> Any:
        return special(name, self, *arguments)

    forward.__name__ = forward.__qualname__ = name
    return forward


_FORWARDERS = {name: _forwarder(name) for name in (*_crossing.SPECIAL_METHODS, "__setattr__", "__delattr__")}
_FORWARDERS["__call__"] = _NATIVE["__call__"]


def _exception_attribute(error: BaseException, name: str) -> Any:
    if name.startswith("__") or hasattr(BaseException, name) or name in vars(error) or not _cpython.handle_of(error):
        return object.__getattribute__(error, name)
    return _NATIVE["__getattribute__"](error, name)


class _Lent:
    """A container that is to cross as a proxy."""

    def __init__(self, container: Any) -> None:
        self.container = container


def _lend(value: Any) -> Any:
    return _Lent(value) if type(value) in (list, dict, set) else value


def _set_own_attribute(instance: Any, name: str, value: Any) -> None:
    # Otherwise `self.items.append(item)` would change a copy.
    special("__setattr__", instance, name, _lend(value))


class _Inherited:
    """What `super()` finds, in a class that the program has derived from one of CPython's."""

    def __init__(self, handle: Any, name: str) -> None:
        self.handle, self.name = handle, name

    def __get__(self, instance: Any, owner: type) -> Any:
        return ask("inherited", self.handle, owner if instance is None else instance, self.name)


def mirror(handle: Any) -> Any:
    """The class that stands for the one that a handle holds."""
    description = None if _cpython.known_class(handle) else ask("describe", handle)
    if known := _cpython.known_class(handle):
        return known
    assert description is not None
    bases = description["bases"]
    members = {name: _FORWARDERS[name] if exists else None for name, exists in description["special"].items()}
    if any(issubclass(base, BaseException) for base in bases):
        members = {name: members[name] for name in ("__str__", "__repr__")} | {"__getattribute__": _exception_attribute}
    else:
        members |= {name: _FORWARDERS[name] for name in ("__setattr__", "__delattr__")}
        members["__getattribute__"] = _NATIVE["__getattribute__"]
        if not any(map(_crossing.value_base, bases)):
            members["__slots__"] = () if bases else ("__weakref__",)
    if inherited := description["inherited"]:
        found = {name: _Inherited(handle, name) for name in inherited}
        bases.insert(0, type("Inherited", (), found | {"__slots__": ()}))
        if not description["watches_attributes"]:
            members["__setattr__"] = _set_own_attribute
    members["_judges_instances_"] = description["judges_instances"]
    made = _crossing.make_class(EnumerationMirror if description["is_iterable"] else Mirror, description, bases, members)
    _cpython.attach(made, handle)
    return made


def prepare_for(instance: Any) -> None:
    """Makes the class for the first proxy of its kind."""
    handle, has_buffer = ask("kind_of", instance)
    made = mirror(handle)
    if has_buffer and not _crossing.value_base(made):
        type.__setattr__(made, "__buffer__", lambda self, _: _cpython.view_of(self))


def wrap(cls: type, handle: Any) -> Any:
    """The proxy for an instance of a subclass of `str`, `tuple` or the like."""
    base: Any = _crossing.value_base(cls)
    proxy = base.__new__(cls, *ask("base_arguments", handle))
    _cpython.attach(proxy, handle)
    return proxy


def own_attribute(proxy: Any, name: str) -> Any:
    """What `inspect`, `pickle` and `copy` ask a proxy for, in the form that they need."""
    if name == "__signature__":
        return _crossing.signature_from(ask("parameters_of", proxy))
    return lambda argument: ask(name.strip("_"), proxy, argument)


def _describe_member(member: Any) -> tuple[Any, ...]:
    if type(member) in (classmethod, staticmethod):
        return type(member), _describe_member(member.__func__)
    if type(member) is property:
        return property, *map(_describe_member, (member.fget, member.fset, member.fdel))
    return ("function" if type(member) is type(mirror) else "plain"), member


def _evaluated(annotation: Any) -> Any:
    """CPython cannot see the names that an annotation in quotes means. One that is not yet defined stays text."""
    frame = _caller()
    try:
        return eval(annotation, frame.f_globals, frame.f_locals) if type(annotation) is str else annotation
    except Exception:  # noqa: BLE001
        return annotation


def _subclass(name: str, bases: tuple[type, ...], members: dict[str, Any], keywords: dict[str, Any]) -> Any:
    bases = tuple(base for base in bases if base is not ABC)
    for base in bases:
        if not isinstance(base, Mirror) and not _crossing.name_of_class(base):
            raise TypeError(f"class {name} has a base that is in CPython, so it cannot also have {base.__name__}")
    cell, names_cell = members.pop("__classcell__", None), members.pop("__classdictcell__", None)
    if annotate := members.pop("__annotate_func__", None) or members.pop("__annotate__", None):
        members["__annotations__"] = annotate(1)
    if "__annotations__" in members:
        members["__annotations__"] = {own: _evaluated(it) for own, it in members["__annotations__"].items()}
    for unused in ("__static_attributes__", "__firstlineno__"):
        members.pop(unused, None)
    made = ask("subclass", name, bases, {name: _describe_member(it) for name, it in members.items()}, keywords)
    for place, value in ((cell, made), (names_cell, members)):
        if place is not None:
            place.cell_contents = value
    return made


def pack(value: Any) -> tuple[Any, ...]:
    """What `_cpython_side.unpack` makes an object's counterpart from."""
    cls = type(value)
    if isinstance(value, type):
        name = _crossing.name_of_class(value)
        return ("named", name) if name else ("class", *_cpython.export(value))
    if isinstance(value, BaseException):
        handle = _cpython.handle_of(value)
        parts = ((), {}) if handle else _crossing.exception_parts(value)
        return "exception", *_cpython.export(value), handle, cls, *parts, _cpython.frames_of(value)
    if cls is _Lent:
        value, cls = value.container, type(value.container)
    elif cls.__name__ == "traceback":
        return "value", "builtins.NoneType"
    elif _crosses_by_value(cls) and (packed := _crossing.pack_value(value)):
        return packed
    return "object", *_cpython.export(value), _cpython.export(cls)[1]


_BY_VALUE: dict[type, bool] = {}


def _crosses_by_value(cls: type) -> bool:
    if cls not in _BY_VALUE:
        _BY_VALUE[cls] = _crossing.may_cross_by_value(cls)
    return _BY_VALUE[cls]


def _exception(original: Any, handle: Any, cls: Any, parts: Any, frames: Any, links: Any, _: Any) -> BaseException:
    error = _crossing.make_exception(cls, *parts) if original is None else original
    if handle is not None:
        _cpython.attach(error, handle)
    for frame in frames:
        _cpython.add_frame(error, *frame)
    for name, value in links.items():
        setattr(error, name, value)
    return error


def unpack(kind: str, *parts: Any) -> Any:
    if kind == "proxy":
        return parts[0]
    return _exception(*parts) if kind == "exception" else _crossing.unpack_value(kind, *parts)


def _iterate(subject: Any) -> Any:
    # PHP's iterators have no `__next__` for a proxy to forward.
    iterator = iter(subject)
    return iterator if hasattr(iterator, "__next__") else (item for item in iterator)


# These work on objects of either language, whichever methods those have.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    f"__{it.__name__}__": it for it in (repr, str, hash, bool, len, next, dir, format, setattr, delattr)
} | {"__getattr__": getattr, "__iter__": _iterate}


def call(callee: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return callee(*arguments, **keywords)


def operate(name: str, subject: Any, *arguments: Any) -> Any:
    return _OPERATIONS[name](subject, *arguments) if name in _OPERATIONS else getattr(subject, name)(*arguments)


def copy_of(subject: Any, is_deep: bool) -> Any:
    from copy import copy, deepcopy

    return _lend(deepcopy(subject) if is_deep else copy(subject))


def _is_php_date(cls: type) -> bool:
    # Asking `php` for the classes would tie the module that is being imported to its request.
    return any(it.__module__ == "php" and it.__name__ in ("DateTime", "DateTimeImmutable") for it in cls.__mro__)


def describe(cls: type) -> dict[str, Any]:
    has_buffer = hasattr(cls, "__buffer__") or issubclass(cls, (bytearray, memoryview)) or cls.__module__ == "array"
    description: dict[str, Any] = _crossing.describe(cls) | {"has_buffer": has_buffer, "fields": None}
    # PHP's closures and exceptions count as Python's without having its methods or ancestors.
    if (cls.__module__, cls.__name__) == ("php", "Closure"):
        description["special"]["__call__"] = True
    elif issubclass(cls, Exception) and not any(issubclass(it, Exception) for it in description["bases"]):
        description["bases"].append(Exception)
    elif _is_php_date(cls):
        description["bases"].append(_crossing.find("datetime.datetime"))
    elif hasattr(cls, "__dataclass_fields__"):
        description["fields"] = [field.name for field in sys.modules["dataclasses"].fields(cls)]
    return description


def base_arguments(value: Any) -> tuple[Any, ...]:
    if _is_php_date(type(value)):
        value = _crossing.find("datetime.datetime").fromisoformat(value.format("Y-m-d H:i:s.uP"))
    return _crossing.base_arguments(value)


parameters_of = _crossing.parameters_of
poll = _cpython.poll


def _caller() -> Any:
    frame: Any = sys._getframe()
    while frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    return frame


def variable(name: str) -> Any:
    """A variable of the code that has called CPython."""
    frame = _caller()
    return frame.f_locals[name] if name in frame.f_locals else frame.f_globals[name]


def lend_memory(owner: Any) -> tuple[Any, ...]:
    """A view that keeps some bytes in place, and where and what they are."""
    from _ffi import address_of

    view = memoryview(owner)
    if not view.c_contiguous:
        raise BufferError("only a contiguous buffer can be shared with CPython")
    return view, address_of(view), view.nbytes, int(view.readonly), view.format, view.shape


def use_stream(name: str, method: str, *arguments: Any) -> Any:
    stream = getattr(sys, name)
    return None if stream is None else getattr(stream, method)(*arguments)


def warn(message: Any, place: tuple[str, int] | None) -> None:
    import warnings

    if place is None:
        frame = _caller()
        names = frame.f_globals
        registry, module = names.setdefault("__warningregistry__", {}), names.get("__name__")
        place = frame.f_code.co_filename, frame.f_lineno
    else:
        registry, module = _REGISTRIES.setdefault(place[0], {}), place[0].removesuffix(".py")
    warnings.warn_explicit(message, type(message), *place, module, registry)


_REGISTRIES: dict[str, dict[Any, Any]] = {}
# The modules that had been loaded on Creole when their package moved. The program may still hold them.
_LEFT_BEHIND: dict[str, Any] = {}


def import_module(name: str, path: list[str]) -> Any:
    modules = ask("import_module", name, path)
    for own, module in modules.items():
        sys.modules[own] = module
        if old := _LEFT_BEHIND.pop(own, None):
            vars(old).update({it: getattr(module, it) for it in vars(old) if it[:2] != "__" and hasattr(module, it)})
            old.__getattr__ = lambda name, module=module: getattr(module, name)
    return modules[name]


def take_over(package: str) -> None:
    """Forgets what Creole has loaded of a package."""
    for name in [it for it in sys.modules if it.partition(".")[0] == package]:
        _LEFT_BEHIND[name] = sys.modules.pop(name)


ask("greet", sorted(_crossing.library), sys.argv)
atexit.register(ask, "finish")
