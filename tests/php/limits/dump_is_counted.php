<?php
ini_set('memory_limit', '16M');
var_export(array_fill(0, 5000, str_repeat('x', 1_000_000)), true);
