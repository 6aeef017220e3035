def f():
    x = <?php= yield 1 ?>
