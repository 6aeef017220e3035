"""Shows the threads' stacks, now or later. No program can cause a fault, so `enable` has nothing to install."""

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_is_enabled = False
_timer = None


def enable(file: Any = None, all_threads: bool = True, c_stack: bool = True) -> None:
    global _is_enabled
    _is_enabled = True


def disable() -> bool:
    global _is_enabled
    was_enabled, _is_enabled = _is_enabled, False
    return was_enabled


def is_enabled() -> bool:
    return _is_enabled


def _write(file: Any, text: str) -> None:
    os.write(file if isinstance(file, int) else (file or sys.stderr).fileno(), text.encode(errors="backslashreplace"))


def dump_traceback(file: Any = None, all_threads: bool = True) -> None:
    own = _thread.get_ident()
    frame: Any
    for identity, frame in ((sys._current_frames() if all_threads else {}) | {own: sys._getframe(1)}).items():
        heading = f"{'Current thread' if identity == own else 'Thread'} {identity:#018x}" if all_threads else "Stack"
        _write(file, f"{heading} (most recent call first):\n")
        while frame:
            _write(file, f'  File "{frame.f_code.co_filename}", line {frame.f_lineno} in {frame.f_code.co_name}\n')
            frame = frame.f_back


def dump_traceback_later(timeout: float, repeat: bool = False, file: Any = None, exit: bool = False) -> None:
    global _timer
    cancel_dump_traceback_later()
    timer = _timer = _thread.allocate_lock()
    timer.acquire()

    def watch() -> None:
        while not timer.acquire(timeout=timeout):
            _write(file, f"Timeout ({timeout} s)!\n")
            dump_traceback(file)
            if exit:
                os._exit(1)
            if not repeat:
                break

    _thread.start_new_thread(watch, ())


def cancel_dump_traceback_later() -> None:
    if _timer is not None and _timer.locked():
        _timer.release()
