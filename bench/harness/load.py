"""Requests a second under `wrk`, against nginx with Debian's PHP-FPM and OPcache."""

import math
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from .figures import Figures, table
from .options import Options
from .places import creole
from .processes import Command, run_tool
from .servers import behind_nginx, free_port, installed, listening, running
from .wordpress import wordpress

WORKERS, CONNECTIONS = 4, 8


def start_servers(stack: ExitStack, root: Path) -> dict[str, int]:
    """The ports of the peer, of Creole by itself, and of Creole in PHP-FPM's place."""
    folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
    fpm, own = folder / "fpm", folder / "creole"
    (folder / "fpm.conf").write_text(f"[global]\nerror_log = /dev/null\n[www]\nlisten = {fpm}\n"
                                     f"pm = static\npm.max_children = {WORKERS}\n")
    serve: Command = [creole(), "serve", root, f"--workers={WORKERS}", "--access-log=off"]
    stack.enter_context(running([installed("php-fpm*"), "-FR", "-y", folder / "fpm.conf"], fpm.exists))
    stack.enter_context(running([*serve, f"--fastcgi=unix:{own}"], own.exists))
    stack.enter_context(listening([*serve, f"--listen=127.0.0.1:{port}"], port))
    peer, fastcgi = (stack.enter_context(behind_nginx(folder, root, backend)) for backend in (fpm, own))
    return {"peer": peer, "http": port, "fastcgi": fastcgi}


def page(port: int) -> bytes:
    request = Request(f"http://127.0.0.1:{port}/", headers={"Host": "localhost"})
    with build_opener(ProxyHandler({})).open(request) as response:
        return bytes(response.read())


def rate(port: int, seconds: int) -> float:
    report = run_tool(installed("wrk"), "-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "--timeout=60",
                      "-H", "Host: localhost", f"http://127.0.0.1:{port}/")
    found = re.search(r"Requests/sec:\s*(\S+)", report)
    return float(found[1]) if found and "Non-2xx" not in report and "Socket errors" not in report else 0


def compare(root: Path, seconds: int, runs: int) -> Figures:
    with ExitStack() as stack:
        ports = start_servers(stack, root)
        # The first request may fill WordPress's own caches.
        right = [page(ports["peer"]) for _ in range(2)][-1] or sys.exit("the peer gave an empty page")
        best = dict.fromkeys(ports, 0.0)
        for _ in range(1 + runs):
            for name, port in ports.items():
                best[name] = max(best[name], rate(port, seconds))
        print("requests a second:", *(f"{name} {value:.0f} " for name, value in best.items()))
        return {name: best["peer"] / best[name] if best[name] and page(port) == right else math.inf
                for name, port in ports.items() if name != "peer"}


def load(options: Options) -> Figures:
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        if options.wants("line"):
            (Path(scratch) / "index.php").write_text("<?php echo 'Hello, ', $_GET['name'] ?? 'world';")
            rows["line"] = compare(Path(scratch), options.scale or 2, options.runs)
        if options.wants("wordpress"):
            with wordpress(Path(scratch)) as root:
                rows["wordpress"] = compare(root, options.scale or 10, options.runs)
    table(rows.items())
    return {f"{name}-{column}": ratio for name, row in rows.items() for column, ratio in row.items()}
