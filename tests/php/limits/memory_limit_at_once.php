<?php
ini_set('memory_limit', '8M');
register_shutdown_function(fn () => print("shutdown ran\n"));
echo strlen(str_repeat('x', 1 << 40));
