"""What Python code needs in order to meet PHP."""

from _php import Ref

__all__ = ["Ref", "as_list", "private", "protected"]

_CLASSES = ("Channel", "ChannelClosed", "Environment", "Failure", "Module", "Thread", "Timeout", "TypeBuilder")


def __getattr__(name: str) -> object:
    if name == "shared":
        from _shared import shared as found
    elif name in _CLASSES:
        import php.Creole

        found = getattr(php.Creole, name)
    else:
        raise AttributeError(f"module 'creole' has no attribute {name!r}")
    globals()[name] = found
    return found


def as_list(items: object) -> list[object]:
    """The list view of a PHP array; a list as it is."""
    if isinstance(items, list):
        return items
    to_list = getattr(items, "to_list", None)
    if type(items) is not dict or to_list is None:
        raise TypeError(f"as_list() takes a PHP array or a list, not {type(items).__name__}")
    return to_list()


def private[F](method: F) -> F:
    """Makes a method of a PHP class private. It is matched by its spelling."""
    return method


def protected[F](method: F) -> F:
    """Makes a method of a PHP class protected. It is matched by its spelling."""
    return method
