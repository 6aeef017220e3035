"""What `anext` gives when it has a default."""


class AwaitableWithDefault:
    __slots__ = ("_steps", "_default")

    def __init__(self, awaitable: object, default: object) -> None:
        self._steps = awaitable.__await__() if hasattr(awaitable, "__await__") else awaitable
        self._default = default

    def _step(self, method: str, *arguments: object) -> object:
        try:
            return getattr(self._steps, method)(*arguments)
        except StopAsyncIteration:
            pass
        raise StopIteration(self._default)

    def __await__(self) -> AwaitableWithDefault:
        return self

    __iter__ = __await__

    def __next__(self) -> object:
        if not hasattr(self._steps, "__next__"):
            raise TypeError(f"'{type(self._steps).__name__}' object can't be awaited")
        return self._step("__next__")

    def send(self, value: object) -> object:
        return self._step("send", value)

    def throw(self, *exception: object) -> object:
        return self._step("throw", *exception)

    def close(self) -> None:
        self._step("close")
