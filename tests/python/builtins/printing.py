import sys


class Recorder(list):
    write = list.append

    def flush(self):
        self.append("flushed")


recorder = Recorder()
print(1, "a", sep="-", end="!", file=recorder, flush=True)
sys.stdout = recorder
print("redirected")
sys.stdout = sys.__stdout__
print(recorder, None, sep=None, flush=True)
try:
    print(sep=1)
except TypeError as error:
    print(error)
