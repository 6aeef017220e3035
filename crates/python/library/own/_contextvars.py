"""Context variables."""

from _thread import _local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Alias = type(list[int])


class _Sealed:
    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if cls.__base__ is not _Sealed:
            raise TypeError(f"type '_contextvars.{cls.__bases__[0].__name__}' is not an acceptable base type")


class Context(_Sealed):
    """Its dict is replaced and never changed, so copies can share it."""

    __slots__ = ("__weakref__", "_is_entered", "_values")

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if arguments or keywords:
            raise TypeError("Context() does not accept any arguments")
        self._values: dict[ContextVar, Any] = {}
        self._is_entered = False

    def run(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if self._is_entered:
            raise RuntimeError(f"cannot enter context: {self!r} is already entered")
        outer, _thread.context, self._is_entered = _thread.context, self, True
        try:
            return function(*arguments, **keywords)
        finally:
            _thread.context, self._is_entered = outer, False

    def copy(self) -> Context:
        twin = Context()
        twin._values = self._values
        return twin

    def __contains__(self, variable: ContextVar) -> bool:
        if not isinstance(variable, ContextVar):
            raise TypeError(f"a ContextVar key was expected, got {variable!r}")
        return variable in self._values

    def __getitem__(self, variable: ContextVar) -> Any:
        if variable not in self:
            raise KeyError(variable)
        return self._values[variable]

    def get(self, variable: ContextVar, default: Any = None, /) -> Any:
        return self._values[variable] if variable in self else default

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Any:
        return iter(self._values)

    def __eq__(self, other: object) -> bool:
        return self._values == other._values if isinstance(other, Context) else NotImplemented

    def keys(self) -> Any:
        return self._values.keys()

    def values(self) -> Any:
        return self._values.values()

    def items(self) -> Any:
        return self._values.items()


class _Missing:
    def __repr__(self) -> str:
        return "<Token.MISSING>"


_MISSING = _Missing()


class _PerThread(_local):
    def __init__(self) -> None:
        self.context = Context()


_thread = _PerThread()


class Token(_Sealed):
    _context: Context
    _variable: ContextVar
    _old_value: Any
    _is_used: bool
    __slots__ = ("_context", "_is_used", "_old_value", "_variable")
    __class_getitem__: Any = classmethod(_Alias)
    __hash__: Any = None
    MISSING = _MISSING
    var = property(lambda self: self._variable)
    old_value = property(lambda self: self._old_value)

    def __new__(cls, *arguments: Any) -> Token:
        raise RuntimeError("Tokens can only be created by ContextVars")

    def __enter__(self) -> Token:
        return self

    def __exit__(self, *exception: object) -> None:
        self._variable.reset(self)

    def __repr__(self) -> str:
        return f"<Token{' used' * self._is_used} var={self._variable!r} at {id(self):#x}>"


class ContextVar(_Sealed):
    __slots__ = ("_default", "_name")
    __class_getitem__: Any = classmethod(_Alias)
    name = property(lambda self: self._name)

    def __init__(self, name: str, /, *, default: Any = _MISSING) -> None:
        if not isinstance(name, str):
            raise TypeError("context variable name must be a str")
        self._name, self._default = name, default

    def get(self, default: Any = _MISSING, /) -> Any:
        value = _thread.context._values.get(self, self._default if default is _MISSING else default)
        if value is _MISSING:
            raise LookupError(self)
        return value

    def set(self, value: Any, /) -> Token:
        token = object.__new__(Token)
        token._context, token._variable, token._is_used = _thread.context, self, False
        token._old_value = _thread.context._values.get(self, _MISSING)
        _thread.context._values = _thread.context._values | {self: value}
        return token

    def reset(self, token: Token, /) -> None:
        if not isinstance(token, Token):
            raise TypeError(f"expected an instance of Token, got {token!r}")
        if token._is_used:
            raise RuntimeError(f"{token!r} has already been used once")
        if token._variable is not self:
            raise ValueError(f"{token!r} was created by a different ContextVar")
        if token._context is not _thread.context:
            raise ValueError(f"{token!r} was created in a different Context")
        _thread.context._values = _thread.context._values | {self: token._old_value}
        if token._old_value is _MISSING:
            del _thread.context._values[self]
        token._is_used = True

    def __repr__(self) -> str:
        default = "" if self._default is _MISSING else f" default={self._default!r}"
        return f"<ContextVar name={self._name!r}{default} at {id(self):#x}>"


def copy_context() -> Context:
    return _thread.context.copy()
