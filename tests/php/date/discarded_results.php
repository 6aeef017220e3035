<?php
require __DIR__ . '/../show.inc';

class Day extends DateTimeImmutable {}

$day = new Day('2020-01-02');
$day->modify('+1 day');
$day->setISODate(2020, 1);
(void) $day->setTime(1, 2);
new DateTime()->setTime(1, 2);
show($day->setDate(2021, 3, 4)->format(DATE_RFC7231), DateTime::RFC7231);
