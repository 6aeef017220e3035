<?php
require __DIR__ . '/random.inc';

$unicode = fn () => pick(['UTF-7', 'UTF7-IMAP', 'UTF-16', 'UTF-32LE', 'GB18030']);
check('text comes back', fn () => [text(), $unicode()], fn ($it) => mb_convert_encoding(mb_convert_encoding($it[0], $it[1]), 'UTF-8', $it[1]) === $it[0]);
$any = fn () => pick(['UTF-8', 'UTF-7', 'UTF-16LE', 'SJIS', 'EUC-JP', 'ISO-2022-JP', 'HZ', 'ISO-2022-KR', 'BIG-5']);
check('any bytes convert to valid UTF-8', fn () => [bytes(), $any()], fn ($it) => mb_check_encoding(mb_convert_encoding($it[0], 'UTF-8', $it[1])));
check('a mail header comes back', fn () => 'é' . str_repeat(text(), 5), fn ($text) => mb_decode_mimeheader(mb_encode_mimeheader($text, 'UTF-8', pick(['B', 'Q']))) === $text);
