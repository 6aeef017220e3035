"""The parts of the meeting with PHP's objects that are simplest in Python."""

from collections.abc import Callable, Iterable, Iterator


def signature(parameters: Iterable[tuple[str, str, bool, object, str]], result: str) -> object:
    from inspect import Parameter, Signature
    from keyword import iskeyword

    def describe(name: str, kind: str, is_optional: bool, default: object, declared: str) -> Parameter:
        return Parameter(
            name + "_" if iskeyword(name) else name,
            getattr(Parameter, kind),
            default=default if is_optional else Parameter.empty,
            annotation=declared or Parameter.empty,
        )

    return Signature([describe(*parameter) for parameter in parameters], return_annotation=result or Signature.empty)


def values(first: tuple[object, ...], rest: Iterable[object]) -> Iterator[object]:
    yield from first
    yield from rest


def run_with(manager: object, body: Callable[[object], object]) -> object:
    with manager as entered:  # type: ignore[attr-defined]
        return body(entered)
    return None
