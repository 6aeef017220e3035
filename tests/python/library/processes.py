import marshal
import mmap
import os

shared = mmap.mmap(-1, 8)
if not (child := os.fork()):
    shared[:5] = b"child"
    os._exit(3)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), shared.read(), shared.find(b"il", 0))
print(eval(marshal.loads(marshal.dumps(compile("6 * 7", "sum", "eval")))))
print(os.path.isfile(os.__file__), "json" in os.listdir(os.path.dirname(os.__file__)), "walk" in open(os.__file__).read())
