<?php
require __DIR__ . '/../show.inc';

show(getimagesizefromstring('GIF89a' . pack('vvC3', 300, 2, 0x87, 0, 0)));
show(getimagesizefromstring("\x89PNG\r\n\x1A\n" . pack('Na4NNC5N', 13, 'IHDR', 640, 480, 8, 6, 0, 0, 0, 0)));
show(getimagesizefromstring('not an image at all'), image_type_to_mime_type(IMAGETYPE_WEBP), image_type_to_extension(IMAGETYPE_JPEG));
