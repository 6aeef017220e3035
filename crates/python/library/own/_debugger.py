"""Teaches `pdb` about PHP's files, functions and spelling. Frames of pure Python are left to it."""

import builtins
import linecache
import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PHP_FILE = (".php", ".phtml", ".inc")
_STRING = r"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_READ_PROPERTY = r"\$(?P<holder>\w+)->(?P<property>\w+)\b(?!\s*(\(|[-+*/]?=[^=]))"
_OTHER_PARTS = r"\$(?P<variable>\w+)|(?<=[\w)\]])->(?=\w)|(?<![\w.>])(?P<name>self\b|\w+(?=\())"


def property_of(holder: Any, name: str) -> Any:
    """Reads a property of PHP's, even a private one."""
    php = __import__("php")
    for cls in () if hasattr(holder, name) else type(holder).__mro__:
        if php.property_exists(holder, name) or php.property_exists(cls.__name__, name):
            return php.ReflectionProperty(holder if php.property_exists(holder, name) else cls.__name__, name).getValue(holder)
    return getattr(holder, name)


def _declared(name: str, names: Any) -> str | None:
    """The one of PHP's names that is meant, with or without its namespace."""
    wanted = "\\" + name.lstrip("\\").lower()
    return min((it for it in names.values() if f"\\{it.lower()}".endswith(wanted)), key=len, default=None)


def _function_named(name: str) -> str | None:
    php = __import__("php")
    return name if php.function_exists(name) else _declared(name, php.get_defined_functions()["user"])


def _in_python_spelling(line: str, frame: Any) -> str:
    """Turns `count($item->parts)` into Python. A `$name` that is no variable is one of the debugger's own."""
    variables = frame.f_locals

    def respell(match: re.Match[str]) -> str:
        name = match["name"]
        if match["holder"] in variables:
            return f"__import__('_debugger').property_of({match['holder']}, {match['property']!r})"
        if not name or name in variables or name in frame.f_globals or hasattr(builtins, name):
            return "." if match[0] == "->" else match["variable"] if match["variable"] in variables else match[0]
        if name == "self":
            return "this"
        return f"getattr(__import__('php'), {function!r})" if (function := _function_named(name)) else name

    return re.sub(f"{_STRING}|{_READ_PROPERTY}|{_OTHER_PARTS}", respell, line)


def _is_foreign(frame: Any) -> bool:
    return hasattr(frame, "_is_mixed") and frame._is_mixed()


def extend(debugger: Any) -> Any:
    """Wraps some methods of the class `Pdb`."""

    def around(method: Any) -> None:
        usual = getattr(debugger, method.__name__)

        def wrapper(self: Any, *arguments: Any) -> Any:
            return method(self, usual.__get__(self), *arguments)

        setattr(debugger, method.__name__, wrapper)

    @around
    def setup(self: Any, usual: Any, *arguments: Any) -> None:
        import signal
        from contextlib import suppress

        # A PHP program has no handler until it asks for one. Only the main thread may.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            with suppress(ValueError):
                signal.signal(signal.SIGINT, signal.default_int_handler)
        usual(*arguments)

    @around
    def lookupmodule(self: Any, usual: Any, name: str) -> str | None:
        if not name.endswith(_PHP_FILE):
            return usual(name)
        running = [os.path.dirname(frame.f_code.co_filename) for frame, _ in reversed(getattr(self, "stack", []))]
        paths = (os.path.join(folder, name) for folder in ["", *running, *sys.path])
        return next((os.path.realpath(path) for path in paths if os.path.isfile(path)), None)

    @around
    def lineinfo(self: Any, usual: Any, name: str) -> tuple:
        found = usual(name)
        if found[0]:
            return found
        php = __import__("php")
        owner, _, method = name.rpartition(".")
        if owner and (cls := _declared(owner, php.get_declared_classes())) and php.method_exists(cls, method):
            function = php.ReflectionMethod(cls, method)
        elif full_name := _function_named(name):
            function = php.ReflectionFunction(full_name)
        else:
            return found
        if not function.isUserDefined():
            return found
        return function.getName(), function.getFileName(), function.getStartLine()

    @around
    def _getsourcelines(self: Any, usual: Any, frame: Any) -> tuple:
        if not _is_foreign(frame):
            return usual(frame)
        code, lines = frame.f_code, linecache.getlines(frame.f_code.co_filename)
        if not lines:
            raise OSError("could not get source code")
        last = len(lines) if code.co_name == "{main}" else max(line for _, _, line in code.co_lines())
        return lines[code.co_firstlineno - 1 : last], code.co_firstlineno

    @around
    def _replace_convenience_variables(self: Any, usual: Any, line: str) -> str:
        line = re.sub(r"^(\s*(?:b|t?break)\s+[\w\\]+)::", r"\1.", line)
        if _is_foreign(self.curframe):
            line = _in_python_spelling(line, self.curframe)
        return usual(line)

    return debugger
