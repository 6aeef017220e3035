"""Installs the peers, their test suites and the libraries, each once."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from .debian import unpack_debs, unpack_php_packages, unpack_source
from .figures import Figures
from .options import Options
from .places import PYTHON, YARD
from .processes import run_tool

DEBS = ("php-twig php-parser php-symfony-yaml php-symfony-console phpunit composer dokuwiki "
        "wordpress wordpress-theme-twentytwentyfive").split()
WHEELS = "jinja2 pygments sympy pytest flask requests numpy pandas".split()


def install_conda(folder: str, *specs: str) -> None:
    run_tool("micromamba", "create", "-qy", "-p", YARD / folder, "-c", "conda-forge", *specs)


def install_wheels(names: list[str]) -> None:
    run_tool(PYTHON, "-m", "pip", "install", "-qU", "--target", YARD / "site-packages", *names)


def install_cpython_tests() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        unpack_debs("sid", [f"libpython3.14-{part}" for part in ("testsuite", "stdlib", "minimal")], Path(scratch))
        shutil.copytree(f"{scratch}/usr/lib/python3.14/test", YARD / "cpython/test", symlinks=True, dirs_exist_ok=True)


def install_jinja_source() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run_tool(PYTHON, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", "jinja2", "-d", scratch, "jinja2")
        (YARD / "jinja").mkdir(exist_ok=True)
        run_tool("tar", "-C", YARD / "jinja", "--strip-components=1", "-xf", next(Path(scratch).iterdir()))


def setup(options: Options) -> Figures:
    steps: dict[str, Callable[[], None]] = {
        "php": lambda: install_conda("php", "php=8.5"),
        "python": lambda: install_conda("python", "python=3.14", "pip"),
        "pypy": lambda: install_conda("pypy", "pypy3.9"),
        "time": lambda: install_conda("time", "time"),
        "phpt": lambda: unpack_source("php8.4", YARD / "phpt"),
        "cpython": install_cpython_tests,
        "php-parser": lambda: unpack_source("php-parser", YARD / "php-parser"),
        "jinja": install_jinja_source,
        "+".join(["debian", *options.deb]): lambda: unpack_php_packages(DEBS + options.deb, YARD / "debian"),
        "+".join(["site-packages", *options.wheel]): lambda: install_wheels(WHEELS + options.wheel),
    }
    (YARD / "done").mkdir(parents=True, exist_ok=True)
    missing = 0
    for name, step in steps.items():
        if not (YARD / "done" / name).exists():
            print("installing", name, flush=True)
            try:
                step()
                (YARD / "done" / name).touch()
            except (subprocess.CalledProcessError, FileNotFoundError) as error:
                missing += 1
                print(f"could not install {name}: {error}")
    print("in", YARD)
    return {"missing": missing}
