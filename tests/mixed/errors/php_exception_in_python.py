# A PHP exception has what Python's library expects of any.
import contextlib
import threading
import traceback
import php


@contextlib.contextmanager
def guard():
    yield


try:
    with guard():
        <?php throw new LogicException("outer", previous: new Error("inner")); ?>
except Exception as error:
    error.add_note("noted")
    print(error.args, error.__cause__, error.__traceback__ is not None, traceback.format_exception_only(error))
try:
    <?php try { <?py raise SystemExit(3) ?> } catch (Throwable) { echo "never"; } finally { echo "finally\n"; } ?>
except SystemExit as exit:
    print(exit.code)

php.ob_start()
print("captured", end="")
worker = threading.Thread(target=print, args=["another thread"])
worker.start()
worker.join()
print(php.ob_get_clean().upper())
