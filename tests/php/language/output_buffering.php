<?php
require __DIR__ . '/../show.inc';

ob_start();
echo 'outer ';
ob_start(fn (string $text) => strtoupper($text));
echo 'inner';
$state = [ob_get_level(), ob_get_length(), ob_get_contents()];
ob_end_flush();
show(ob_get_clean(), $state);

ob_start(fn (string $text, int $phase) => "<$phase:$text>\n", 4);
echo 'ab';
echo 'cde';
echo 'f';
ob_clean();
echo 'g';
ob_end_flush();

show(ob_end_clean(), ob_get_contents());

ob_start(flags: 0);
show(ob_end_clean(), ob_list_handlers());
echo "flushed when the script ends\n";
