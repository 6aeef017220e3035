"""The composition cases, in every JIT mode."""

import re
from pathlib import Path

from .figures import Figures, shares
from .options import Options
from .places import PROJECT, creole
from .processes import run

JIT_MODES = ("off", "on", "eager", "stress")


def passes(binary: Path, program: Path, mode: str, verbose: bool) -> bool:
    """NAME.out is the exact output. NAME.err means failure, with its lines found in the output in order."""
    status, out, err = run([binary, program.name], cwd=program.parent, env={"CREOLE_JIT": mode})
    if program.with_suffix(".err").exists():
        parts = map(re.escape, program.with_suffix(".err").read_bytes().splitlines())
        passed = status in (1, 255) and bool(re.search(b".*".join(parts), out + err, re.DOTALL))
    else:
        passed = status == 0 and out == program.with_suffix(".out").read_bytes()
    if not passed:
        print(f"FAIL {program.parent.name}/{program.name} (CREOLE_JIT={mode})")
        if verbose:
            print((out + err)[-2000:].decode(errors="replace"))
    return passed


def cases(options: Options) -> Figures:
    binary = creole()
    programs = sorted(path for path in (options.source or PROJECT / "tests/mixed").resolve().glob("*/*")
                      if path.suffix in (".php", ".py") and options.wants(f"{path.parent.name}/{path.name}"))
    return shares((program.parent.name, all(passes(binary, program, mode, options.verbose) for mode in JIT_MODES))
                  for program in programs)
