"""The values of t-strings."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Alias = type(list[int])


class _Sealed:
    __slots__ = ()
    __class_getitem__: Any = classmethod(_Alias)

    def __init_subclass__(cls) -> None:
        if cls.__base__ is not _Sealed:
            raise TypeError(f"type 'string.templatelib.{cls.__bases__[0].__name__}' is not an acceptable base type")
        cls.__module__ = "string.templatelib"

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("readonly attribute")


class Interpolation(_Sealed):
    value: Any
    expression: str
    conversion: str | None
    format_spec: str
    __slots__ = __match_args__ = ("value", "expression", "conversion", "format_spec")

    def __new__(
        cls, value: Any, expression: str = "", conversion: str | None = None, format_spec: str = ""
    ) -> Interpolation:
        for name, text in (("expression", expression), ("format_spec", format_spec)):
            if not isinstance(text, str):
                raise TypeError(f"Interpolation() argument '{name}' must be str, not {type(text).__name__}")
        if conversion not in (None, "a", "r", "s"):
            raise ValueError("Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'")
        self = object.__new__(cls)
        for name, field in zip(cls.__slots__, (value, expression, conversion, format_spec)):
            object.__setattr__(self, name, field)
        return self

    def __reduce__(self) -> tuple:
        return Interpolation, (self.value, self.expression, self.conversion, self.format_spec)

    def __repr__(self) -> str:
        return f"Interpolation{self.__reduce__()[1]!r}"


class Template(_Sealed):
    strings: tuple[str, ...]
    interpolations: tuple[Interpolation, ...]
    __slots__ = ("interpolations", "strings")

    def __new__(cls, *parts: str | Interpolation) -> Template:
        strings, interpolations = [""], []
        for part in parts:
            if isinstance(part, str):
                strings[-1] += part
            elif isinstance(part, Interpolation):
                interpolations.append(part)
                strings.append("")
            else:
                raise TypeError(
                    f"Template.__new__ *args need to be of type 'str' or 'Interpolation', got {type(part).__name__}"
                )
        self = object.__new__(cls)
        object.__setattr__(self, "strings", tuple(strings))
        object.__setattr__(self, "interpolations", tuple(interpolations))
        return self

    @property
    def values(self) -> tuple:
        return tuple(field.value for field in self.interpolations)

    def __iter__(self) -> Any:
        pairs = zip(self.strings, (*self.interpolations, ""))
        return iter([part for pair in pairs for part in pair if part != ""])

    def __add__(self, other: Template) -> Template:
        if not isinstance(other, Template):
            kind = "string.templatelib.Template"
            raise TypeError(f'can only concatenate {kind} (not "{type(other).__name__}") to {kind}')
        return Template(*self, *other)

    def __reduce__(self) -> tuple:
        return Template, tuple(self)

    def __repr__(self) -> str:
        return f"Template(strings={self.strings!r}, interpolations={self.interpolations!r})"


def build(*parts: str | tuple) -> Template:
    return Template(*[part if isinstance(part, str) else Interpolation(*part) for part in parts])
