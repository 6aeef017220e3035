"""What the command line asked for, and the tests and programs that it selects."""

from dataclasses import dataclass
from pathlib import Path

from .places import BENCH


@dataclass(frozen=True)
class Options:
    words: list[str]
    verbose: bool
    every: int
    runs: int
    scale: int | None
    source: Path | None
    peer: bool
    deb: list[str]
    wheel: list[str]

    def wants(self, name: str) -> bool:
        return not self.words or any(word in name for word in self.words)

    def suite(self, default: str) -> list[str]:
        """Every line of a list of tests."""
        return (self.source or BENCH / "suites" / default).read_text().splitlines()

    def workloads(self, default: str, pattern: str) -> list[Path]:
        folder = (self.source or BENCH / default).resolve()
        return sorted(path for path in folder.glob(pattern) if self.wants(path.name))

    def kernels(self) -> list[Path]:
        return self.workloads("kernels", "*/")

    def apps(self) -> list[Path]:
        return self.workloads("apps", "*.p[hy]*")
