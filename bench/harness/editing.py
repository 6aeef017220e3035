"""How long the language server takes to answer while a project's largest PHP files are edited.

Run from `bench/` as `python3 -m harness.editing BINARY TREE`.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]

FILES = 5
PLACES = 40
METHODS = "definition references hover completion documentSymbol semanticTokens/full codeAction".split()
NAME = re.compile(r"\$\w+|\w+(?=\()")


class Session:
    def __init__(self, binary: Path) -> None:
        self.server = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.last_id = 0
        self.arrival = 0.0

    def send(self, **message: object) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def wait_for(self, is_wanted: Callable[[Message], bool]) -> Message:
        assert self.server.stdout
        while header := self.server.stdout.readline():
            self.server.stdout.readline()
            body = self.server.stdout.read(int(header.split()[1]))
            self.arrival = time.perf_counter()
            message: Message = json.loads(body)
            if message.get("method") == "window/workDoneProgress/create":
                self.send(id=message["id"], result=None)
            if is_wanted(message):
                return message
        raise SystemExit("the server has ended")

    def ask(self, method: str, parameters: Message) -> float:
        """The seconds until the last byte of the answer."""
        self.last_id += 1
        start = time.perf_counter()
        self.send(id=self.last_id, method=method, params=parameters)
        if error := self.wait_for(lambda message: message.get("id") == self.last_id).get("error"):
            raise SystemExit(f"{method}: {error}")
        return self.arrival - start


def places(text: str) -> list[Message]:
    """Seeded positions in names, and one in the name that the file calls most."""
    lines = [(number, line) for number, line in enumerate(text.split("\n")) if line.isascii()]
    code = [(number, line) for number, line in lines if not line.lstrip().startswith(("*", "/"))]
    names = [(name[0], number, name.start() + 1) for number, line in code for name in NAME.finditer(line)]
    commonest = statistics.mode([name for name, _, _ in names if name[0] != "$"] or [""])
    chosen = random.Random(1).sample(names, min(PLACES, len(names))) + [it for it in names if it[0] == commonest][:1]
    return [{"line": line, "character": character} for _, line, character in chosen]


def edit(session: Session, path: Path, times: dict[str, list[float]]) -> None:
    """Types a space before each request, so that no answer comes from a parse that is already done."""
    text, uri = path.read_text(errors="replace"), path.as_uri()
    document: Message = {"uri": uri, "version": 0}
    session.send(
        method="textDocument/didOpen", params={"textDocument": {**document, "languageId": "php", "text": text}}
    )

    def type_space() -> None:
        document["version"] += 1
        end = {"line": text.count("\n") + 1, "character": 0}
        changes = [{"range": {"start": end, "end": end}, "text": " "}]
        session.send(method="textDocument/didChange", params={"textDocument": document, "contentChanges": changes})

    def is_checked(message: Message) -> bool:
        parameters = message.get("params", {})
        return (parameters.get("uri"), parameters.get("version")) == (uri, document["version"])

    for place in places(text):
        where = {"textDocument": document, "position": place, "range": {"start": place, "end": place}}
        for method in METHODS:
            type_space()
            context = {"includeDeclaration": True, "diagnostics": [], "triggerKind": 1}
            times[method].append(session.ask(f"textDocument/{method}", {**where, "context": context}))
    for turn in range(6):
        start = time.perf_counter()
        type_space()
        session.wait_for(is_checked)
        # The first turn also waits for the checks that the requests have left.
        times["findings"] += [session.arrival - start] if turn else []
    session.send(method="textDocument/didClose", params={"textDocument": document})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("tree", type=Path)
    arguments = parser.parse_args()
    tree, start = arguments.tree.resolve(), time.perf_counter()
    session = Session(arguments.binary.resolve())
    session.ask("initialize", {"rootUri": tree.as_uri(), "capabilities": {"window": {"workDoneProgress": True}}})
    session.send(method="initialized", params={})
    session.wait_for(lambda message: message.get("params", {}).get("value") == {"kind": "end"})
    print(f"indexed in {session.arrival - start:.2f} s")

    times: dict[str, list[float]] = defaultdict(list)
    for path in sorted((path for path in tree.rglob("*.php") if path.is_file()), key=lambda it: it.stat().st_size)[
        -FILES:
    ]:
        edit(session, path, times)
    print(f"{'':20}{'median':>8}{'worst':>8}  (ms)")
    for method, seconds in times.items():
        print(f"{method:20}{statistics.median(seconds) * 1000:8.1f}{max(seconds) * 1000:8.1f}")
    status = Path(f"/proc/{session.server.pid}/status").read_text()
    print(f"peak memory {int(status.split('VmHWM:')[1].split()[0]) // 1024} MB")
    session.server.communicate()


if __name__ == "__main__":
    main()
