def echo():
    try:
        received = yield "ready"
        while received is not None:
            try:
                received = yield received * 2
            except ValueError as error:
                received = yield f"caught {error}"
        return "done"
    finally:
        print("cleanup")


def outer():
    print((yield from echo()))
    yield from range(2)


g = outer()
print(next(g), g.send(4), g.throw(ValueError("bad")), list(g))
g = echo()
next(g)
try:
    next(g)
except StopIteration as stop:
    print(stop.value)
g = outer()
next(g)
g.close()
print(sum(x * y for x in range(4) for y in range(x) if y))
