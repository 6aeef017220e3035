import os
import subprocess
import sys
import tempfile
from pathlib import Path


def python(*words, input="", **variables):
    # Compiling eagerly in each child would only make the test slow.
    variables = os.environ | variables | {"CREOLE_JIT": "off"}
    ended = subprocess.run([sys.executable, *words], input=input, env=variables, capture_output=True, text=True)
    return ended.returncode, ended.stdout.strip(), ended.stderr.splitlines()[-1:]


print(python("-B", "-", "word", input="import sys; print(sys.argv); sys.exit(3)"))
print(python("-OO", "-c", "'doc'; assert False; print(__debug__, __doc__)"))
print(python("-BS", "-Xkey=value", "-c", "import sys; print(sys.dont_write_bytecode, 'site' in sys.modules, sys._xoptions)"))
print(python("-u", "-c", "import os; print('not buffered'); os._exit(0)"))
print(python("-W", "error", "-c", "import warnings; warnings.warn('careful')"))

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "greeting.py").write_text("print(__name__, __spec__.name)")
    print(python("-m", "greeting", PYTHONPATH=folder))
    for flag in "-E", "-I":
        print(python(flag, "-c", "import greeting", PYTHONPATH=folder))

hashes = [python("-c", "print(hash('text'))", PYTHONHASHSEED=seed) for seed in ("1", "1", "random", "random")]
print(hashes[0] == hashes[1], hashes[2] == hashes[3])

print(python(input="import sys; print(sys.argv)"))
print(python("-c", "import traceback\ndef fail(): 1 / 0\ntry: fail()\nexcept Exception: print(traceback.format_exc())"))
for coding in "latin-1", "UTF_8":
    print(python("-c", f"exec(b'\\xef\\xbb\\xbf# coding: {coding}\\nprint(1)')"))

LOCAL_TIMES = """
from datetime import datetime
for local in datetime(2024, 10, 27, 1, 30), datetime(2024, 3, 31, 1, 30):
    for fold in 0, 1:
        stamp = local.replace(fold=fold).timestamp()
        print(stamp, repr(datetime.fromtimestamp(stamp)), f"{local.replace(fold=fold).astimezone():%H:%M %Z}")
print(datetime.strptime("1 May 2020 +0100", "%d %B %Y %z").astimezone())
"""
print(python("-c", LOCAL_TIMES, TZ="GMT0BST,M3.5.0/1,M10.5.0")[1])
