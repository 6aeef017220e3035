"""Type parameters, type aliases and `Generic`, which the language makes without importing `typing`."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Union: Any = type(int | str)
_Alias: Any = type(list[int])


# As a member of a class, it must not take the instance.
_idfunc: Any = staticmethod(lambda value, /: value)


def _library() -> Any:
    import typing

    return typing


class _Sealed:
    """A class that cannot be derived from, whose instances' own fields cannot be changed."""

    __slots__ = ()
    _read_only: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            raise TypeError(f"type 'typing.{cls.__bases__[0].__name__}' is not an acceptable base type")
        cls.__module__ = "typing"

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._read_only:
            raise AttributeError("readonly attribute")
        object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        if name in self._read_only:
            raise AttributeError("readonly attribute")
        object.__delattr__(self, name)

    def __mro_entries__(self, bases: tuple) -> tuple:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


def _make(cls: Any, **fields: Any) -> Any:
    self = object.__new__(cls)
    for name, value in fields.items():
        object.__setattr__(self, name, value)
    return self


class NoDefaultType(_Sealed):
    __slots__ = ()

    def __new__(cls) -> NoDefaultType:
        return NoDefault

    def __repr__(self) -> str:
        return "typing.NoDefault"

    def __reduce__(self) -> str:
        return "NoDefault"


NoDefault = _make(NoDefaultType)


class _Part:
    """A value that was given, or that a compiled function gives when it is first needed."""

    __slots__ = ("function", "value")

    def __init__(self, value: Any = None, function: Any = None) -> None:
        self.function = function
        if function is None:
            self.value = value

    def get(self) -> Any:
        if not hasattr(self, "value"):
            self.value = self.function(1)
        return self.value

    def evaluator(self, is_present: bool = True) -> Any:
        return self.function or (self if is_present else None)

    def __call__(self, format: int, /) -> Any:
        import annotationlib

        if format != annotationlib.Format.STRING:
            return self.value
        if isinstance(self.value, tuple):
            return f"({', '.join(map(annotationlib.type_repr, self.value))})"
        return annotationlib.type_repr(self.value)

    def __repr__(self) -> str:
        return f"<constevaluator {self.value!r}>"


class _Parameter(_Sealed):
    _default: _Part
    __name__: str
    __slots__ = ("__dict__", "__name__", "__weakref__", "_default")
    _read_only = ("__name__", "__covariant__", "__contravariant__", "__infer_variance__")

    @classmethod
    def _declare(cls, name: str, default: Any, bound: Any = None, variance: tuple = (), **more: Any) -> Any:
        if not isinstance(name, str):
            raise TypeError(f"{cls.__name__.lower()}() argument 'name' must be str, not {type(name).__name__}")
        if variance:
            covariant, contravariant, inferred = map(bool, variance)
            if covariant and contravariant:
                raise ValueError("Bivariant types are not supported.")
            if inferred and (covariant or contravariant):
                raise ValueError("Variance cannot be specified with infer_variance.")
            if bound is not None:
                bound = _library()._type_check(bound, "Bound must be a type.")
            more.update(__covariant__=covariant, __contravariant__=contravariant, __infer_variance__=inferred)
            more.update(_bound=_Part(bound))
        return _make(cls, __name__=name, __module__=sys._getframemodulename(2), _default=_Part(default), **more)

    @property
    def __default__(self) -> Any:
        return self._default.get()

    @property
    def evaluate_default(self) -> Any:
        return self._default.evaluator()

    def has_default(self) -> bool:
        return self._default.function is not None or self._default.value is not NoDefault

    def __reduce__(self) -> str:
        return self.__name__


class _Bounded(_Parameter):
    _bound: _Part
    __covariant__: bool
    __contravariant__: bool
    __infer_variance__: bool
    __slots__ = ("__contravariant__", "__covariant__", "__infer_variance__", "_bound")

    @property
    def __bound__(self) -> Any:
        return self._bound.get()

    def __repr__(self) -> str:
        mark = "" if self.__infer_variance__ else "+" if self.__covariant__ else "-" if self.__contravariant__ else "~"
        return mark + self.__name__

    def __or__(self, other: Any) -> Any:
        return Union[self, other]

    def __ror__(self, other: Any) -> Any:
        return Union[other, self]


class TypeVar(_Bounded):
    _constraints: _Part
    __slots__ = ("_constraints",)

    def __new__(
        cls,
        name: str,
        *constraints: Any,
        bound: Any = None,
        default: Any = NoDefault,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> TypeVar:
        if len(constraints) == 1:
            raise TypeError("A single constraint is not allowed")
        if constraints and bound is not None:
            raise TypeError("Constraints cannot be combined with bound=...")
        variance = (covariant, contravariant, infer_variance)
        return cls._declare(name, default, bound, variance, _constraints=_Part(constraints))

    @property
    def __constraints__(self) -> tuple:
        return self._constraints.get()

    @property
    def evaluate_bound(self) -> Any:
        return self._bound.function or self._bound.evaluator(self.__bound__ is not None)

    @property
    def evaluate_constraints(self) -> Any:
        return self._constraints.function or self._constraints.evaluator(bool(self.__constraints__))

    def __typing_subst__(self, argument: Any) -> Any:
        return _library()._typevar_subst(self, argument)

    def __typing_prepare_subst__(self, alias: Any, arguments: tuple) -> tuple:
        index = alias.__parameters__.index(self)
        if index < len(arguments):
            return arguments
        if index == len(arguments) and self.has_default():
            return (*arguments, self.__default__)
        raise TypeError(f"Too few arguments for {alias}; actual {len(arguments)}, expected at least {index + 1}")


class _Component(_Sealed):
    __origin__: Any
    __slots__ = ("__origin__", "__weakref__")
    _read_only = ("__origin__",)

    def __new__(cls, origin: Any) -> _Component:
        return _make(cls, __origin__=origin)

    def __eq__(self, other: object) -> bool:
        return self.__origin__ == other.__origin__ if type(other) is type(self) else NotImplemented

    def __repr__(self) -> str:
        origin = self.__origin__.__name__ if type(self.__origin__) is ParamSpec else repr(self.__origin__)
        return f"{origin}.{type(self).__name__.removeprefix('ParamSpec').lower()}"


class ParamSpecArgs(_Component):
    __slots__ = ()


class ParamSpecKwargs(_Component):
    __slots__ = ()


class ParamSpec(_Bounded):
    __slots__ = ()
    args = property(ParamSpecArgs)
    kwargs = property(ParamSpecKwargs)

    def __new__(
        cls,
        name: str,
        *,
        bound: Any = None,
        default: Any = NoDefault,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> ParamSpec:
        return cls._declare(name, default, bound, (covariant, contravariant, infer_variance))

    def __typing_subst__(self, argument: Any) -> Any:
        return _library()._paramspec_subst(self, argument)

    def __typing_prepare_subst__(self, alias: Any, arguments: tuple) -> tuple:
        return _library()._paramspec_prepare_subst(self, alias, arguments)


class TypeVarTuple(_Parameter):
    __slots__ = ()

    def __new__(cls, name: str, *, default: Any = NoDefault) -> TypeVarTuple:
        return cls._declare(name, default)

    def __iter__(self) -> Any:
        return iter([_library().Unpack[self]])

    def __repr__(self) -> str:
        return self.__name__

    def __typing_subst__(self, argument: Any) -> Any:
        raise TypeError("Substitution of bare TypeVarTuple is not supported")

    def __typing_prepare_subst__(self, alias: Any, arguments: tuple) -> tuple:
        return _library()._typevartuple_prepare_subst(self, alias, arguments)


def _unpacked(parameters: tuple) -> tuple:
    return tuple(next(iter(each)) if isinstance(each, TypeVarTuple) else each for each in parameters)


class TypeAliasType(_Sealed):
    __slots__ = ("__name__", "__type_params__", "_module", "_value")
    _read_only = ("__name__", "__type_params__", "__module__")

    def __new__(cls, name: str, value: Any, *, type_params: tuple = ()) -> TypeAliasType:
        if not isinstance(name, str):
            raise TypeError(f"typealias() argument 'name' must be str, not {type(name).__name__}")
        if not isinstance(type_params, tuple):
            raise TypeError("type_params must be a tuple")
        for earlier, each in zip((None, *type_params), type_params):
            if not isinstance(each, _Parameter):
                raise TypeError(f"Expected a type param, got {each!r}")
            if earlier is not None and earlier.has_default() and not each.has_default():
                raise TypeError(f"non-default type parameter '{each!r}' follows default type parameter")
        module = sys._getframemodulename(1)
        return _make(cls, __name__=name, __type_params__=type_params, _value=_Part(value), _module=module)

    def __getattribute__(self, name: str) -> Any:
        return object.__getattribute__(self, "_module" if name == "__module__" else name)

    @property
    def __value__(self) -> Any:
        return self._value.get()

    @property
    def evaluate_value(self) -> Any:
        return self._value.evaluator()

    @property
    def __parameters__(self) -> tuple:
        return _unpacked(self.__type_params__)

    def __getitem__(self, arguments: Any) -> Any:
        if not self.__type_params__:
            raise TypeError("Only generic type aliases are subscriptable")
        return _Alias(self, arguments)

    def __iter__(self) -> Any:
        return iter([_library().Unpack[self]])

    def __repr__(self) -> str:
        return self.__name__

    __reduce__ = __repr__
    __or__ = _Bounded.__or__
    __ror__ = _Bounded.__ror__


class Generic:
    __slots__ = ()
    __module__ = "typing"

    def __class_getitem__(cls, parameters: Any) -> Any:
        return _library()._generic_class_getitem(cls, parameters)

    def __init_subclass__(cls, *arguments: Any, **keywords: Any) -> None:
        _library()._generic_init_subclass(cls, *arguments, **keywords)


def _declare_parameter(kind: str, name: str, bound: Any, constrains: bool, default: Any) -> _Parameter:
    self = globals()[kind](name) if kind == "TypeVarTuple" else globals()[kind](name, infer_variance=True)
    del self.__module__
    self._default = _Part(NoDefault, default)
    if bound is not None:
        setattr(self, "_constraints" if constrains else "_bound", _Part(function=bound))
    return self


def _declare_alias(name: str, parameters: tuple | None, value: Any) -> TypeAliasType:
    fields = {"__name__": name, "__type_params__": parameters or (), "_module": value.__module__}
    return _make(TypeAliasType, _value=_Part(function=value), **fields)


def _generic_base(parameters: tuple) -> Any:
    return _library()._GenericAlias(Generic, _unpacked(parameters))


def _parameters_in(arguments: tuple | list) -> tuple:
    found: list[Any] = []
    for argument in arguments:
        if isinstance(argument, type):
            continue
        if hasattr(argument, "__typing_subst__"):
            inner: Any = (argument,)
        elif isinstance(argument, (tuple, list)):
            inner = _parameters_in(argument)
        else:
            inner = getattr(argument, "__parameters__", ())
        found.extend(each for each in (inner if isinstance(inner, tuple) else ()) if each not in found)
    return tuple(found)


def _replaced(arguments: tuple | list, chosen: dict) -> tuple:
    result = []
    for argument in arguments:
        inner = () if isinstance(argument, type) else _parameters_in([argument])
        if not inner:
            result.append(argument)
        elif isinstance(argument, (tuple, list)):
            result.append(type(argument)(_replaced(argument, chosen)))
        elif hasattr(argument, "__typing_subst__"):
            result.append(argument.__typing_subst__(chosen[argument]))
        else:
            groups = (chosen[each] if isinstance(each, TypeVarTuple) else [chosen[each]] for each in inner)
            new = argument[tuple(item for group in groups for item in group)]
            result.extend(new if getattr(argument, "__typing_is_unpacked_typevartuple__", False) else [new])
    return tuple(result)


def _substitute(alias: Any, key: Any) -> tuple:
    """The arguments of an alias or a union, with these in place of its parameters."""
    parameters = alias.__parameters__
    if not parameters:
        raise TypeError(f"{alias!r} is not a generic class")
    given = tuple(_library()._unpack_args(*(key if isinstance(key, tuple) else (key,))))
    for parameter in parameters:
        if hasattr(parameter, "__typing_prepare_subst__"):
            given = parameter.__typing_prepare_subst__(alias, given)
    if len(given) != len(parameters):
        amount = "many" if len(given) > len(parameters) else "few"
        raise TypeError(f"Too {amount} arguments for {alias!r}; actual {len(given)}, expected {len(parameters)}")
    return _replaced(alias.__args__, dict(zip(parameters, given)))
