<?php
require __DIR__ . '/../show.inc';

ob_start();
header_register_callback(fn () => $GLOBALS['wasCalled'] = true);
show(http_response_code(), headers_sent());
header('Location: /elsewhere');
show(http_response_code(), setcookie('name', 'a b', ['path' => '/']));
header("X-A: 1\r\nX-B: 2");
attempt(fn () => setcookie('a=b'), fn () => setrawcookie('a', 'b c'), fn () => setcookie('a', '', ['colour' => 1]));
ob_end_flush();
show(headers_sent(), $wasCalled, @setcookie('late', '1'));
