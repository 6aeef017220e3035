<?php
function squares(Creole\Channel $jobs, Creole\Channel $results): int
{
    $count = 0;
    foreach ($jobs as $number) [$count++, $results->send($number ** 2)];
    echo "PHP is done\n";
    return $count;
}
