"""Measures Creole against PHP, CPython and PyPy.

  yardstick setup                 install the peers, their test suites and the libraries (once a machine)
  yardstick cases [WORD...]       the composition cases, in all four JIT modes
  yardstick phpt [WORD...]        PHP's own tests: the share of those that PHP 8.5 passes
  yardstick cpython [WORD...]     CPython's own tests: the share of those that CPython 3.14 passes
  yardstick runners [WORD...]     PHPUnit on PHP-Parser's tests, pytest on Jinja's: the share of the peer's passes
  yardstick kernels [WORD...]     time against PHP's JIT and PyPy, and the cost of crossing
  yardstick interp [WORD...]      time with the JIT off, against PHP's and CPython's interpreters
  yardstick apps [WORD...]        time in real libraries, against the faster PHP and CPython
  yardstick footprint [WORD...]   start-up time, and peak memory in those libraries, against PHP and CPython
  yardstick compiled [WORD...]    time to load compiled files, against sources; of kernels with saved profiles
  yardstick packages              the cost of a call of numpy, time in pandas against CPython, and growth of memory
  yardstick web                   time of a warm DokuWiki request under `php -S`, against the faster PHP with OPcache
  yardstick load [WORD...]        time of a request under `wrk`, against nginx with Debian's PHP-FPM
  yardstick soak                  growth of a server's memory over 100,000 requests and 1,000 reloads
  yardstick micro [WORD...]       time of single operations, with the JIT on and off, against the interpreters
  yardstick chart                 draw the tables of docs/performance.md as docs/performance.svg

A WORD keeps the items whose group or name contains it. Times are ratios of the best of several
whole-process runs, Creole's over the peer's: lower is better, and a wrong output counts as infinite.
The binary is $CREOLE or target/release/creole. Downloads go to $CREOLE_YARD or ~/.cache/creole-yard.
"""

import argparse
import math
import re
from pathlib import Path
from typing import NamedTuple

from .cases import cases
from .chart import chart
from .compiled import compiled
from .cpython import cpython
from .figures import Figures
from .footprint import footprint
from .load import load
from .micro import micro
from .options import Options
from .packages import packages
from .phpt import phpt
from .runners import runners
from .setup import setup
from .soak import soak
from .speed import apps, interp, kernels
from .web import web

COMMANDS = {command.__name__: command for command in
            (setup, cases, phpt, cpython, runners, kernels, interp, apps, footprint, compiled, packages, web, load,
             soak, micro, chart)}


class Need(NamedTuple):
    text: str
    figure: str
    at_most: bool
    bound: float

    def holds(self, figures: Figures) -> bool:
        value = figures.get(self.figure, math.nan)
        return value <= self.bound if self.at_most else value >= self.bound


def need(text: str) -> Need:
    parts = re.fullmatch(r"(.+)([<>])=(.+)", text)
    if not parts:
        raise ValueError(text)
    return Need(text, parts[1], parts[2] == "<", float(parts[3]))


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each failure")
    parser.add_argument("--need", type=need, action="append", default=[], metavar="'NAME>=N'",
                        help="exit 1 unless it holds; also <=")
    parser.add_argument("--every", type=count, default=1, metavar="N", help="only every Nth test, module or operation")
    parser.add_argument("--runs", type=count, default=3, help="how many runs to take the best of")
    parser.add_argument("--scale", type=count, help="the workloads' size")
    parser.add_argument("--source", type=existing_path, help="another list of tests, folder of programs, or page")
    parser.add_argument("--peer", action="store_true", help="run the suite on the peer instead")
    parser.add_argument("--deb", action="append", default=[], help="setup: one more PHP package")
    parser.add_argument("--wheel", action="append", default=[], help="setup: one more Python package")
    arguments = vars(parser.parse_intermixed_args())
    command, needs = arguments.pop("command"), arguments.pop("need")
    figures = COMMANDS[command](Options(**arguments))
    unmet = [f"NEEDS {each.text}" for each in needs if not each.holds(figures)]
    print(*(f"{name} {value:.2f}" for name, value in figures.items()), *unmet, sep="; ")
    return 1 if unmet else 0
