<?php
require __DIR__ . '/../show.inc';

function filtered(string $name, string $text, array $options = []): string
{
    $stream = fopen('php://memory', 'w+');
    $filter = stream_filter_append($stream, $name, STREAM_FILTER_WRITE, $options);
    foreach (str_split($text, 5) as $piece) fwrite($stream, $piece);
    stream_filter_remove($filter);
    return stream_get_contents($stream, offset: 0);
}

$lines = ['line-length' => 10, 'line-break-chars' => "\n"];
show(filtered('convert.base64-encode', 'a longer line of text', $lines), filtered('convert.base64-decode', "YWJj\r\nZA=="));
show(filtered('convert.quoted-printable-encode', "a=b \nÜber-all-things", $lines), filtered('convert.quoted-printable-encode', "a b\r\n", ['binary' => true]));
show(filtered('dechunk', "2\r\nab\r\nA;x=y\r\n0123456789\r\n0\r\n\r\n"), filtered('dechunk', "1\nanot chunked"));
