# Threads of either side call the other without deadlock. The expected output is CPython's.
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.utils.parallel import Parallel, delayed


def work(number):
    with np.errstate(divide="raise" if number % 2 else "ignore"):
        doubled = np.vectorize(lambda it: int(np.multiply(it, 2)))(np.arange(50))
        return int(doubled.sum()) + number, np.geterr()["divide"]


with ThreadPoolExecutor(4) as pool:
    print(list(pool.map(work, range(6))))

# CPython's own threads call back, while this one waits in CPython.
print(Parallel(n_jobs=3, backend="threading")(delayed(work)(number) for number in range(3)))

# A callback waits for another thread, which needs CPython too.
ready = threading.Event()
threading.Timer(0.05, lambda: (np.ones(1), ready.set())).start()
print(np.frompyfunc(lambda _: ready.wait(), 1, 1)([1]))


def interrupt(*_):
    raise KeyboardInterrupt


# A signal's handler runs while CPython does, here in a loop that never ends.
signal.signal(signal.SIGALRM, interrupt)
signal.setitimer(signal.ITIMER_REAL, 0.05)
try:
    np.testing.measure("while True: pass")
except KeyboardInterrupt:
    print("interrupted")
