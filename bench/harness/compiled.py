"""What compiled files and saved profiles save."""

import math
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .figures import Figures, table
from .options import Options
from .places import YARD, creole
from .processes import Command, run

CLASSES = Path(__file__).parents[1] / "compiled/classes.php"
LIBRARIES = YARD / "debian/usr/share/php"
NO_CACHE = {"CREOLE_CACHE_DIR": "/dev/null/none"}


def loading(runs: int) -> float:
    """The time to load every class from compiled files, over that from sources with no cache."""
    with tempfile.TemporaryDirectory() as built:
        run([creole(), "compile", LIBRARIES / "Twig", LIBRARIES / "PhpParser", "-o", built])
        turns = [[run([creole(), CLASSES, folder, LIBRARIES], env=NO_CACHE)[1].split() for folder in (LIBRARIES, built)]
                 for _ in range(10 * runs)]
    if len({count for turn in turns for count, _ in turn}) != 1:
        sys.exit("the compiled files have not given the same classes")
    sources, files = (min(float(turn[index][1]) for turn in turns) for index in (0, 1))
    print(f"loading takes {files:.1f} ms, and {sources:.1f} ms from the sources")
    return files / sources


def seconds(command: Command, cache: Path) -> float:
    start = time.perf_counter()
    status = run(command, env={"CREOLE_CACHE_DIR": str(cache)})[0]
    return time.perf_counter() - start if status == 0 else math.inf


def instructions(command: Command, cache: Path) -> float:
    """The gain is smaller than a shared machine's noise, so it is also counted."""
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    found = re.search(rb"I +refs: +([\d,]+)", run([*counter, *command], env={"CREOLE_CACHE_DIR": str(cache)})[2])
    return float(found[1].replace(b",", b"")) if found else math.inf


def with_profile(command: Command, runs: int) -> Figures:
    """A run with its profile saved, over one that finds only its compiled form in the cache."""
    with tempfile.TemporaryDirectory() as folder:
        plain, saved, scratch = (Path(folder, name) for name in ("plain", "saved", "scratch"))
        run(command, env={"CREOLE_CACHE_DIR": str(plain), "CREOLE_JIT": "off"})
        plain.mkdir(exist_ok=True)

        def fresh() -> Path:
            shutil.rmtree(scratch, ignore_errors=True)
            return shutil.copytree(plain, scratch)

        for _ in range(2):
            seconds(command, saved)
        turns = [(seconds(command, fresh()), seconds(command, saved)) for _ in range(5 * runs)]
        counted = instructions(command, saved) / instructions(command, fresh())
        without, known = map(min, zip(*turns, strict=True))
        return {"profile": known / without, "instructions": counted, "seconds": without}


def compiled(options: Options) -> Figures:
    def rows() -> Iterator[tuple[str, Figures]]:
        for kernel in options.kernels():
            for form in ("mono.php", "mono.py"):
                yield f"{kernel.name}/{form}", with_profile([creole(), kernel / form, options.scale or 1], options.runs)

    return {"loading": loading(options.runs)} | table(rows())
