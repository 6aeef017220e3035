import _thread
import threading

try:
    thread = threading.Thread(target=_thread.interrupt_main)
    thread.start()
    while True:
        pass
except KeyboardInterrupt:
    print("interrupted")
