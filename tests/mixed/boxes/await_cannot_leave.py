async def f():
    <?php <?py await f() ?> ?>
