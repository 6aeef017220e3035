"""Runs the measured programs, and the tools that install them."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from .places import PYTHON, YARD

Command = Sequence[str | int | Path]

ENV = {
    "PATH": "/usr/bin:/bin",
    "HOME": str(Path.home()),
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONPATH": str(YARD / "site-packages"),
    "PYTHONPYCACHEPREFIX": str(YARD / "pycache"),
    "CREOLE_PYTHON": str(PYTHON),
    "CREOLE_PHP_LIBS": str(YARD / "debian/usr/share/php"),
    **{name: value for name, value in os.environ.items() if name.startswith("CREOLE_")},
}


def run(command: Command, *, cwd: Path | str | None = None, env: Mapping[str, str] | None = None,
        stdin: bytes = b"", limit: float = 60) -> tuple[int, bytes, bytes]:
    """Runs a command under caps on time, memory and output; returns its status, stdout and stderr."""
    capped = ["prlimit", f"--data={8 << 30}", f"--fsize={256 << 20}", "--core=0", *map(str, command)]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        child = subprocess.Popen(capped, cwd=cwd, env={**ENV, **(env or {})}, stdin=subprocess.PIPE,
                                 stdout=out, stderr=err, start_new_session=True)
        # A blocking wait: Popen's timed one polls, which skews times.
        with suppress(TimeoutError), ThreadPoolExecutor(1) as waiter:
            waited = waiter.submit(child.communicate, stdin)
            try:
                waited.result(limit)
            finally:
                if child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)
        out.seek(0)
        err.seek(0)
        return child.returncode, out.read(), err.read()


def run_tool(*command: str | Path, cwd: str | None = None) -> str:
    """Runs an installer in the user's own environment; returns its output, and raises if it fails."""
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout
