"""What the prompt of both languages needs of Python: completions, and a record of inputs and errors."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PHP_KEYWORDS = """abstract array break callable case catch class clone const continue declare default echo else elseif
    empty enum extends false final finally for foreach function global implements include include_once instanceof
    interface isset match namespace new null print private protected public readonly require require_once return static
    switch throw trait true try unset use while yield""".split()


def begin_input(name: str, text: str) -> None:
    """Lets tracebacks show the input, and tells programs that they run at a prompt."""
    import linecache

    vars(sys).update(ps1=">>> ", ps2="... ")
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)


def remember_error(error: BaseException) -> None:
    """Lets `pdb.pm()` find it."""
    vars(sys).update(last_exc=error, last_type=type(error), last_value=error, last_traceback=error.__traceback__)


def _starting_with(word: str, names: Any) -> tuple[str, list[str]]:
    is_private = word.startswith("_")
    return word, sorted({name for name in names if name.startswith(word) and (is_private or name[0] != "_")})


def _modules(package: str) -> list[str]:
    import importlib.util
    import pkgutil

    if not package:
        return [*sys.stdlib_module_names, *(module.name for module in pkgutil.iter_modules())]
    found = importlib.util.find_spec(package)
    return [module.name for module in pkgutil.iter_modules(found and found.submodule_search_locations or [])]


def complete_python(line: str) -> tuple[str, list[str]]:
    """Gives the word that a line ends in, and the names that start with it."""
    import builtins
    import keyword
    import re

    path, _, word = re.split(r"[^\w.]", line)[-1].rpartition(".")
    names = vars(builtins) | vars(sys.modules["__main__"])
    if re.fullmatch(r"\s*(import|from)\s+[\w.]*", line):
        return _starting_with(word, _modules(path))
    if not path:
        return _starting_with(word, [*names, *keyword.kwlist])
    first, *members = path.split(".")
    value = names[first]
    for member in members:
        value = getattr(value, member)
    return _starting_with(word, dir(value))


def complete_php(line: str, aliases: dict[str, str]) -> tuple[str, list[str]]:
    import re

    php = __import__("php")
    if found := re.search(r"\$(\w+)((?:\??->\w+)*)\??->(\w*)$", line):
        value = php.GLOBALS[found[1]]
        for member in re.findall(r"\w+", found[2]):
            value = getattr(value, member)
        return _starting_with(found[3], dir(value))
    if found := re.search(r"([\w\\]+)::(\$?\w*)$", line):
        kind = php.ReflectionClass(aliases.get(found[1], found[1]))
        methods = [method.name for method in kind.getMethods(php.ReflectionMethod.IS_STATIC).values()]
        variables = [f"${name}" for name in kind.getStaticProperties()]
        return _starting_with(found[2], ["class", *kind.getConstants(), *methods, *variables])
    if found := re.search(r"\$\w*$", line):
        return _starting_with(found[0], [f"${name}" for name in php.GLOBALS])
    lists = [*php.get_defined_functions().values(), php.get_declared_classes(), php.get_declared_interfaces()]
    names = [name for listed in lists for name in listed.values()]
    python = [name for name, value in vars(sys.modules["__main__"]).items() if callable(value)]
    word = re.split(r"[^\w\\]", line)[-1].removeprefix("\\")
    return _starting_with(word, [*names, *python, *php.get_defined_constants(), *aliases, *_PHP_KEYWORDS])
