"""Python's side of an environment that other code gives orders to."""

import sys


def names() -> dict[str, object]:
    return vars(sys.modules.setdefault("__main__", type(sys)("__main__")))


def evaluate(code: str) -> object:
    try:
        compiled = compile(code, "<environment>", "eval")
    except SyntaxError:
        compiled = None
    return eval(compiled or compile(code, "<environment>", "exec"), names())


def load(path: str) -> None:
    import _imp
    import os

    path = os.path.abspath(path)
    if not os.path.exists(path) and _imp.has_stand_in(path):
        code = _imp.stand_in_code(path)
    else:
        with open(path, "rb") as file:
            code = compile(file.read(), path, "exec")
    sys.path.insert(0, os.path.dirname(path))
    # A file that starts a thread of itself must not start it again there.
    names().update(__file__=path, __name__="__thread__")
    sys.modules["__thread__"] = sys.modules["__main__"]
    exec(code, names())  # noqa: S102


def find(name: str) -> object:
    """What `function` or `module:function` names."""
    module, _, function = name.rpartition(":")
    if not module or module.endswith(":"):
        return names().get(name)
    __import__(module)
    return getattr(sys.modules[module], function)
