<?php
require __DIR__ . '/../show.inc';

show(getimagesizefromstring('GIF89a' . pack('vvC3', 300, 2, 0x87, 0, 0)));
show(getimagesizefromstring("\x89PNG\r\n\x1A\n" . pack('Na4NNC5N', 13, 'IHDR', 640, 480, 8, 6, 0, 0, 0, 0)));
show(getimagesizefromstring('not an image at all'), image_type_to_mime_type(IMAGETYPE_WEBP), image_type_to_extension(IMAGETYPE_JPEG));

enterScratchFolder();
file_put_contents('a.jpg', "\xFF\xD8\xFF\xE0\0\x07JFIF\0\xFF\xC0\0\x0B\x08\0\x02\0\x03\x01\x01\x11\0\xFF\xDA\0\x02\xFF\xD9");
show(getimagesizefromstring(iptcembed("\x1C\x02\x05\0\x05Title", 'a.jpg'), $segments)[3], iptcparse($segments['APP13']));
