"""Two libraries' own suites under their usual test runners, compared by JUnit report."""

import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from .figures import Figures, shares
from .options import Options
from .places import PHP, PYTHON, YARD, creole
from .processes import ENV, Command, run


class Runner(NamedTuple):
    name: str
    peer: Path
    language: str
    folder: Path
    # The path of the report follows these.
    arguments: Command


RUNNERS = [
    Runner("phpunit", PHP, "php", YARD / "php-parser",
           ["-d", f"include_path=.:{ENV['CREOLE_PHP_LIBS']}", "-d", "memory_limit=1G", YARD / "debian/usr/bin/phpunit",
            "--no-configuration", "--do-not-cache-result", "--bootstrap", "test/bootstrap.php", "test", "--log-junit"]),
    Runner("pytest", PYTHON, "python", YARD / "jinja",
           ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--continue-on-collection-errors", "tests", "--junitxml"]),
]
# PHP-Parser's tests expect Composer's autoloader to find their own classes.
AUTOLOADER = (r"<?php spl_autoload_register(fn($c) => "
              r"is_file($f = __DIR__ . '/../test/' . strtr($c, '\\', '/') . '.php') && require $f);")


def passing_tests(interpreter: Path, runner: Runner, verbose: bool) -> set[tuple[str | None, str | None]]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "junit.xml")
        _, out, err = run([interpreter, *runner.arguments, report], cwd=runner.folder, limit=300)
        if verbose:
            print((out + err)[-3000:].decode(errors="replace"))
        if not (report.exists() and report.stat().st_size):
            return set()
        return {(test.get("classname"), test.get("name")) for test in ElementTree.parse(report).iter("testcase")
                if not any(child.tag in ("failure", "error", "skipped") for child in test)}


def runners(options: Options) -> Figures:
    vendor = YARD / "php-parser/vendor"
    vendor.mkdir(exist_ok=True)
    (vendor / "autoload.php").write_text(AUTOLOADER)
    results = []
    for runner in RUNNERS:
        if options.wants(runner.name):
            ours = passing_tests(runner.peer if options.peer else creole(runner.language), runner, options.verbose)
            results += [(runner.name, test in ours) for test in passing_tests(runner.peer, runner, options.verbose)]
    return shares(results)
