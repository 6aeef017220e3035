<?php
require __DIR__ . '/../show.inc';

$night = new DateTimeImmutable('2024-03-31 01:30', $zone = new DateTimeZone('Europe/Berlin'));
show($night->add(new DateInterval('PT1H'))->format(DATE_ATOM . ' T I'), $night->diff(new DateTime('2022-12-25 UTC'))->format('%R %y %m %d %h:%I %a'));
show(array_map(fn ($day) => $day->format('m-d'), iterator_to_array(new DatePeriod($night, new DateInterval('P1M'), 2))));
show($zone->getTransitions(1711000000, 1712000000), $zone->getLocation()['country_code'], unserialize(serialize($night)) == $night);
show(gmdate('jS z t L o-\WW', gmmktime(0, 0, 0, 14, -28, 2020)), checkdate(2, 29, 2100));
