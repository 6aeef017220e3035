import contextlib


class Pause:
    def __await__(self):
        return (yield "paused")


async def numbers():
    try:
        for number in range(3):
            try:
                yield number * await Pause()
            except ValueError as error:
                yield f"caught {error}"
    finally:
        print("cleanup", await Pause())


@contextlib.asynccontextmanager
async def section(name):
    yield name
    print("left", name)


async def main():
    async with section("first") as name:
        print(name, [number async for number in numbers()])
    stream = numbers()
    print(await anext(stream), await stream.athrow(ValueError("bad")), await stream.asend(None))
    await stream.aclose()
    return await anext(stream, "exhausted")


coroutine = main()
print(coroutine.send(None), coroutine.cr_suspended)
try:
    while True:
        coroutine.send(10)
except StopIteration as stop:
    print(stop.value, coroutine.cr_frame)
try:
    coroutine.send(None)
except RuntimeError as error:
    print(error)
