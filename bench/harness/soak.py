"""The growth of a server's memory over many requests and reloads."""

import re
import sys
import tempfile
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from .figures import Figures
from .options import Options
from .places import creole
from .servers import free_port, listening

REQUESTS_PER_RELOAD, WARM_UP = 100, 5000
PAGE = """<?php
require 'part.php';
session_start();
$_SESSION['items'] = $items = array_map(fn ($n) => new Item($n), range(1, 50));
foreach ($items as $item) $item->all = $items;
apcu_store('last', $_GET['n']);
echo Item::VERSION, ' ', <?py= __import__('part').total(items.values()) ?>;
"""
PHP_PART = "<?php class Item { const VERSION = %d; public $all; function __construct(public int $n) {} }"
PYTHON_PART = "import json\ndef total(items):\n    return json.dumps(sum(item.n for item in items) + %d)\n"


def resident_kilobytes(server: int) -> int:
    """Of a server and its workers, with the pages that they share counted once."""
    total = 0
    children = [word for tasks in Path(f"/proc/{server}/task").glob("*/children") for word in tasks.read_text().split()]
    for process in [server, *children]:
        with suppress(OSError):
            facts = Path(f"/proc/{process}/smaps_rollup").read_text()
            total += sum(map(int, re.findall(r"\nPss: +(\d+)", facts)))
    return total


def soak(options: Options) -> Figures:
    """One reload in a hundred is of a Python module. The figures are over the memory after the warm-up."""
    port, sizes, versions = free_port(), [], {"part.php": 0, "part.py": 0}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for name, text in ("index.php", PAGE), ("part.php", PHP_PART % 0), ("part.py", PYTHON_PART % 0):
            (root / name).write_text(text)
        flags = [f"--listen=127.0.0.1:{port}", "--workers=1", f"-dsession.save_path={root}"]
        with (listening([creole(), "serve", root, *flags], port) as server,
              closing(HTTPConnection("127.0.0.1", port)) as connection):
            for number in range(-WARM_UP, options.scale or 100_000):
                reload, since = divmod(number, REQUESTS_PER_RELOAD)
                if number >= 0 and since == 0:
                    sizes.append(resident_kilobytes(server))
                    name, text = ("part.py", PYTHON_PART) if reload % 100 == 99 else ("part.php", PHP_PART)
                    versions[name] += 1
                    (root / name).write_text(text % versions[name])
                connection.request("GET", f"/?n={number}", headers={"Cookie": "PHPSESSID=soak"})
                if (page := connection.getresponse().read().decode()) != "{} {}".format(
                        versions["part.php"], 1275 + versions["part.py"]):
                    sys.exit(f"request {number} got {page!r}")
    print(f"{len(sizes)} reloads; KB at first {sizes[0]}, at most {max(sizes)}, at last {sizes[-1]}")
    return {"growth": sizes[-1] / sizes[0], "peak": max(sizes) / sizes[0]}
