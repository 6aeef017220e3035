<?php
class A {
    <?py x = 1 ?>
}
