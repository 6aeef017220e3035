<?php
require __DIR__ . '/../show.inc';

$base = new DateTimeImmutable('2024-01-31 12:00 Europe/Berlin');
$phrases = ['+1 month', 'last day of february', 'second monday of next month noon', 'friday this week', '3 weekdays ago', 'tomorrow 7pm', '2024-W10-3', '5 May 99', '@86400.5'];
foreach ($phrases as $phrase) show($base->modify($phrase)->format('D Y-m-d H:i:s.v P'));
show(DateTime::createFromFormat('!d/m/y G\h e', '05/06/07 8h Asia/Tokyo'), date_parse('2023-02-30')['warnings']);
attempt(fn () => new DateTime('no date'), fn () => new DateTimeZone('Mars/Base'), fn () => new DateInterval('P1X'));
