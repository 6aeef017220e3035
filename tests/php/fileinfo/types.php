<?php
require __DIR__ . '/../show.inc';

$finder = new finfo(FILEINFO_MIME);
$samples = [
    '', 'plain words', "caf\u{E9} au lait", "\0\1\2\3\4\5", '{"a": [1]}', '{"a": [1]', "a,b,c\n1,2,3\n4,5,6\n", "<?php echo 1;\n", "#!/bin/sh\nls\n",
    '<!DOCTYPE html><p>a', '<?xml version="1.0"?><a/>', '<svg xmlns="http://www.w3.org/2000/svg"></svg>', "%PDF-1.4\n", gzencode('a'),
    "GIF89a\1\0\1\0\0\0\0;", "\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\2\0\0\0", "\xFF\xD8\xFF\xE0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0",
];
show(...array_map($finder->buffer(...), $samples));
show(finfo_buffer(finfo_open(), "words\n"), $finder->file(__DIR__ . '/../show.inc', FILEINFO_MIME_TYPE), mime_content_type(__DIR__), mime_content_type(fopen(__DIR__ . '/../show.inc', 'r')));
attempt(fn () => mime_content_type('missing'), fn () => mime_content_type(1));
