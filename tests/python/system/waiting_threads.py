import fcntl
import os
import tempfile
import threading

with tempfile.TemporaryDirectory() as folder:
    holder, waiter = open(f"{folder}/lock", "w"), open(f"{folder}/lock", "w")
    fcntl.flock(holder, fcntl.LOCK_EX)
    threading.Timer(0.05, holder.close).start()
    fcntl.flock(waiter, fcntl.LOCK_EX)
    print("locked", holder.closed)
    waiter.close()

    def send():
        with open(f"{folder}/pipe", "w") as pipe:
            pipe.write("through the pipe")

    os.mkfifo(f"{folder}/pipe")
    threading.Thread(target=send).start()
    with open(f"{folder}/pipe") as pipe:
        print(pipe.read())
