<?php
require __DIR__ . '/../show.inc';
enterScratchFolder();

$text = str_repeat("line\n", 500);
show(gzdecode(gzencode($text)) === $text, gzinflate(hex2bin('4b4c4a0600')), strlen(gzcompress($text)) < 50);
$deflater = deflate_init(ZLIB_ENCODING_RAW);
show(inflate_add(inflate_init(ZLIB_ENCODING_RAW), deflate_add($deflater, 'a', ZLIB_NO_FLUSH) . deflate_add($deflater, 'b', ZLIB_FINISH)));
file_put_contents('compress.zlib://lines.gz', $text);
$file = gzopen('lines.gz', 'r');
show(gzseek($file, 2002), gzgets($file), count(gzfile('lines.gz')));
attempt(fn () => gzuncompress('junk'), fn () => gzdecode(gzencode($text), 10));
