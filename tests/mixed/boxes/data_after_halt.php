<?php
$__halt_compiler = 1;
echo <?py= 1 + 1 ?>, "\n";
__halt_compiler(); <?py is only data here
