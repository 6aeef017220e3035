"""Times of whole programs: the kernels and the applications."""

import math
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from .figures import Figures, table
from .options import Options
from .places import PHP, PHP_JIT, PYPY, PYTHON, creole
from .processes import Command, run

FORMS = ("mono.php", "mono.py", "php_outer.php", "py_outer.py")


def race(entrants: Mapping[str, Command], runs: int, scale: int, env: Mapping[str, str] | None = None) -> Figures:
    """Each entrant's best time, run in turn. The first entrant's output is the right one."""
    best = dict.fromkeys(entrants, math.inf)
    right = None
    wrong = set()
    for _ in range(runs):
        for name, command in entrants.items():
            if name in wrong:
                continue
            start = time.perf_counter()
            status, out, _err = run([*command, scale], env=env, limit=120)
            best[name] = min(best[name], time.perf_counter() - start)
            if right is None:
                if status != 0:
                    sys.exit(f"the peer failed on {command[-1]}: run `yardstick setup`")
                right = out
            if status != 0 or out != right:
                wrong.add(name)
    return {name: math.inf if name in wrong else seconds for name, seconds in best.items()}


def kernels(options: Options) -> Figures:
    """`crossing` is the two mixed forms over Creole's own two unmixed ones; `composed` is them over PyPy."""
    def row(kernel: Path) -> Figures:
        entrants: dict[str, Command] = {"php": [*PHP_JIT, kernel / "mono.php"], "pypy": [PYPY, kernel / "mono.py"]}
        entrants |= {form: [creole(), kernel / form] for form in FORMS}
        times = race(entrants, options.runs, options.scale or 10)
        mixed = math.sqrt(times["php_outer.php"] * times["py_outer.py"])
        unmixed = math.sqrt(times["mono.php"] * times["mono.py"])
        return {"php": times["mono.php"] / times["php"], "pypy": times["mono.py"] / times["pypy"],
                "crossing": mixed / unmixed, "composed": mixed / times["pypy"]}

    return table((kernel.name, row(kernel)) for kernel in options.kernels())


def interp(options: Options) -> Figures:
    def row(kernel: Path) -> Figures:
        php, py = kernel / "mono.php", kernel / "mono.py"
        entrants = {"php": [PHP, php], "python": [PYTHON, py], "mono.php": [creole(), php], "mono.py": [creole(), py]}
        times = race(entrants, options.runs, options.scale or 1, {"CREOLE_JIT": "off"})
        return {"php": times["mono.php"] / times["php"], "python": times["mono.py"] / times["python"]}

    return table((kernel.name, row(kernel)) for kernel in options.kernels())


def apps(options: Options) -> Figures:
    def row(app: Path) -> Figures:
        is_php = app.suffix == ".php"
        peers: dict[str, Command]
        peers = {"plain": [PHP, app], "jit": [*PHP_JIT, app]} if is_php else {"plain": [PYTHON, app]}
        times = race({**peers, "creole": [creole(), app]}, options.runs, options.scale or 3)
        return {"php" if is_php else "python": times["creole"] / min(times[peer] for peer in peers)}

    return table((app.name, row(app)) for app in options.apps())
