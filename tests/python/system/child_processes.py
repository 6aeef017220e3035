import os
import subprocess
import sys


def python(*words, **options):
    options = {"stdout": subprocess.PIPE, "input": ""} | options
    variables = os.environ | {"CREOLE_JIT": "off"}
    return subprocess.run([sys.executable, *words], env=variables, stderr=subprocess.PIPE, text=True, **options)


print(python("-V").stdout[:11], python(input="print(6 * 7)").stdout)
print(python("-u", "-c", "import os, sys; sys.stdout.write('a'); os.write(1, b'b')").stdout)
print(python("-X", "int_max_str_digits=700", "-c", "import sys; print(sys.get_int_max_str_digits())").stdout)
print("(Pdb) 42" in python("-c", "x = 42; breakpoint(); pass", input="p x\ncontinue\n").stdout)

with open("/dev/full", "w") as full:
    lost = python("-E", "-c", "print(1)", stdout=full)
    print(lost.returncode, lost.stderr.splitlines()[-1])
    print(python("-c", "try: print('x' * 10**6)\nexcept OSError: raise SystemExit(5)", stdout=full).returncode)
