import sys


def count(visit):
    total = 0
    for step in range(3000):
        total += step
        # By now the loop is machine code in the modes that compile at once.
        if step == 2998:
            visit()
    return total, sorted(locals())


def peek_and_poke():
    frame = sys._getframe(1)
    print(frame.f_code.co_name, frame.f_lineno, frame.f_locals["step"], sorted(frame.f_locals))
    frame.f_locals["total"] = 0.5


def tracer(frame, event, argument):
    if frame.f_locals["step"] == 2999:
        print(event, frame.f_lineno, argument)
    return tracer


def start_tracing():
    sys._getframe(1).f_trace = tracer
    sys.settrace(lambda *_: None)


print(count(peek_and_poke))
count(start_tracing)
sys.settrace(None)

try:
    count(lambda: 1 + len("ab") / 0 + 2)
except ZeroDivisionError as error:
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        # The carets of a traceback are drawn from these positions.
        print(code.co_name, entry.tb_lineno, list(code.co_positions())[entry.tb_lasti // 2])
        entry = entry.tb_next
