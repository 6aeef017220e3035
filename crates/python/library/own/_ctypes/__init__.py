"""What `ctypes` builds on. Data lies in memory views, and `_ffi` makes the calls."""

# ruff: noqa: F401 (the names are for `ctypes` to import)

import os

import _ffi

from ._arrays import Array
from ._data import Argument, addressof, alignment, buffer_info, byref, resize, sizeof
from ._functions import (
    FUNCFLAG_CDECL,
    FUNCFLAG_PYTHONAPI,
    FUNCFLAG_USE_ERRNO,
    FUNCFLAG_USE_LASTERROR,
    MOST_ARGUMENTS,
    ArgumentError,
    CFuncPtr,
    emulate,
    get_errno,
    set_errno,
)
from ._pointers import _Pointer, cast
from ._records import CField, Structure, Union
from ._scalars import bytes_at, text_at
from ._simple import _SimpleCData

__version__ = "1.1.0"
CTYPES_MAX_ARGCOUNT = MOST_ARGUMENTS
RTLD_LOCAL, RTLD_GLOBAL, SIZEOF_TIME_T = 0, 0x100, 8

for _class in Array, CFuncPtr, Structure, Union, _Pointer, _SimpleCData, _SimpleCData.__base__:
    _class.__module__ = __name__


def dlopen(name: str | bytes | None, mode: int = RTLD_LOCAL, /) -> int:
    return _ffi.open(os.fsencode(name or ""), mode)


def dlclose(handle: int, /) -> None:
    _ffi.close(handle)


def dlsym(handle: int, name: str, /) -> int:
    return _ffi.symbol(handle, name.encode())


def _memoryview_at(start: Argument, size: int, is_read_only: bool) -> memoryview:
    view = _ffi.view_at(start.address, size)
    return view.toreadonly() if is_read_only else view


_memmove_addr, _memset_addr = dlsym(0, "memmove"), dlsym(0, "memset")
_cast_addr, _memoryview_at_addr = emulate(cast), emulate(_memoryview_at)
_string_at_addr = emulate(lambda start, length: bytes_at(start.address, length))
_wstring_at_addr = emulate(lambda start, length: text_at(start.address, length))
