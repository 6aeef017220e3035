from annotationlib import Format, get_annotations

name, width = "é", 6
print(f"{name!a:>{width}} {width = } {f"{"nested"}"} {{braces}}")
template = t"Hello {name!r:>{width}}{width + 1}" + t"!"
print(template.strings, template.values)
print([(part.expression, part.conversion, part.format_spec) for part in template.interpolations])


class Box[T: Later, *Rest, **Arguments]:
    content: T
    owner: Later

    def convert[U = str](self, value: U) -> list[T | U]: ...


type Pairs[K] = dict[K, Later]

try:
    Box.__annotations__
except NameError as error:
    print(error)
print(get_annotations(Box, format=Format.FORWARDREF)["owner"].__forward_arg__)
print(get_annotations(Box.convert, format=Format.STRING))
Later = int
print(Box.__annotations__, Box.__type_params__, Box.__type_params__[0].__bound__)
print(Box.convert.__type_params__[0].__default__, Pairs.__value__, Pairs[str])
