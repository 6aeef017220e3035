def convert():
    try:
        {}["key"]
    except KeyError as error:
        raise ValueError("bad", 2) from error
    finally:
        print("finally")


try:
    convert()
except (TypeError, ValueError) as error:
    error.add_note("a note")
    trace = error.__traceback__
    print(repr(error), repr(error.__cause__), error.__suppress_context__, error.__notes__)
    print(trace.tb_lineno, trace.tb_next.tb_lineno, trace.tb_next.tb_frame.f_code.co_name, trace.tb_next.tb_next)
    print(error.with_traceback(None).__traceback__)


def overridden():
    for attempt in range(3):
        try:
            if attempt == 0:
                continue
            return "try"
        finally:
            print("leaving", attempt)


print(overridden())
error = OSError(2, "Gone", "a.txt")
print(type(error), error, error.errno, error.args, OSError("plain"), OSError().errno)


# A chain of contexts that loops does not hold up a raise.
first, second = ValueError("first"), KeyError("second")
first.__context__, second.__context__ = second, first
try:
    try:
        raise first
    except ValueError:
        raise OSError("third")
except OSError as third:
    print(repr(third.__context__.__context__))
