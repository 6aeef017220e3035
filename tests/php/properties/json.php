<?php
require __DIR__ . '/random.inc';

$flags = fn () => JSON_PRESERVE_ZERO_FRACTION | pick([0, JSON_PRETTY_PRINT, JSON_UNESCAPED_UNICODE, JSON_HEX_QUOT | JSON_HEX_TAG]);
check('decoding undoes encoding', value(...), fn ($value) => json_decode(json_encode($value, $flags()), true) === $value);
check('validating agrees with decoding', fn () => damaged(json_encode(value())), function ($text) {
    json_decode($text, true);
    return (json_last_error() === JSON_ERROR_NONE) === json_validate($text);
});
