<?php
require __DIR__ . '/../show.inc';

use BcMath\Number;

show(bcadd('0.1', '0.2', 20), bcdiv('-1', '3', 5), bcmod('10.5', '3', 1), bcpow('2', '100'), bcsqrt('2', 30), bcpowmod('4', '13', '497'), bcround('2.345', 2, RoundingMode::HalfEven));
$price = new Number('19.90');
$price++;
show(array_map(strval(...), [$price * 3, 1 - $price, $price / 7, $price / 2, $price % '0.4', $price ** -1, $price->sqrt(), $price->round(0)]));
show($price > 20, $price == '20.9', (bool) new Number('0.00'), serialize($price), $price);
attempt(fn () => $price / 0, fn () => $price + 'x', fn () => $price + [], fn () => bcadd('1e3', '1'));
