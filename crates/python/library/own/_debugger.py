"""Teaches `pdb` about PHP's files, functions and spelling. Frames of pure Python are left to it."""

import linecache
import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PHP_FILE = (".php", ".phtml", ".inc")
_STRING_OR_SIGIL = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\$(\w+)|(?<=[\w)\]])->(?=\w)"""


def _in_python_spelling(line: str, variables: Any) -> str:
    """Turns `$item->name` into `item.name`. Any other `$name` is one of the debugger's own."""

    def respell(match: re.Match[str]) -> str:
        if match[0] == "->":
            return "."
        return match[2] if match[2] and match[2] in variables else match[0]

    return re.sub(_STRING_OR_SIGIL, respell, line)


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
        if owner and php.method_exists(owner, method):
            function = php.ReflectionMethod(owner, method)
        elif php.function_exists(name):
            function = php.ReflectionFunction(name)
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
        if "$" in line and _is_foreign(self.curframe):
            line = _in_python_spelling(line, self.curframe.f_locals)
        return usual(line)

    return debugger
