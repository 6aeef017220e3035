<?php
interface Shape {
    <?py def area(self): return 1 ?>
}
