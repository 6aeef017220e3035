<?php
function f() {
    <?py yield 1 ?>
}
