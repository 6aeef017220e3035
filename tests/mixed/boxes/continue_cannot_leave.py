def f():
    while True:
        <?php continue; ?>
