"""Nanoseconds of single operations, which the programs in `micro` time from the inside."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

from .figures import Figures, table
from .options import Options
from .places import BENCH, PHP, PYTHON, creole
from .processes import run

LANGUAGES = (("php", PHP, "ops.php"), ("python", PYTHON, "ops.py"))
ITERATIONS = 20_000


def nanoseconds(interpreter: Path, timer: Path, operations: list[str], mode: str, options: Options) -> list[float]:
    """The time of each operation. It is infinite for one that fails, and for those after it."""
    status, out, err = run([interpreter, timer, ITERATIONS * (options.scale or 1)], env={"CREOLE_JIT": mode},
                           stdin="\n".join(operations).encode(), limit=300)
    times = [float(line.removeprefix(b"ns ")) for line in out.splitlines() if line.startswith(b"ns ")]
    if len(times) < len(operations):
        print(f"FAIL {operations[len(times)]} ({interpreter.name}, CREOLE_JIT={mode}, status {status})")
        if options.verbose:
            print((out + err)[-2000:].decode(errors="replace"))
    return times + [math.inf] * (len(operations) - len(times))


def rows(language: str, peer: Path, timer: Path, options: Options) -> Iterator[tuple[str, Figures]]:
    lines = timer.with_name(f"{language}.txt").read_text().splitlines()
    operations = [line.split(maxsplit=1)[1] for line in lines if options.wants(f"{language} {line}")][::options.every]
    if not operations:
        return
    entrants = ((peer, "off"), (creole(), "on"), (creole(), "off"))
    best = [[math.inf] * len(operations) for _ in entrants]
    for _ in range(options.runs):
        for times, (interpreter, mode) in zip(best, entrants):
            times[:] = map(min, times, nanoseconds(interpreter, timer, operations, mode, options))
        if math.inf in best[0]:
            sys.exit(f"the peer failed on {timer}: see why with -v, or run `yardstick setup`")
    for operation, theirs, jit_on, jit_off in zip(operations, *best):
        yield (f"{operation:46.46} peer {theirs:6.0f} ns  on {jit_on:6.0f} ns  off {jit_off:6.0f} ns ",
               {language: jit_on / theirs, f"{language}-off": jit_off / theirs})


def micro(options: Options) -> Figures:
    folder = options.source or BENCH / "micro"
    return table(row for language, peer, timer in LANGUAGES for row in rows(language, peer, folder / timer, options))
