"""How this Python was built, for `sysconfig`."""

import sys

build_time_vars = {
    "ABIFLAGS": "",
    "EXE": "",
    "EXT_SUFFIX": f".{sys.implementation.cache_tag}.so",
    "MULTIARCH": "",
    "Py_DEBUG": 0,
    "Py_GIL_DISABLED": 0,
    "SOABI": sys.implementation.cache_tag,
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "{}.{}".format(*sys.version_info),
    "WITH_DOC_STRINGS": 0,
    "exec_prefix": sys.base_exec_prefix,
    "prefix": sys.base_prefix,
}

# Creole loads no extension, so building one fails, and a package whose extension is optional is built without.
build_time_vars |= dict.fromkeys(["AR", "CC", "CXX", "LDCXXSHARED", "LDSHARED"], "false")
build_time_vars |= {"ARFLAGS": "", "CCSHARED": "", "CFLAGS": "", "SHLIB_SUFFIX": ".so"}
