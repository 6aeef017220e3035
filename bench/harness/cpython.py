"""CPython's own tests, a module at a time."""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .figures import Figures, shares
from .options import Options
from .places import BENCH, PYTHON, YARD, creole
from .processes import run


def passing_tests(python: Path, module: str, verbose: bool) -> set[str]:
    """The tests of a module that pass. After a crash or a hang it goes on with the next test, a few times."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report")
        report.touch()
        for _ in range(5):
            before = report.read_text()
            status, _out, err = run([python, BENCH / "suites/run_unittest.py", module, report], cwd=scratch,
                                    env={"PYTHONPATH": str(YARD / "cpython")}, limit=180)
            if verbose:
                print(err.decode(errors="replace"), f"{module}: status {status}")
            if status == 0 or report.read_text() == before:
                break
        return set(re.findall(r"^passed (.+)", report.read_text(), re.MULTILINE))


def cpython(options: Options) -> Figures:
    python = PYTHON if options.peer else creole("python")
    rows = [line.split() for line in options.suite("cpython.txt")]
    modules = [row for row in rows if options.wants(" ".join(row[:2]))][::options.every]
    results = []
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda row: passing_tests(python, row[1], options.verbose), modules)
        for (group, module, *tests), passed in zip(modules, runs):
            results += [(group, test in passed) for test in tests]
            if failed := [test for test in tests if test not in passed]:
                print(f"{module}: {len(failed)} of {len(tests)} fail", *(failed if options.verbose else []))
    return shares(results)
