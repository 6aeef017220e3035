import sys
import threading

seen = []
may_go = threading.Event()


def work():
    may_go.wait()
    seen.append((sys.gettrace(), sys.getprofile()))


def watcher(*event):
    return None


thread = threading.Thread(target=work)
thread.start()
threading.settrace_all_threads(watcher)
threading.setprofile_all_threads(watcher)
may_go.set()
thread.join()
print(seen == [(watcher, watcher)], sys.gettrace() is watcher)
