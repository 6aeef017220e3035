"""The time of a warm DokuWiki request under `php -S`."""

import math
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from .figures import Figures, table
from .options import Options
from .places import PHP, PHP_JIT, YARD, creole
from .processes import ENV, Command

ROOT = YARD / "debian"
# `cached` shows a page that DokuWiki has rendered before; `purged` parses and renders it again.
QUERIES = {"purged": "&purge=true", "cached": ""}


@contextmanager
def serving(php: Command, folder: Path) -> Iterator[int]:
    """Runs `php -S` on a free loopback port, and gives that port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*map(str, php), f"-dinclude_path=.:{ENV['CREOLE_PHP_LIBS']}", "-S", f"127.0.0.1:{port}"]
    child = subprocess.Popen([*command, "-t", folder], env=ENV, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        time.sleep(1)
        yield port
    finally:
        child.kill()
        child.wait()


def write_wiki() -> None:
    """Adds the page to be measured, and leaves the wiki nothing to fetch from the network."""
    pages = ROOT / "var/lib/dokuwiki/data/pages"
    text = (pages / "wiki/syntax.txt").read_text()
    (pages / "yardstick.txt").write_text(re.sub(r"\{\{(rss>|http).*?\}\}", "", text))
    (ROOT / "etc/dokuwiki/local.php").write_text("<?php $conf['updatecheck'] = $conf['dnslookups'] = 0;")


def article(port: int, query: str) -> bytes | None:
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", f"/doku.php?id=yardstick{query}", headers={"Host": "localhost"})
        found = re.search(rb"wikipage start(.*<h1.*)wikipage stop", connection.getresponse().read(), re.DOTALL)
        return found[1] if found else None
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()


def request_ratio(ports: dict[str, int], query: str, runs: int) -> float:
    right = article(ports["plain"], query) or sys.exit("the peer failed on DokuWiki: run `yardstick setup`")
    best = dict.fromkeys(ports, math.inf)
    for _ in range(2 * runs):
        for name, port in ports.items():
            start = time.perf_counter()
            if all(article(port, query) == right for _ in range(100)):
                best[name] = min(best[name], time.perf_counter() - start)
    return best["creole"] / min(best["plain"], best["jit"])


def web(options: Options) -> Figures:
    write_wiki()
    entrants: dict[str, Command] = {
        "plain": [PHP, "-dopcache.enable_cli=1"],
        "jit": PHP_JIT,
        "creole": [PHP if options.peer else creole("php")],
    }
    with ExitStack() as stack:
        ports = {name: stack.enter_context(serving(php, ROOT / "usr/share/dokuwiki")) for name, php in entrants.items()}
        return table((name, {"web": request_ratio(ports, query, options.runs)}) for name, query in QUERIES.items())
