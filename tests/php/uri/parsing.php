<?php
require __DIR__ . '/../show.inc';

$uri = new Uri\Rfc3986\Uri('HTTP://me@Example.TEST:80/a/./%7Eb/../c?q#f');
show($uri->toString(), $uri->toRawString(), $uri->getPort(), $uri->resolve('../d')->toString(), $uri->withQuery(null)->toString(), Uri\Rfc3986\Uri::parse('a b'));
$url = new Uri\WhatWg\Url('https://Bücher.test:443/a b/../c d?é');
show($url->toAsciiString(), $url->getUnicodeHost(), $url->getPort(), $url->withPath('x')->toAsciiString(), Uri\WhatWg\Url::parse('/relative'));
