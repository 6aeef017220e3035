"""The builtins and the hooks of `sys` that talk to the user."""

import sys


def _stream(name: str, user: str) -> object:
    stream = getattr(sys, name, None)
    if stream is None:
        raise RuntimeError(f"{user}lost sys.{name}")
    return stream


def read_line(prompt: object = "") -> str:
    source, output = _stream("stdin", "input(): "), _stream("stdout", "input(): ")
    output.write(str(prompt))
    output.flush()
    line = source.readline()
    if not line:
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")


def display(value: object) -> None:
    import builtins

    if value is not None:
        _stream("stdout", "").write(f"{value!r}\n")
        builtins._ = value


def report(kind: type, exception: BaseException, places: object) -> None:
    import traceback

    traceback.print_exception(kind, exception, exception.__traceback__ or places, file=sys.stderr)


def enter_debugger(*arguments: object, **keywords: object) -> object:
    import importlib
    import os

    name = not sys.flags.ignore_environment and os.environ.get("PYTHONBREAKPOINT") or "pdb.set_trace"
    if name == "0":
        return None
    module, _, function = name.rpartition(".")
    try:
        hook = getattr(importlib.import_module(module or "builtins"), function)
    except (ImportError, AttributeError, TypeError):
        import warnings

        return warnings.warn(f'Ignoring unimportable $PYTHONBREAKPOINT: "{name}"', RuntimeWarning, 2)
    return hook(*arguments, **keywords)
