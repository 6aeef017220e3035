"""PHP's functions, classes, constants and global variables. Its namespaces are subpackages."""

import sys

import _php
from _php import echo, eval, include, include_once, require, require_once  # noqa: F401

__path__: list[str] = []


class _Globals:
    """PHP's global variables, by name."""

    def __getitem__(self, name: str) -> object:
        if name not in self:
            raise KeyError(name)
        return _php.read_variable(name)

    def __setitem__(self, name: str, value: object) -> None:
        _php.write_variable(name, value)

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        _php.unset_variable(name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and _php.has_variable(name)

    def __iter__(self) -> object:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def keys(self) -> list[str]:
        return _php.variable_names()

    def values(self) -> list[object]:
        return [self[name] for name in self.keys()]

    def items(self) -> list[tuple[str, object]]:
        return [(name, self[name]) for name in self.keys()]

    def get(self, name: str, default: object = None) -> object:
        return _php.read_variable(name) if name in self else default


GLOBALS = _Globals()


def __make_submodule__(name: str) -> object:
    module = type(sys)(name)
    vars(module).update(__path__=[], __package__=name, __make_submodule__=__make_submodule__)
    _php.open_namespace(module)
    package, _, leaf = name.rpartition(".")
    setattr(sys.modules[package], leaf, module)
    return module


_php.open_namespace(sys.modules[__name__])
