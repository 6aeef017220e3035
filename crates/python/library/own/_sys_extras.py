"""The names of `sys` that are made when a program first asks for them."""

import _imp
import sys
from types import SimpleNamespace

_EVENTS = """PY_START PY_RESUME PY_RETURN PY_YIELD CALL LINE INSTRUCTION JUMP BRANCH_LEFT BRANCH_RIGHT STOP_ITERATION
RAISE EXCEPTION_HANDLED PY_UNWIND PY_THROW RERAISE C_RETURN C_RAISE BRANCH""".split()

# Only the numbers, which `bdb` needs in order to load. No event can be monitored.
monitoring = SimpleNamespace(
    events=SimpleNamespace(NO_EVENTS=0, **{name: 1 << bit for bit, name in enumerate(_EVENTS)}), DEBUGGER_ID=0
)

# This tells of CPython's own compiler of machine code.
_jit = SimpleNamespace(**dict.fromkeys(["is_available", "is_enabled", "is_active"], lambda: False))

stdlib_module_names = frozenset(
    [path.partition("/")[0].removesuffix(".py") for path in _imp.library_paths()] + list(sys.builtin_module_names)
)
