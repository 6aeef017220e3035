<?php
// The header of a PNG of 20000 by 20000 pixels.
$chunk = fn (string $body) => pack('N', strlen($body) - 4) . $body . pack('N', crc32($body));
imagecreatefromstring("\x89PNG\r\n\x1A\n" . $chunk('IHDR' . pack('NNC5', 20000, 20000, 8, 2, 0, 0, 0)) . $chunk('IDAT' . gzcompress('')));
