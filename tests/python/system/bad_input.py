import json
import os
import pickle
import signal

deep = []
for _ in range(1_000_000):
    deep = [deep]
table, members, items = {1: 1}, {1}, [3, 1, 2]
for mistake in (
    lambda: json.loads("[" * 10_000_000),
    lambda: pickle.dumps(deep),
    lambda: "x" * 10**12,
    lambda: [0] * 10**12,
    lambda: [table.setdefault(key + 1) for key in table],
    lambda: [members.add(member + 1) for member in members],
    lambda: items.sort(key=lambda item: items.append(item) or item),
):
    try:
        mistake()
    except Exception as error:
        print(type(error).__name__)

# Ctrl-C reaches a loop that calls nothing. The test may have been started with the signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
try:
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    turns = 0
    while True:
        turns += 1
except KeyboardInterrupt:
    print("interrupted")
