<?php
while (true) {
    <?py break ?>
}
