<?php
require __DIR__ . '/../show.inc';

echo json_encode(['a' => [], 'b' => new stdClass(), 'c' => [1.0, "é/\u{1F600}<"]], JSON_PRETTY_PRINT | JSON_HEX_TAG), "\n";
var_dump(json_decode('{"": -0, "big": 12345678901234567890, "1": "\ud83d\ude00"}', flags: JSON_BIGINT_AS_STRING));
foreach (['[1,]', '"\ud800"', "\"\x01\"", '[[1]]', '[1}'] as $text) show([json_validate($text, 2), json_last_error_msg()]);
attempt(fn () => json_encode(NAN, JSON_THROW_ON_ERROR), fn () => json_encode("a\xFF", JSON_INVALID_UTF8_SUBSTITUTE));
