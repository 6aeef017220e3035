<?php
require __DIR__ . '/random.inc';

check('unserialize undoes serialize', value(...), fn ($value) => unserialize(serialize($value)) === $value);
check('eval undoes var_export', value(...), fn ($value) => eval('return ' . var_export($value, true) . ';') === $value);
check('a cut text is refused', fn () => serialize([value()]), fn ($text) => @unserialize(substr($text, 0, mt_rand(0, strlen($text) - 1))) === false);
check('a damaged text is refused with a warning, or read', fn () => damaged(serialize([value(), value()])), function ($text) {
    error_clear_last();
    return @unserialize($text) !== false || error_get_last() !== null;
});
