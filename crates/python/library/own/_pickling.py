"""How `_pickle` names classes and functions, and finds them again."""

import _compat_pickle as old_names
import copyreg
import sys
from _pickle import PicklingError, UnpicklingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _follow(holder: Any, name: str) -> Any:
    for part in name.split("."):
        holder = getattr(holder, part)
    return holder


def _search_modules(thing: Any, name: str) -> str:
    for home, module in list(sys.modules.items()):
        try:
            if home not in ("__main__", "__mp_main__") and module is not None and _follow(module, name) is thing:
                return home
        except AttributeError:
            pass
    return "__main__"


def locate(thing: Any, name: str | None) -> tuple[str, str, int]:
    """The names of its module and of itself, and its extension code or 0."""
    name = name or getattr(thing, "__qualname__", None) or thing.__name__
    if "<locals>" in name.split("."):
        raise PicklingError(f"Can't pickle local object {thing!r}")
    home = getattr(thing, "__module__", None)
    if home is None:
        home = _search_modules(thing, name)
    try:
        __import__(home)
        module = sys.modules[home]
    except (ImportError, ValueError, KeyError) as problem:
        raise PicklingError(f"Can't pickle {thing!r}: {problem}")
    try:
        found = _follow(module, name)
    except AttributeError:
        raise PicklingError(f"Can't pickle {thing!r}: it's not found as {home}.{name}")
    if found is not thing:
        raise PicklingError(f"Can't pickle {thing!r}: it's not the same object as {home}.{name}")
    code = copyreg._extension_registry.get((home, name))
    if code is not None and not 0 < code < 2**31:
        raise RuntimeError(f"extension code {code} is out of range")
    return home, name, code or 0


def spell(home: str, name: str, protocol: int, fixes_imports: bool) -> bytes:
    """The two lines that name something before protocol 4."""
    if fixes_imports and protocol < 3:
        renamed = old_names.REVERSE_IMPORT_MAPPING.get(home, home), name
        home, name = old_names.REVERSE_NAME_MAPPING.get((home, name), renamed)
    lines = b""
    for kind, text in ("module", home), ("global", name):
        try:
            lines += text.encode("utf-8" if protocol == 3 else "ascii") + b"\n"
        except UnicodeEncodeError:
            raise PicklingError(f"can't pickle {kind} identifier {text!r} using pickle protocol {protocol}")
    return lines


def find(home: str, name: str, protocol: int, fixes_imports: bool) -> Any:
    sys.audit("pickle.find_class", home, name)
    if fixes_imports and protocol < 3:
        home, name = old_names.NAME_MAPPING.get((home, name), (old_names.IMPORT_MAPPING.get(home, home), name))
    __import__(home)
    if protocol < 4 or "." not in name:
        return getattr(sys.modules[home], name)
    try:
        return _follow(sys.modules[home], name)
    except AttributeError:
        raise AttributeError(f"Can't resolve path {name!r} on module {home!r}")


def extension(unpickler: Any, code: int) -> Any:
    if code not in copyreg._extension_cache:
        if code <= 0:
            raise UnpicklingError("EXT specifies code <= 0")
        if code not in copyreg._inverted_registry:
            raise ValueError(f"unregistered extension code {code}")
        copyreg._extension_cache[code] = unpickler.find_class(*copyreg._inverted_registry[code])
    return copyreg._extension_cache[code]


def instantiate(cls: Any, arguments: tuple) -> Any:
    if not arguments and isinstance(cls, type) and not hasattr(cls, "__getinitargs__"):
        make: Any = cls.__new__
        return make(cls)
    return cls(*arguments)


class PickleBuffer:
    __module__ = "pickle"
    __slots__ = ("__weakref__", "_view")

    def __init__(self, buffer: Any, /) -> None:
        self._view = memoryview(buffer)

    def __buffer__(self, flags: int) -> memoryview:
        return self._view[:] if self._view.ndim else self._view

    def raw(self) -> memoryview:
        if not self._view.contiguous:
            raise BufferError("cannot extract raw buffer from non-contiguous buffer")
        return self._view.cast("B")

    def release(self) -> None:
        self._view.release()
