"""`creole.shared`: the memory behind PHP's APCu functions, as a mapping."""

from collections.abc import Callable, Iterator, MutableMapping

import php
from _php import Ref


def _checked(key: object) -> str:
    if not isinstance(key, str):
        raise TypeError(f"keys must be str, not {type(key).__name__}")
    return key


def _stored(store: Callable[..., object], key: str, value: object, ttl: int) -> bool:
    try:
        return bool(store(_checked(key), value, ttl))
    except php.ValueError as error:
        raise ValueError(str(error)) from None


class Shared(MutableMapping[str, object]):
    """Values are copied. When the memory is full, the oldest are dropped."""

    def __getitem__(self, key: str) -> object:
        found = Ref(False)
        value = php.apcu_fetch(_checked(key), found)
        if not found.value:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: object) -> None:
        self.set(key, value)

    def __delitem__(self, key: str) -> None:
        if not php.apcu_delete(_checked(key)):
            raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and bool(php.apcu_exists(key))

    def __iter__(self) -> Iterator[str]:
        return iter([entry["info"] for entry in php.apcu_cache_info()["cache_list"].values()])

    def __len__(self) -> int:
        return len(php.apcu_cache_info()["cache_list"])

    def clear(self) -> None:
        php.apcu_clear_cache()

    def set(self, key: str, value: object, ttl: int = 0) -> None:
        """Stores a value, for `ttl` seconds unless that is 0."""
        if not _stored(php.apcu_store, key, value, ttl):
            raise MemoryError("the value is larger than the shared memory (apc.shm_size)")

    def add(self, key: str, value: object, ttl: int = 0) -> bool:
        """Stores a value unless the key has one, and says whether it has."""
        return _stored(php.apcu_add, key, value, ttl)

    def increment(self, key: str, step: int = 1, ttl: int = 0) -> int:
        """Adds to an integer, which starts at 0, in one step that nothing can come between."""
        result = php.apcu_inc(_checked(key), step, ttl=ttl)
        if result is False:
            raise TypeError(f"the value of {key!r} is not an int")
        return int(result)


shared = Shared()
