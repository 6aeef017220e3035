<?php
require __DIR__ . '/../show.inc';

foreach (['UTF-16LE', 'UTF-7', 'SJIS', 'EUC-JP', 'ISO-2022-JP', 'GB18030', 'HZ', 'BIG-5', 'ISO-2022-KR', 'ISO-8859-1'] as $name) {
    $bytes = mb_convert_encoding('a日本b', $name, 'UTF-8');
    show([$name, bin2hex($bytes), mb_convert_encoding($bytes, 'UTF-8', $name)]);
}
show(mb_scrub("a\xE6\x97"), mb_check_encoding("\xED\xA0\x80"), mb_detect_encoding("Gr\xFC\xDFe", 'ASCII, UTF-8, ISO-8859-1'));
attempt(fn () => mb_strlen('', 'none'));
