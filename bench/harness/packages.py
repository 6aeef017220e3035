"""The cost of packages that run in CPython."""

import os
import sys
from pathlib import Path

from .figures import Figures
from .options import Options
from .places import PYTHON, creole
from .processes import run
from .speed import race

PROGRAMS = Path(__file__).parents[1] / "packages"


def numbers(interpreter: Path, program: str) -> list[float]:
    status, out, err = run([interpreter, PROGRAMS / program], limit=120)
    if status != 0:
        sys.exit(f"{program} failed: {os.fsdecode(err)}")
    return [float(word) for word in out.split()]


def packages(options: Options) -> Figures:
    calls = [(numbers(PYTHON, "calls.py")[0], numbers(creole(), "calls.py")[0]) for _ in range(options.runs)]
    peer, own = map(min, zip(*calls, strict=True))
    print(f"a call takes {own:.0f} ns, and {peer:.0f} ns on CPython")
    analysis = PROGRAMS / "analysis.py"
    times = race({"peer": [PYTHON, analysis], "creole": [creole(), analysis]}, options.runs, options.scale or 1)
    before, after = numbers(creole(), "growth.py")
    return {"extra-ns": own - peer, "analysis": times["creole"] / times["peer"], "growth": after / before}
