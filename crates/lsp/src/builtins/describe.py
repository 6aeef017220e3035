"""Prints Python source for each module that has none. A form feed and the module's name stand before each."""

import sys


def heading(name: str, function: object) -> str:
    signature: str = getattr(function, "__text_signature__", None) or "(*args, **kwargs)"
    for hidden in ("$module, /, ", "$module, /", "$module, ", "$"):
        signature = signature.replace(hidden, "")
    return f"def {name}{signature}: ..."


def describe(holder: object, module: str, margin: str) -> None:
    for name, value in list(vars(holder).items()):
        if not name.isidentifier() or name in ("None", "True", "False"):
            continue
        if isinstance(value, type) and not margin:
            bases = ", ".join(base.__name__ for base in value.__bases__ if base.__module__ in (module, "builtins"))
            print(f"class {name}({bases}):\n    ...")
            describe(value, module, "    ")
        elif callable(value):
            print(margin + heading(name, value))
        else:
            print(f"{margin}{name} = {value if type(value) in (int, float, bool) else '...'}")


for name in sys.builtin_module_names:
    try:
        module = __import__(name)
    except ImportError:
        continue
    print(f"\f{name}")
    describe(module, name, "")
