"""Runs in CPython, from 3.9 on: the proxies of Creole's objects, and the functions that `_creole_side` calls."""

from __future__ import annotations

import builtins
import io
import sys
import warnings
from _weakref import ref

import _crossing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_OWN_FOLDER = "<creole>/"
_LONGEST_CHAIN = 20
_call_back: Any = None
_release: Any = None
_Exporter: Any = None
_Memory: Any = None


class Ending(BaseException):
    """Unwinds CPython when Creole can give no answer."""


def _ask(worker: int, *question: Any) -> Any:
    """Calls a function of `_creole_side`. Worker 0 is the one that this thread works for."""
    has_returned, result = _call_back(worker, *question)
    if has_returned:
        return result
    try:
        raise Ending(result) if has_returned is None else result
    finally:
        del result


class _Bare:
    """An object that is to cross as a mere handle."""

    def __init__(self, held: Any) -> None:
        self.held = held


class _Claim:
    """Keeps one of Creole's objects alive, and crosses as that object."""

    __slots__ = ("count", "number", "worker")

    def __init__(self, worker: int, number: int) -> None:
        self.worker, self.number, self.count = worker, number, 1

    def __del__(self) -> None:
        key = self.worker, self.number
        if key in _PROXIES and _PROXIES[key]() is None:
            _PROXIES.pop(key, None)
        _release(self.worker, self.number, self.count)


_PROXIES: dict[tuple[int, int], Callable[[], Any]] = {}
_MIRRORS: dict[tuple[int, int], Any] = {}


def _claim_of(proxy: Any) -> _Claim:
    return object.__getattribute__(proxy, "_creole_claim")


def _forwarder(name: str) -> Any:
    def forward(self: Any, *arguments: Any) -> Any:
        claim = _claim_of(self)
        return _ask(claim.worker, "operate", name, claim, *arguments)

    return forward


def _call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
    claim = _claim_of(self)
    return _ask(claim.worker, "call", claim, arguments, keywords)


def _signature(function: Any) -> Any:
    claim = _claim_of(function)
    return _crossing.signature_from(_ask(claim.worker, "parameters_of", claim))


class _CallersVariables(dict):
    def __missing__(self, name: str) -> Any:
        return _ask(0, "variable", name)

    def copy(self) -> _CallersVariables:
        return _CallersVariables(self)


def _enter(callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return callee(*arguments, **keywords)


_Function: Any = type(_enter)
# Python's functions are called from here. Some look at their caller's frame, as pandas does for `@name` in a query.
enter = _Function(_enter.__code__, _CallersVariables(__name__="__main__", __builtins__=builtins))
written_kinds = _Function, type(_enter.__get__(0))


_FORWARDERS = {it: _forwarder(it) for it in (*_crossing.SPECIAL_METHODS, "__getattr__", "__setattr__", "__delattr__")}
_FORWARDERS["__call__"] = _call


def _attribute(proxy: Any, name: str) -> Any:
    if name == "__signature__" and callable(proxy):
        return _signature(proxy)
    return _FORWARDERS["__getattr__"](proxy, name)


def _copy(proxy: Any, *memo: Any) -> Any:
    claim = _claim_of(proxy)
    return proxy if callable(proxy) else _ask(claim.worker, "copy_of", claim, bool(memo))


def _reduce(proxy: Any, _: int) -> Any:
    """Only a container that has been lent can be pickled, and then as a plain one."""
    cls = type(proxy)
    if cls.__module__ != "builtins" or cls.__name__ not in ("list", "dict", "set"):
        raise TypeError(f"cannot pickle Creole's {cls.__name__!r} object in CPython")
    return getattr(builtins, cls.__name__), (list(proxy.items() if cls.__name__ == "dict" else proxy),)


class Mirror(type):
    """The class of the classes that stand for Creole's."""

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        return _ask(vars(cls)["_creole_class"].worker, "call", cls, arguments, keywords)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith(("__", "_abc_", "_creole")):
            raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")
        return _ask(vars(cls)["_creole_class"].worker, "operate", "__getattr__", cls, name)


def _mirror(worker: int, number: int) -> Any:
    if (worker, number) not in _MIRRORS:
        claim = _Claim(worker, number)
        description = _ask(worker, "describe", claim)
        members = {name: _FORWARDERS[name] if exists else None for name, exists in description["special"].items()}
        bases = description["bases"]
        if any(issubclass(base, BaseException) for base in bases):
            members = {name: members.get(name, _FORWARDERS[name]) for name in ("__str__", "__repr__")}
        else:
            members.update({name: _FORWARDERS[name] for name in ("__setattr__", "__delattr__", "__repr__", "__str__")})
            members.update(__reduce_ex__=_reduce, __copy__=_copy, __deepcopy__=_copy)
            if description["fields"] is not None:
                from dataclasses import make_dataclass

                members["__dataclass_fields__"] = vars(make_dataclass("Fields", description["fields"]))["__dataclass_fields__"]
            if description["has_buffer"] and not any(_crossing.value_base(it) or issubclass(it, _Exporter) for it in bases):
                bases.append(_Exporter)
        members.update(__getattr__=_attribute, _creole_class=claim)
        _MIRRORS.setdefault((worker, number), _crossing.make_class(Mirror, description, bases, members))
    return _MIRRORS[worker, number]


def _proxy(worker: int, number: int, class_number: int) -> Any:
    proxy = _PROXIES[worker, number]() if (worker, number) in _PROXIES else None
    if proxy is not None:
        _claim_of(proxy).count += 1
        return proxy
    claim, cls = _Claim(worker, number), _mirror(worker, class_number)
    base: Any = _crossing.value_base(cls)
    proxy = object.__new__(cls) if base is None else base.__new__(cls, *_ask(worker, "base_arguments", claim))
    vars(proxy)["_creole_claim"] = claim
    if cls.__weakrefoffset__:
        _PROXIES[worker, number] = ref(proxy)
    return proxy


def _with_frames(error: BaseException, frames: list[tuple[str, str, int]]) -> BaseException:
    from types import TracebackType

    trace = None
    for path, name, line in frames:
        code = compile("here()", path, "eval").replace(co_name=name)
        trace = TracebackType(trace, eval(code, {"here": sys._getframe, "_creole_frame": True}), -1, line)
    return error.with_traceback(trace)


def _exception(worker: int, number: int, twin: Any, cls: type, arguments: Any, attributes: Any, frames: Any) -> Any:
    claim = _Claim(worker, number)
    error = _crossing.make_exception(cls, arguments, attributes) if twin is None else twin
    vars(error)["_creole_claim"] = claim
    return _with_frames(error, frames)


_UNPACKERS: dict[str, Callable[..., Any]] = {"object": _proxy, "class": _mirror, "exception": _exception}


def unpack(kind: str, *parts: Any) -> Any:
    return _UNPACKERS[kind](*parts) if kind in _UNPACKERS else _crossing.unpack_value(kind, *parts)


def classify(cls: type) -> tuple[int, int]:
    """How a class's instances cross, and whether the class itself goes through `pack`."""
    by_proxy, as_float, as_class, as_bare, as_creoles, packed = range(6)
    if cls in (_Bare, _Claim):
        instances = as_bare if cls is _Bare else as_creoles
    elif issubclass(cls, type):
        instances = as_class
    elif isinstance(cls, Mirror) or issubclass(cls, (BaseException, _Linked)) or _crossing.may_cross_by_value(cls):
        instances = packed
    else:
        instances = as_float if issubclass(cls, float) else by_proxy
    return instances, int(isinstance(cls, Mirror) or _crossing.name_of_class(cls) is not None)


def _frames_of(error: BaseException) -> list[tuple[str, str, int]]:
    frames, link = [], error.__traceback__
    while link is not None:
        code = link.tb_frame.f_code
        is_ours = code.co_filename.startswith((_OWN_FOLDER, "<frozen importlib")) or "_creole_frame" in link.tb_frame.f_globals
        frames += [] if is_ours else [(code.co_filename, code.co_name, link.tb_lineno or 0)]
        link = link.tb_next
    return frames[::-1]


class _Linked:
    """An exception that crosses as the cause or the context of so many others."""

    def __init__(self, error: BaseException, depth: int) -> None:
        self.error, self.depth = error, depth


def _pack_exception(error: BaseException, worker: int, depth: int) -> tuple[Any, ...]:
    frames, cls, claim = _frames_of(error), type(error), vars(error).get("_creole_claim")
    if claim is not None and claim.worker == worker:
        # Creole's exception may hold this one, and a cycle through both heaps is never freed.
        if not isinstance(cls, Mirror):
            del vars(error)["_creole_claim"]
        return "exception", claim, None, None, None, frames, {}, _Bare(claim)
    earlier = "__cause__" if error.__suppress_context__ else "__context__"
    linked = getattr(error, earlier) if depth < _LONGEST_CHAIN else None
    links: dict[str, Any] = {} if linked is None else {earlier: _Linked(linked, depth + 1)}
    links.update({"__notes__": error.__notes__} if "__notes__" in vars(error) else {})  # type: ignore[attr-defined]
    handle = None if _crossing.name_of_class(cls) else _Bare(error)
    return "exception", None, handle, cls, _crossing.exception_parts(error), frames, links, None


def pack(value: Any, worker: int) -> tuple[Any, ...]:
    """What `_creole_side.unpack` makes an object's counterpart from. It is empty if that is a proxy after all."""
    if isinstance(value, BaseException):
        return _pack_exception(value, worker, 0)
    if type(value) is _Linked:
        return _pack_exception(value.error, worker, value.depth)
    if isinstance(value, Mirror) or isinstance(type(value), Mirror):
        claim = vars(value)["_creole_class"] if isinstance(value, Mirror) else _claim_of(value)
        if claim.worker != worker:
            raise ReferenceError("an object of one worker cannot go through CPython to another")
        # The handle keeps the claim until Creole has read it.
        return "proxy", claim, _Bare(claim)
    # Before 3.11, `list[int]` passes for an instance of `type`.
    if issubclass(type(value), type):
        return "named", _crossing.name_of_class(value)
    return _crossing.pack_value(value) or ()


def method_name(target: Any, name: str, takes_modules: bool) -> _Bare | None:
    """The name, if it is that of a method in the object's class, or of something in a module."""
    if type(target) is type(sys):
        return _Bare(sys.intern(name)) if takes_modules and name in vars(target) else None
    member = next((vars(it)[name] for it in type(target).__mro__ if name in vars(it)), None)
    return _Bare(sys.intern(name)) if type(member) in (_Function, type(str.join)) else None


def describe(cls: type) -> dict[str, Any]:
    kind = type(cls)
    inherited = {it for base in cls.__mro__[1:] for it in vars(base)} if "__creole__" in vars(cls) else ()
    return _crossing.describe(cls) | {
        "judges_instances": kind.__instancecheck__ is not type.__instancecheck__,
        "is_iterable": hasattr(kind, "__iter__"),
        "watches_attributes": any("__setattr__" in vars(it) and "__creole__" not in vars(it) for it in cls.__mro__[:-1]),
        "inherited": [name for name in inherited if name[:2] != "__" or name in _INHERITED_SPECIALS],
    }


_INHERITED_SPECIALS = {*_crossing.SPECIAL_METHODS, "__init__", "__setattr__", "__getstate__", "__setstate__"} - {
    "__get__",
    "__set_name__",
}


def kind_of(instance: Any) -> tuple[_Bare, bool]:
    try:
        memoryview(instance).release()
    except Exception as error:  # noqa: BLE001
        return _Bare(type(instance)), not isinstance(error, TypeError)
    return _Bare(type(instance)), True


def view_of(owner: Any) -> memoryview:
    """Creole's views have gaps in one dimension only. Any other layout is copied, and so read-only."""
    view = memoryview(owner)
    if view.c_contiguous or (view.ndim == 1 and not view.suboffsets):
        return view
    return memoryview(view.tobytes()).cast(view.format.lstrip("<=@"), view.shape or ())  # type: ignore[call-overload]


def memory_of(exporter: Any) -> Any:
    if type(exporter) is _Memory:
        return exporter.place
    claim, memory = _claim_of(exporter), _Memory()
    memory.keeper, address, length, is_read_only, letter, shape = _ask(claim.worker, "lend_memory", claim)
    memory.place = address, length, is_read_only
    view = memoryview(memory)
    return view.cast(letter, shape) if length else view


attribute = getattr
base_arguments = _crossing.base_arguments
parameters_of = _crossing.parameters_of


def apply(builtin: str, *arguments: Any) -> Any:
    return getattr(builtins, builtin)(*arguments)


def subscript(container: Any, key: Any) -> Any:
    return container[key]


def inherited(cls: type, subject: Any, name: str) -> Any:
    return getattr(super(cls, subject), name)


def reduce_ex(subject: Any, protocol: int) -> Any:
    # Protocol 5 would hand over buffers that only CPython's pickler knows.
    return subject.__qualname__ if type(subject) is type(apply) else subject.__reduce_ex__(min(protocol, 4))


def setstate(subject: Any, state: Any) -> None:
    """Creole's `pickle` and `copy` would put the state in a copy of the object's `__dict__`."""
    if hasattr(subject, "__setstate__"):
        subject.__setstate__(state)
        return
    attributes, slots = state if isinstance(state, tuple) and len(state) == 2 else (state, None)
    if attributes:
        vars(subject).update(attributes)
    for name, value in (slots or {}).items():
        setattr(subject, name, value)


def _member(kind: Any, *parts: Any) -> Any:
    if kind == "plain":
        return parts[0]
    if kind != "function":
        return kind(*(_member(*part) for part in parts))
    proxy = parts[0]

    def method(*arguments: Any, **keywords: Any) -> Any:
        return proxy(*arguments, **keywords)

    for name in ("__name__", "__qualname__", "__doc__"):
        setattr(method, name, _FORWARDERS["__getattr__"](proxy, name))
    vars(method)["__signature__"] = _signature(proxy)
    return method


def subclass(name: str, bases: tuple[type, ...], members: dict[str, Any], keywords: dict[str, Any]) -> type:
    from types import new_class

    def fill(names: Any) -> None:
        for own, member in members.items():
            names[own] = _member(*member)
        # It is set before any hook of a base class runs, which may hand the class to Creole.
        names["__creole__"] = True

    return enter(new_class, name, bases, keywords, fill)


def import_module(name: str, path: list[str]) -> dict[str, Any]:
    """The module and its packages, by name. Creole's path goes before CPython's packages, and after its library."""
    after = next((at for at, it in enumerate(sys.path) if it.endswith("-packages")), len(sys.path))
    sys.path[after:after] = [folder for folder in dict.fromkeys(path) if folder not in sys.path]
    __import__(name)
    steps = name.split(".")
    return {own: sys.modules[own] for own in (".".join(steps[: count + 1]) for count in range(len(steps)))}


class _Stream(io.TextIOBase):
    """Passes output to the stream that Creole has under the same name at that moment."""

    encoding = "utf-8"

    def __init__(self, own: str, descriptor: int) -> None:
        self.own, self.descriptor = own, descriptor

    def write(self, text: str) -> int:
        _ask(0, "use_stream", self.own, "write", text)
        return len(text)

    def flush(self) -> None:
        _ask(0, "use_stream", self.own, "flush")

    def isatty(self) -> bool:
        return bool(_ask(0, "use_stream", self.own, "isatty"))

    def fileno(self) -> int:
        return self.descriptor

    def writable(self) -> bool:
        return True


def _show_warning(message: Any, category: type, filename: str, lineno: int, *_: Any) -> None:
    is_creoles = filename.startswith("<") or filename == "sys" or lineno < 1
    _ask(0, "warn", message if isinstance(message, Warning) else category(message), None if is_creoles else (filename, lineno))


def _poll(*_: Any) -> None:
    _ask(0, "poll")


def _use_own_streams() -> None:
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__


def start(call_back: Any, release: Any, exporter: type, waking_signal: int) -> None:
    global _call_back, _release, _Exporter, _Memory
    import _signal  # type: ignore[import-not-found]
    import os

    _call_back, _release, _Exporter, _Memory = call_back, release, exporter, type("Memory", (exporter,), {})
    _signal.signal(waking_signal, _poll)
    sys.stdout, sys.stderr = _Stream("stdout", 1), _Stream("stderr", 2)
    os.register_at_fork(after_in_child=_use_own_streams)
    # Creole's filters decide about whatever the packages' own let through.
    warnings.resetwarnings()
    warnings.simplefilter("always", append=True)
    vars(warnings)["showwarning"] = _show_warning


def greet(library: list[str], arguments: list[str]) -> None:
    _crossing.library, sys.argv = frozenset(library), arguments or [""]


def finish() -> None:
    """CPython is never finalized, so this does what its users count on."""
    import atexit

    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
