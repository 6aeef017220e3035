"""The builtins and the hooks of `sys` that talk to the user."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _stream(name: str, user: str) -> Any:
    stream = getattr(sys, name, None)
    if stream is None:
        raise RuntimeError(f"{user}lost sys.{name}")
    return stream


def read_line(prompt: Any = "") -> str:
    source, output = _stream("stdin", "input(): "), _stream("stdout", "input(): ")
    output.write(str(prompt))
    if hasattr(output, "flush"):
        output.flush()
    line = source.readline()
    if not line:
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")


def display(value: Any) -> None:
    import builtins

    if value is not None:
        output = _stream("stdout", "")
        encoding = getattr(output, "encoding", None) or "utf-8"
        output.write(f"{value!r}\n".encode(encoding, "backslashreplace").decode(encoding))
        vars(builtins)["_"] = value


def report(kind: Any, exception: BaseException, places: Any) -> None:
    import traceback

    traceback.print_exception(kind, exception, exception.__traceback__ or places, file=sys.stderr)


def interact(*handovers: str) -> str | None:
    """Runs statements from standard input in `__main__`, until it ends or a line is a handover, which it returns."""
    import code

    class Handover(Exception):
        pass

    class Console(code.InteractiveConsole):
        def raw_input(self, prompt: Any = "") -> str:
            self.write(str(prompt))
            line = read_line()
            if not self.buffer and line.strip() in handovers:
                raise Handover(line)
            return line

    banner = f"Python {sys.version} on {sys.platform}" if sys.stdin.isatty() else ""
    try:
        Console(vars(sys.modules["__main__"]), "<stdin>").interact(banner, "")
    except Handover as handover:
        return str(handover)
    return None


def enter_debugger(*arguments: Any, **keywords: Any) -> Any:
    import importlib
    import os

    name = not sys.flags.ignore_environment and os.environ.get("PYTHONBREAKPOINT") or "pdb.set_trace"
    if name == "0":
        return None
    module, _, function = name.rpartition(".")
    try:
        hook = getattr(importlib.import_module(module if "." in name else "builtins"), function)
    except ImportError, AttributeError, TypeError, ValueError:
        import warnings

        return warnings.warn(f'Ignoring unimportable $PYTHONBREAKPOINT: "{name}"', RuntimeWarning, 2)
    return hook(*arguments, **keywords)
