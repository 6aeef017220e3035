"""The part of `sysconfig` that does not come from a build's files."""


def config_vars() -> dict[str, int]:
    return {"Py_GIL_DISABLED": 0, "Py_DEBUG": 0}
