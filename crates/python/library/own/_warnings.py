"""What `importlib` needs before `warnings` is loaded. The library's own code does the rest."""


def warn(message: object, category: type | None = None, stacklevel: int = 1, source: object = None) -> None:
    import warnings

    warnings.warn(message, category, stacklevel + 1, source)
