import contextvars
import logging
import queue
import sys
import threading

logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(threadName)s %(funcName)s: %(message)s")
jobs, private = queue.Queue(maxsize=1), threading.local()
user = contextvars.ContextVar("user", default="nobody")


def consume():
    logging.info("%s for %s, %s", sum(iter(jobs.get, None)), user.get(), vars(private))


private.secret = 1
user.set("main")
consumer = threading.Thread(target=consume, name="consumer")
consumer.start()
for job in *range(10), None:
    jobs.put(job)
consumer.join()

# A thread that never blocks must still let the others run.
answered = False


def answer():
    global answered
    answered = True
    raise ValueError("in a thread")


threading.excepthook = lambda failure: logging.error("%r", failure.exc_value)
helper = threading.Timer(0.01, answer)
helper.name = "helper"
helper.start()
while not answered:
    pass
helper.join()
logging.info("%d left for %s", threading.active_count(), user.get())
