<?php
require __DIR__ . '/random.inc';

check('a row of CSV comes back', fn () => ['a' . text(), ...several(4, text(...))], function ($row) {
    fputcsv($stream = fopen('php://memory', 'w+'), $row, escape: '');
    return rewind($stream) && fgetcsv($stream, escape: '') === $row;
});
check('a query comes back', fn () => ['a' => bytes(), 'b' => [text(), ['c' => text()]]], function ($fields) {
    parse_str(http_build_query($fields), $parsed);
    return $parsed === $fields;
});
check('a quoted setting comes back', fn () => strtr(text(), '\\', '/'), fn ($text) => parse_ini_string('a = "' . addcslashes($text, '"') . '"') === ['a' => $text]);
check('damaged settings are refused with a warning, or read', fn () => damaged("[s]\na[k] = \"x\${y}\" z\nb = (1 | 2) & ~3 ; c\n"), function ($text) {
    error_clear_last();
    return is_array(@parse_ini_string($text, true)) || error_get_last() !== null;
});
check('the port of a damaged URL is in range', fn () => damaged('http://me:pw@example.test:8080/a?b#c'), fn ($url) => (parse_url($url)['port'] ?? 0) >> 16 === 0);
check('entities come back', text(...), fn ($text) => html_entity_decode(htmlentities($text, ENT_QUOTES | ENT_HTML5), ENT_QUOTES | ENT_HTML5) === $text);
check('escaped bytes come back', bytes(...), fn ($bytes) => [$bytes, $bytes] === [quoted_printable_decode(quoted_printable_encode($bytes)), stripcslashes(addcslashes($bytes, "\0..\37\\\177..\377"))]);
check('a scan reads what was printed', fn () => [mt_rand() - mt_rand(), mt_rand(), mt_rand() / 8.0], fn ($numbers) => sscanf(vsprintf('%d:%x %.3f', $numbers), '%d:%x %f') === $numbers);
check('tokens add up to their source', fn () => damaged('<?php f("a$b[0]{$c}", <<<E' . "\n x\nE, 0x1F); /* c */ ?> t"), fn ($source) => implode(@PhpToken::tokenize($source)) === $source);
