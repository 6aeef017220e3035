r"""Times each line of standard input as the body of a loop over `i`, and prints the nanoseconds of one turn.

The argument is the number of turns. In a line, `\n` starts another. The definitions here are for those lines to use.
"""
import abc
import collections
import dataclasses
import functools
import io
import itertools
import re
import sys
import textwrap
import time
from collections.abc import Iterator


class Item:
    constant = 3

    def __init__(self, x: int = 1, y: int = 2) -> None:
        self.x = x
        self.y = y

    def method(self, value: int) -> int: return value
    @property
    def prop(self) -> int: return self.x
    @classmethod
    def class_method(cls, value: int) -> int: return value
    @staticmethod
    def static_method(value: int) -> int: return value
    def __eq__(self, other: Item) -> bool: return self.x == other.x
    def __lt__(self, other: Item) -> bool: return self.x < other.x
    def __hash__(self) -> int: return self.x
    def __add__(self, other: Item) -> Item: return self
    def __getitem__(self, key: int) -> int: return key
    def __call__(self, value: int) -> int: return value
    def __len__(self) -> int: return 1
    def __contains__(self, key: int) -> bool: return True
    def __enter__(self) -> Item: return self
    def __exit__(self, *exception: object) -> bool: return False
    def __str__(self) -> str: return "a"


class Child(Item):
    def __init__(self) -> None: super().__init__()
    def method(self, value: int) -> int: return super().method(value)


class Slotted:
    __slots__ = ("value",)

    def __new__(cls, value: int) -> Slotted:
        made = object.__new__(cls)
        made.value = value
        return made


class Text(str):
    def __new__(cls, value: str) -> Text: return super().__new__(cls, value)


class Dynamic:
    def __getattr__(self, name: str) -> int: return 1


class Plain:
    pass


class Abstract(abc.ABC):
    pass


@dataclasses.dataclass(frozen=True)
class Frozen:
    x: int
    y: int


Pair = collections.namedtuple("Pair", "x y")


def keywords(a: int, b: int = 1, *, c: int = 2) -> int: return a
def variadic(*args: int, **kwargs: int) -> tuple[int, ...]: return args
def forward(*args: int, **kwargs: int) -> int: return keywords(*args, **kwargs)
def fail() -> None: raise ValueError("x")
def delegate(limit: int) -> Iterator[int]: yield from count_to(limit)
def delegate_twice(limit: int) -> Iterator[int]: yield from delegate(limit)


def count_to(limit: int) -> Iterator[int]:
    for i in range(limit):
        yield i


@functools.lru_cache(None)
def cached(a: int, b: str) -> int: return a


item, other, child, dynamic, plain = Item(), Item(), Child(), Dynamic(), Plain()
plain.x = 1
vars(plain)  # makes its __dict__ a real object
bound = item.method
partial = functools.partial(keywords, 1)
pair = Pair(1, 2)
big = 10**30
text, accented, subtext = "hello wonderful world", "héllo wonderful world", Text("x")
numbers = [3, 1, 4, 1, 5, 9, 2, 6]
fixed = tuple(numbers)
words = text.split()
letters = {"a", "b"}
mapping = {"a": 1, "b": 2, "c": 3}
by_object = {item: 1, (1, 2): 2, Item: 3}
counts = collections.defaultdict(int)
buffer = io.StringIO()
two_words, token = re.compile(r"(\w+)\s+(\w+)"), re.compile(r"\d+|def|class")


def nanoseconds(operation: str, turns: int) -> float:
    body = textwrap.indent(operation.replace(r"\n", "\n"), " " * 8)
    exec(f"def loop(turns):\n    for i in range(turns):\n{body}", globals())
    # Warm up, with a pause for a JIT that compiles in the background.
    loop(2 * turns)
    time.sleep(0.003)
    loop(turns // 10)
    best = float("inf")
    for _ in range(2):
        start = time.perf_counter()
        loop(turns)
        best = min(best, time.perf_counter() - start)
    return best / turns * 1e9


for line in sys.stdin.read().splitlines():
    print("ns", nanoseconds(line, int(sys.argv[1])), flush=True)
