"""The mapping that `f_locals` gives for a function: a live view of its variables."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MISSING = object()


class FrameLocalsProxy:
    __module__ = "builtins"
    __slots__ = ("_frame",)

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def copy(self) -> dict:
        return self._frame._variables()

    def __getitem__(self, name: str) -> Any:
        return self.copy()[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._frame._assign(name, value)

    def __delitem__(self, name: str) -> None:
        self._frame._assign(name)

    def __contains__(self, name: Any) -> bool:
        return name in self.copy()

    def __iter__(self) -> Any:
        return iter(self.copy())

    def __reversed__(self) -> Any:
        return reversed(self.copy())

    def __len__(self) -> int:
        return len(self.copy())

    def __eq__(self, other: object) -> bool:
        return self._frame is other._frame if isinstance(other, FrameLocalsProxy) else self.copy() == other

    def __or__(self, other: dict) -> dict:
        return self.copy() | other

    def __ror__(self, other: dict) -> dict:
        return other | self.copy()

    def __ior__(self, other: dict) -> FrameLocalsProxy:
        self.update(other)
        return self

    def __repr__(self) -> str:
        return repr({name: {} if self == value else value for name, value in self.items()})

    def keys(self) -> list:
        return list(self.copy())

    def values(self) -> list:
        return list(self.copy().values())

    def items(self) -> list:
        return list(self.copy().items())

    def get(self, name: str, default: Any = None, /) -> Any:
        return self.copy().get(name, default)

    def setdefault(self, name: str, default: Any = None, /) -> Any:
        if name not in self:
            self[name] = default
        return self[name]

    def pop(self, name: str, default: Any = _MISSING, /) -> Any:
        if name not in self and default is not _MISSING:
            return default
        value = self[name]
        del self[name]
        return value

    def update(self, other: dict, /) -> None:
        for name in list(other.keys()):
            self[name] = other[name]
