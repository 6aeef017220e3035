"""What `anext` gives when it has a default."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ITERABLE_COROUTINE = 0x100


class AwaitableWithDefault:
    __slots__ = ("_awaitable", "_default", "_steps")

    def __init__(self, awaitable: Any, default: object) -> None:
        self._awaitable, self._default, self._steps = awaitable, default, None

    def _start(self) -> Any:
        awaitable = self._awaitable
        if hasattr(awaitable, "gi_code") and awaitable.gi_code.co_flags & _ITERABLE_COROUTINE:
            return awaitable
        if not hasattr(awaitable, "__await__"):
            raise TypeError(f"'{type(awaitable).__name__}' object can't be awaited")
        if not hasattr(steps := awaitable.__await__(), "__next__"):
            raise TypeError(f"__await__() returned non-iterator of type '{type(steps).__name__}'")
        return steps

    def _step(self, method: str, *arguments: object) -> object:
        if self._steps is None:
            self._steps = self._start()
        try:
            return getattr(self._steps, method)(*arguments)
        except StopAsyncIteration:
            pass
        raise StopIteration(self._default)

    def __await__(self) -> AwaitableWithDefault:
        return self

    __iter__ = __await__

    def __next__(self) -> object:
        return self._step("__next__")

    def send(self, value: object) -> object:
        return self._step("send", value)

    def throw(self, *exception: object) -> object:
        return self._step("throw", *exception)

    def close(self) -> None:
        self._step("close")
