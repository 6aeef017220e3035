"""Issuing warnings. `warnings` keeps the settings once it is loaded, and shows what passes the filters."""

import sys
from _contextvars import ContextVar
from _thread import RLock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

filters: list[Any] = [
    ("default", None, DeprecationWarning, "__main__", 0),
    ("ignore", None, DeprecationWarning, None, 0),
    ("ignore", None, PendingDeprecationWarning, None, 0),
    ("ignore", None, ImportWarning, None, 0),
    ("ignore", None, ResourceWarning, None, 0),
]
_defaultaction = "default"
_onceregistry: dict[Any, Any] = {}
_warnings_context: ContextVar = ContextVar("_warnings_context")
_lock = RLock()
_acquire_lock, _release_lock = _lock.acquire, _lock.release
_version = 0
_ACTIONS = ("error", "ignore", "always", "all", "default", "module", "once")


def _filters_mutated_lock_held() -> None:
    global _version
    _version += 1


def _setting(name: str, own_name: str, kind: type) -> Any:
    """The last value that `warnings` had stays in force if it is deleted there."""
    if sys.warnoptions and "warnings" not in sys.modules:
        __import__("warnings")
    value = getattr(sys.modules.get("warnings"), name, globals()[own_name])
    if not isinstance(value, kind):
        raise (ValueError if kind is list else TypeError)(f"_warnings.{name} must be a {kind.__name__}")
    globals()[own_name] = value
    return value


def _matches(pattern: Any, text: str) -> bool:
    return pattern is None or bool(pattern == text if type(pattern) is str else pattern.match(text))


def _action_for(text: str, category: type, module: str, line: int) -> str:
    for index, item in enumerate(_setting("filters", "filters", list)):
        if not isinstance(item, tuple) or len(item) != 5:
            raise ValueError(f"_warnings.filters item {index} isn't a 5-tuple")
        action, wording, kind, origin, wanted_line = item
        if not isinstance(action, str):
            raise TypeError(f"action must be a string, not '{type(action).__name__}'")
        is_here = _matches(origin, module) and wanted_line in (0, line)
        if _matches(wording, text) and is_here and issubclass(category, kind):
            return action
    return _setting("defaultaction", "_defaultaction", str)


def _was_seen(registry: dict[Any, Any], key: object, is_noted: bool) -> bool:
    if registry.get("version") != _version:
        registry.clear()
        registry["version"] = _version
    was_seen = bool(registry.get(key))
    if is_noted:
        registry[key] = True
    return was_seen


def _show(message: Warning, category: type, filename: str, line: int, source: object) -> None:
    warnings: Any = sys.modules["warnings"] if "warnings" in sys.modules else __import__("warnings")
    if hasattr(warnings, "_showwarnmsg"):
        warnings._showwarnmsg(warnings.WarningMessage(message, category, filename, line, None, None, source))
    elif sys.stderr is not None:
        sys.stderr.write(f"{filename}:{line}: {category.__name__}: {message}\n")


def warn_explicit(
    message: Any,
    category: Any,
    filename: str,
    lineno: int,
    module: str | None = None,
    registry: dict[Any, Any] | None = None,
    module_globals: dict[str, Any] | None = None,
    source: object = None,
) -> None:
    if not isinstance(filename, str) or not isinstance(lineno, int):
        raise TypeError("warn_explicit() takes a file's name and a line's number")
    if registry is not None and not isinstance(registry, dict):
        raise TypeError("'registry' must be a dict or None")
    if module_globals is not None:
        if not isinstance(module_globals, dict):
            raise TypeError(f"module_globals must be a dict, not '{type(module_globals).__name__}'")
        __import__("_frozen_importlib_external")._bless_my_loader(module_globals)
        __import__("linecache").lazycache(filename, module_globals)
    if isinstance(message, Warning):
        text, category = str(message), type(message)
    else:
        text, message = message, category(message)
    module = (filename.removesuffix(".py") or "<unknown>") if module is None else module
    registry, key = {} if registry is None else registry, (text, category, lineno)
    if _was_seen(registry, key, False):
        return
    match action := _action_for(text, category, module, lineno):
        case "error":
            raise message
        case "ignore":
            return
        case "once" | "module" | "default":
            registry[key] = True
            if action == "once" and _was_seen(_setting("onceregistry", "_onceregistry", dict), key[:2], True):
                return
            if action == "module" and _was_seen(registry, (text, category, 0), True):
                return
        case _ if action not in _ACTIONS:
            raise RuntimeError(f"Unrecognized action ({action!r}) in warnings.filters")
    _show(message, category, filename, lineno, source)


def _is_importer(frame: Any) -> bool:
    return "importlib" in frame.f_code.co_filename and "_bootstrap" in frame.f_code.co_filename


def warn(
    message: Any,
    category: Any = None,
    stacklevel: int = 1,
    source: object = None,
    *,
    skip_file_prefixes: tuple[str, ...] = (),
) -> None:
    category = type(message) if isinstance(message, Warning) else UserWarning if category is None else category
    if not isinstance(category, type) or not issubclass(category, Warning):
        raise TypeError(f"category must be a Warning subclass, not '{type(category).__name__}'")
    if not isinstance(skip_file_prefixes, tuple) or not all(isinstance(it, str) for it in skip_file_prefixes):
        raise TypeError("skip_file_prefixes must be a tuple of strs.")
    frame: Any = sys._getframe().f_back
    skips = frame is not None and not _is_importer(frame)
    for _ in range(max(stacklevel, 2 if skip_file_prefixes else 1) - 1):
        frame = frame and frame.f_back
        while frame and skips and (_is_importer(frame) or frame.f_code.co_filename.startswith(skip_file_prefixes)):
            frame = frame.f_back
        if frame is None:
            break
    names: dict[str, Any]
    place: tuple[str, int]
    names, place = (frame.f_globals, (frame.f_code.co_filename, frame.f_lineno)) if frame else (vars(sys), ("<sys>", 0))
    module, frame = names.get("__name__", "<string>"), None
    registry = names.setdefault("__warningregistry__", {})
    if module is not None:
        warn_explicit(
            message, category, *place, module if isinstance(module, str) else "<string>", registry, None, source
        )


def _warn_of_syntax(message: str, path: str, line: int) -> None:
    try:
        return warn_explicit(message, SyntaxWarning, path, line)
    except SyntaxWarning:
        message = message.replace(" Such sequences will not work in the future.", "")
    raise SyntaxError(message, (path, line, 1, None))


def _warn_of_unawaited(coroutine: Any) -> None:
    warn(f"coroutine {coroutine.__qualname__!r} was never awaited", RuntimeWarning, 2, coroutine)
