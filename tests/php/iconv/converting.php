<?php
require __DIR__ . '/../show.inc';

show(bin2hex(iconv('UTF-8', 'Windows-1250', 'Łódź')), iconv('UTF-8', 'ASCII//IGNORE', 'aéb'), iconv('UTF-8', 'ASCII//TRANSLIT', '€ß'));
show(iconv_strlen('añ'), iconv_substr('añb', 1, 1), iconv_mime_encode('Subject', 'Prüfung'), iconv_mime_decode_headers("A: =?UTF-8?B?w6k=?=\r\n b\r\nA: c\r\n"));
attempt(fn () => iconv('UTF-8', 'ASCII', 'é'), fn () => iconv('UTF-8', 'UTF-16', "\xC3"));
