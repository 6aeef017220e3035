import sys

lines = []


def tracer(frame, event, argument):
    lines.extend([frame.f_lineno - frame.f_code.co_firstlineno] * (event == "line"))
    return tracer


def start():
    sys._getframe(1).f_trace = tracer
    sys.settrace(tracer)


def traced(begin):
    begin()
    first = 1
    second = first
    sys.settrace(None)


sys.breakpointhook = start
for begin in start, breakpoint:
    traced(begin)
    print(lines)
    lines.clear()
