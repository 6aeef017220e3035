"""Unpacks Debian's packages and sources into the yard, leaving the system as it is."""

import getpass
import os
import re
import sys
import tempfile
from pathlib import Path

from .places import YARD
from .processes import run_tool

SOURCES = Path("/etc/apt/sources.list.d/debian.sources")


def mirror() -> str:
    found = SOURCES.exists() and re.search(r"^URIs: (\S+)", SOURCES.read_text(), re.MULTILINE)
    if not found:
        sys.exit(f"`setup` needs a Debian mirror in {SOURCES}")
    return found[1]


def apt(suite: str, *words: str, cwd: str | None = None) -> str:
    """apt-get on another suite of the system's Debian mirror, with a state of its own."""
    state = YARD / "apt" / suite
    options = [f"-oDir::Etc::SourceList={state}/sources.list", f"-oDir::Etc::SourceParts={state}/none",
               f"-oDir::State::Lists={state}/lists", f"-oDir::State::status={state}/status",
               f"-oDir::Cache={state}/cache", "-oAPT::Install-Recommends=false",
               f"-oAPT::Sandbox::User={getpass.getuser()}", "-q"]
    if not (state / "ready").exists():
        for folder in ("lists/partial", "cache/archives/partial", "none"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "sources.list").write_text(f"deb {mirror()} {suite} main\ndeb-src {mirror()} {suite} main\n")
        (state / "status").touch()
        run_tool("apt-get", *options, "update")
        (state / "ready").touch()
    return run_tool("apt-get", *options, *words, cwd=cwd)


def unpack_debs(suite: str, packages: list[str], root: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        apt(suite, "download", *packages, cwd=scratch)
        for deb in Path(scratch).glob("*.deb"):
            run_tool("dpkg", "-x", deb, root)


def unpack_source(package: str, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        apt("trixie", "source", "--download-only", package, cwd=scratch)
        target.mkdir(exist_ok=True)
        tarball = next(path for path in Path(scratch).glob("*.orig.tar.*") if path.suffix != ".asc")
        run_tool("tar", "-C", target, "--strip-components=1", "-xf", tarball)


def unpack_php_packages(names: list[str], root: Path) -> None:
    """Unpacks PHP packages with their dependencies, and points their absolute paths and links at the copy."""
    plan = re.findall(r"^Inst (\S+) .*\[all\]", apt("trixie", "install", "-s", *names), re.MULTILINE)
    library = re.compile("php-|phpunit|libphp|libjs-|node-|jsonlint")
    unpack_debs("trixie", [package for package in plan if package in names or library.match(package)], root)
    absolute = re.compile(rb"""(['"])(/usr/share/php|/etc/dokuwiki|/var/lib/dokuwiki)""")
    for path in list(root.rglob("*")):
        if path.is_symlink():
            target = os.readlink(path)
            if target.startswith("/") and not target.startswith(str(root)):
                path.unlink()
                path.symlink_to(f"{root}{target}")
        elif path.is_file() and (path.suffix == ".php" or path.parent.name == "bin"):
            path.write_bytes(absolute.sub(lambda found: found[1] + bytes(root) + found[2], path.read_bytes()))
