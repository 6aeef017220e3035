"""Where the project, the peers and the binary under test are."""

import os
import re
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
PROJECT = BENCH.parent
YARD = Path(os.environ.get("CREOLE_YARD", Path.home() / ".cache/creole-yard")).absolute()

PHP = YARD / "php/bin/php"
PYTHON = YARD / "python/bin/python"
PYPY = YARD / "pypy/bin/pypy3"
PHP_JIT: list[str | Path] = [
    PHP,
    "-dopcache.enable_cli=1",
    "-dopcache.jit=tracing",
    "-dopcache.jit_buffer_size=128M",
    "-dopcache.file_update_protection=0",
]


def creole(name: str = "creole") -> Path:
    """The binary under test, linked under a name: as `php` or `python` it takes that program's flags."""
    binary = Path(os.environ.get("CREOLE", PROJECT / "target/release/creole")).resolve()
    if not binary.is_file():
        sys.exit("no Creole binary: run `cargo build --release`, or set CREOLE")
    link = YARD / "links" / re.sub(r"\W", "_", str(binary)) / name
    link.parent.mkdir(parents=True, exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(binary)
    return link
