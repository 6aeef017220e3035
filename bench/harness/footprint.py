"""Start-up time and peak memory."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .figures import Figures, table
from .options import Options
from .places import PHP, PYTHON, YARD, creole
from .processes import run
from .speed import race


def peak_memory(interpreter: Path, app: Path) -> float:
    run([interpreter, app, 1], limit=120)  # fills the caches on disk
    status, _, err = run([YARD / "time/bin/time", "-f", "\n%M", interpreter, app, 1], limit=120)
    return float(err.split()[-1]) if status == 0 else math.inf


def start_ratio(peer: Path, suffix: str, source: str) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=suffix) as script:
        print(source, file=script, flush=True)
        times = race({"peer": [peer, script.name], "creole": [creole(), script.name]}, runs=30, scale=1)
    return times["creole"] / times["peer"]


def footprint(options: Options) -> Figures:
    def rows() -> Iterator[tuple[str, Figures]]:
        imports = "import argparse, dataclasses, json, re; print('hello')"
        yield "hello.php", {"start": start_ratio(PHP, ".php", "<?php echo 'hello';")}
        yield "hello.py", {"start": start_ratio(PYTHON, ".py", "print('hello')")}
        yield "imports.py", {"start": start_ratio(PYTHON, ".py", imports)}
        for app in options.apps():
            peer = PHP if app.suffix == ".php" else PYTHON
            yield app.name, {"memory": peak_memory(creole(), app) / peak_memory(peer, app)}

    return table(rows())
