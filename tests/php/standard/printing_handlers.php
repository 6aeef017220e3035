<?php
require __DIR__ . '/../show.inc';

function noisy(string $text): string
{
    echo 'lost';
    return "<$text>\n";
}

ob_start('noisy');
echo 'a';
ob_flush();
ob_end_clean();
ob_start('noisy', 1);
echo 'b';
