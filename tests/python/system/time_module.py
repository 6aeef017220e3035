import time


def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: (time.time() > 1e9, time.monotonic() <= time.monotonic(), type(time.perf_counter_ns()), time.sleep(0)),
    lambda: time.sleep(-1),
    lambda: time.sleep("1"),
)
